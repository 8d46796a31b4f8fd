"""PostgreSQL, PgBouncer, Valkey or Redis, two web processes and two clusters, as processes on this machine."""

import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import psycopg

from benchmarks.harness import MANAGE
from benchmarks.installation import alive, eventually, kill
from config.home import IS_ROOT, downloads_folder
from config.postgres.programs import installed_programs

DEPLOY = MANAGE.parent / "deploy"


def find_program(*names: str) -> str | None:
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [reserved.getsockname()[1] for reserved in sockets]
    for reserved in sockets:
        reserved.close()
    return ports


@dataclass
class Part:
    command: list[Any]
    log: Path
    port: int
    options: dict[str, Any] = field(default_factory=dict)
    process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(list(map(str, self.command)), stdout=log, stderr=log, **self.options)

    def family(self) -> list[psutil.Process]:
        if not self.process or self.process.poll() is not None:
            return []
        head = psutil.Process(self.process.pid)
        return alive([head, *head.children(recursive=True)])

    def kill(self) -> None:
        kill(victims := self.family())
        eventually(lambda: not alive(victims))
        if self.process:
            self.process.wait()

    def is_listening(self) -> bool:
        with suppress(OSError), closing(socket.create_connection(("127.0.0.1", self.port), 1)):
            return True
        return False


class Arrangement:
    def __init__(self, folder: Path, settings: dict[str, str]) -> None:
        self.folder, self.programs = folder, installed_programs(downloads_folder())
        self.owner: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if IS_ROOT:  # which PostgreSQL and PgBouncer refuse
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self.owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        database, pooler, cache, *ours = free_ports(7)
        self.password = os.urandom(12).hex()
        (folder / "userlist.txt").write_text(f'"recallery" "{self.password}"\n')
        pooling = (DEPLOY / "pgbouncer.ini").read_text()
        ours_instead = {"5432": str(database), "6432": str(pooler), "/etc/pgbouncer": str(folder)}
        (folder / "pooler.ini").write_text(re.sub("|".join(ours_instead), lambda old: ours_instead[old[0]], pooling))
        server = [self.programs / "postgres", "-D", folder / "data", "-p", database, "-k", "", "-h", "127.0.0.1"]
        self.database = Part(server, folder / "postgres.log", database, self.owner)
        self.pooler = Part(
            [find_program("pgbouncer"), folder / "pooler.ini"], folder / "pooler.log", pooler, self.owner
        )
        store = [find_program("valkey-server", "redis-server"), "--bind", "127.0.0.1", "--port", cache, "--save", ""]
        self.cache = Part(store, folder / "cache.log", cache, {"cwd": folder})
        self.environment = (
            os.environ
            | {
                "DJANGO_SETTINGS_MODULE": "config.settings",
                "DATABASE_URL": f"postgres://recallery:{self.password}@127.0.0.1:{pooler}/recallery",
                "CACHE_URL": f"redis://127.0.0.1:{cache}/0",
                "BROKER_URL": f"redis://127.0.0.1:{cache}/1",
                "SECRET_KEY": os.urandom(32).hex(),
                "RECALLERY_HOME": str(folder / "home"),
                "RECALLERY_DOWNLOADS": str(downloads_folder()),
                "RECALLERY_IGNORE_ENV_FILES": "1",
                "RECALLERY_LOG_LEVEL": "DEBUG",
            }
            | settings
        )
        self.webs = [self._recallery("web", port) for port in ours[:2]]
        self.clusters = [self._recallery("worker", port) for port in ours[2:]]

    def _recallery(self, role: str, port: int) -> Part:
        """Each has a data folder of its own, as on a machine of its own."""
        environment = self.environment | {"RECALLERY_HOME": str(self.folder / str(port))}
        command = [sys.executable, MANAGE, "up", f"--{role}", "--port", port]
        return Part(command, self.folder / f"{role}-{port}.log", port, {"env": environment})

    def start(self) -> None:
        """All of Recallery's at once, on an empty database."""
        create: list[Any] = [
            self.programs / "initdb",
            "-D",
            self.folder / "data",
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
        ]
        subprocess.run([*create, "--locale=C.UTF-8", "--no-sync"], check=True, capture_output=True, **self.owner)
        self.start_database()
        client: list[Any] = [self.programs / "psql", f"host=127.0.0.1 port={self.database.port} user=postgres", "-Xq"]
        subprocess.run([*client, "-f", DEPLOY / "database.sql"], check=True, env={"DATABASE_PASSWORD": self.password})
        self.start_parts(self.pooler, self.cache)
        self.start_parts(*self.webs, *self.clusters)

    def start_database(self) -> None:
        def answers() -> bool:
            if not self.database.family():  # a killed server's memory may not have been let go at the first try
                self.database.start()
            with suppress(psycopg.OperationalError), self.superuser("postgres"):
                return True
            return False

        eventually(answers)

    def start_parts(self, *parts: Part) -> None:
        greeted = [part.log.read_text().count("Data: ") if part.log.exists() else 0 for part in parts]
        for part in parts:
            part.start()
        for part, before in zip(parts, greeted, strict=True):
            self._await(part, before)

    def _await(self, part: Part, greeted: int) -> None:
        def is_ready() -> bool:
            assert part.family(), part.log.read_text()[-2_000:]
            return part.log.read_text().count("Data: ") > greeted if MANAGE in part.command else part.is_listening()

        eventually(is_ready)

    def superuser(self, name: str = "recallery") -> psycopg.Connection:
        return psycopg.connect(host="127.0.0.1", port=self.database.port, user="postgres", dbname=name, autocommit=True)

    def run(self, *arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, str(MANAGE), *arguments]
        return subprocess.run(command, env=self.environment | environment, capture_output=True, text=True)

    def logs(self) -> str:
        return "".join(part.log.read_text() for part in (*self.webs, *self.clusters))

    def stop(self) -> None:
        for group in ([*self.webs, *self.clusters], [self.pooler, self.cache, self.database]):
            running = [part.process for part in group if part.process and part.process.poll() is None]
            for process in running:
                process.send_signal(signal.SIGINT)
            for process in running:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(15)
            for part in group:
                part.kill()


def missing_programs() -> list[str]:
    return [names[0] for names in (["pgbouncer"], ["valkey-server", "redis-server"]) if not find_program(*names)]


@contextmanager
def arranged(**settings: str) -> Iterator[Arrangement]:
    with tempfile.TemporaryDirectory(prefix="recallery-drill-") as folder:
        arrangement = Arrangement(Path(folder), settings)
        try:
            arrangement.start()
            yield arrangement
        finally:
            arrangement.stop()
