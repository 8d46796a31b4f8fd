"""Starts the embedded server for the first process that needs it, and stops it after the last."""

import fcntl
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from filelock import FileLock

from agents.runtime.outages import is_home_full
from config.errors import StartupError
from config.home import IS_ROOT
from config.postgres.address import DATABASE, PORT, ROLE, SUPERUSER, data_directory, socket_folder
from config.postgres.programs import installed_programs

START_SECONDS = 300  # crash recovery of a large database takes a while
RETRY_SECONDS = 15
OPTIONS = {
    "listen_addresses": "",
    "port": str(PORT),
    "unix_socket_directories": ".",
    # These keep all of `up` under 1.5 GB. The system's own cache holds what the buffers do not.
    "shared_buffers": "64MB",
    "autovacuum_max_workers": "1",
    "default_statistics_target": "50",  # ANALYZE holds 300 times as many rows, vectors and all
    "work_mem": "16MB",
    "random_page_cost": "1.1",
    # Compiling or starting parallel workers takes longer than a whole recall.
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    # Failed statements and their details quote users' text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class EmbeddedServer:
    def __init__(self, home: Path, downloads: Path) -> None:
        self.home = home
        self.downloads = downloads
        self.data = data_directory(home)
        self.folder = self.data.parent
        self.log = home / "postgres.log"
        self._changing = FileLock(home / "postgres.lock")
        self._child: subprocess.Popen[bytes] | None = None

    @contextmanager
    def in_use(self, *, start: bool = True) -> Iterator[None]:
        """Users hold a shared lock. The kernel drops it for a killed process, so the count stays true."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.home / "postgres.users").open("w") as users:
            try:
                with self._changing:
                    fcntl.flock(users, fcntl.LOCK_SH)
                    if start:
                        self.ensure_running()
                yield
            finally:
                with self._changing, suppress(BlockingIOError):
                    fcntl.flock(users, fcntl.LOCK_UN)
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._stop()
                    fcntl.flock(users, fcntl.LOCK_UN)

    def ensure_running(self) -> None:
        with self._changing:
            if not self._answers():
                if not self.data.exists():
                    self._initialise()
                self._start()
            self._provision()

    def process(self) -> psutil.Process | None:
        """The live server. The pid file alone misleads after a crash: its pid may be a zombie or reused."""
        if self._child:
            self._child.poll()
        try:
            process = psutil.Process(int((self.data / "postmaster.pid").read_text().partition("\n")[0]))
            if process.status() == psutil.STATUS_ZOMBIE or process.name() != "postgres":
                return None
            # Root in a container may not look into another user's process.
            with suppress(psutil.AccessDenied):
                return process if self.data.samefile(process.cwd()) else None
            return process
        except (OSError, ValueError, psutil.Error):
            return None

    def _connect(self, database: str = "postgres") -> psycopg.Connection:
        host = str(socket_folder(self.home))
        return psycopg.connect(
            host=host, port=PORT, user=SUPERUSER, dbname=database, autocommit=True, connect_timeout=5
        )

    def _answers(self) -> bool:
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def _initialise(self) -> None:
        if IS_ROOT:
            account = _unprivileged_account()
            os.chown(self.folder, account.pw_uid, account.pw_gid)
        # Built under another name, so that an interrupted first start leaves no half-made database.
        draft = self.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        if self._launch("initdb", draft, f"--username={SUPERUSER}", "--auth=trust", *locale).wait():
            raise self._failure()
        draft.rename(self.data)

    def _start(self) -> None:
        began = time.monotonic()
        launched = False
        while not self._answers():
            waited = time.monotonic() - began
            idle = self.process() is None and (self._child is None or self._child.poll() is not None)
            # After a crash, the old server's backends hold its shared memory for a moment.
            hopeless = waited > RETRY_SECONDS or "shared memory block" not in self._last_log_lines()
            if waited > START_SECONDS or (idle and launched and hopeless):
                raise self._failure()
            if idle:
                for stale in ("postmaster.pid", f".s.PGSQL.{PORT}.lock"):
                    (self.data / stale).unlink(missing_ok=True)
                options = [f"--{name}={value}" for name, value in OPTIONS.items()]
                self._child = self._launch("postgres", self.data, *options)
                launched = True
            time.sleep(0.05)

    def _launch(self, program: str, data: Path, *arguments: str) -> subprocess.Popen[bytes]:
        executable = installed_programs(self.downloads) / program
        owner = self.folder.stat()
        handle = os.open(self.folder, os.O_RDONLY)
        if IS_ROOT and sys.platform == "linux":
            # PostgreSQL refuses to run as root, and its user may not pass through root's folders.
            # An inherited handle lets it in without loosening any permission.
            data = Path(f"/proc/self/fd/{handle}", data.name)
        try:
            with self.log.open("ab") as log:
                return subprocess.Popen(
                    [executable, "-D", data, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd="/",
                    env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                    pass_fds=[handle],
                    user=owner.st_uid if IS_ROOT else None,
                    group=owner.st_gid if IS_ROOT else None,
                    extra_groups=[] if IS_ROOT else None,
                    start_new_session=True,  # Ctrl-C must stop its clients first
                )
        except OSError as error:
            raise StartupError(
                f"Could not run {executable} ({error.strerror}). Set RECALLERY_DOWNLOADS to a folder "
                "from which every user may run programs, such as /var/cache/recallery."
            ) from error
        finally:
            os.close(handle)

    def _provision(self) -> None:
        """The application's role is no superuser, or row-level security would not apply to it."""
        with self._connect() as server:
            if not server.execute("SELECT FROM pg_roles WHERE rolname = %s", [ROLE]).rowcount:
                server.execute(f"CREATE ROLE {ROLE} LOGIN")
            if not server.execute("SELECT FROM pg_database WHERE datname = %s", [DATABASE]).rowcount:
                server.execute(f"CREATE DATABASE {DATABASE} OWNER {ROLE}")
        with self._connect(DATABASE) as database:
            database.execute("CREATE EXTENSION IF NOT EXISTS vector")

    def _stop(self) -> None:
        if process := self.process():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT)
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.02)
        if self._child:
            self._child.poll()

    def _last_log_lines(self) -> str:
        lines = self.log.read_text(errors="replace").splitlines() if self.log.exists() else []
        return " ".join(lines[-2:])

    def _failure(self) -> StartupError:
        if is_home_full():
            return StartupError(
                f"The disk that holds {self.home} is full, so PostgreSQL cannot start. Free some space."
            )
        return StartupError(
            f"The embedded PostgreSQL did not start ({self._last_log_lines()}). Its log is {self.log}. "
            "Fix the cause and start again, or set DATABASE_URL to a PostgreSQL with pgvector."
        )


def _unprivileged_account() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam("recallery")
    except KeyError:
        return pwd.getpwnam("nobody")
