"""Recallery as an operator runs it: real processes, a real socket."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

ROOT = Path(__file__).parent.parent
# A proxy that is ours and refuses connections stands in for having no network.
PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"]


def eventually(condition: Callable[..., Any], seconds: float = 90) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.1)
    return result


def alive(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    return list(filter(is_alive, processes))


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in alive(processes):
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Installation:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.environment = os.environ | {"RECALLERY_HOME": str(home), "DJANGO_SETTINGS_MODULE": "config.settings"}
        self.program = [sys.executable, str(ROOT / "manage.py")]
        self.folder = ROOT
        self.process: Any = None
        self.seen: set[psutil.Process] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.process and self.process.poll() is None:
            self.stop()
        kill(self.seen)

    def run(self, *arguments: object, **environment: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.environment | environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def start(self, *arguments: str, port: int = 0, **environment: str) -> None:
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*self.program, "up", f"--port={port}", *arguments],
            env=self.environment | environment,
            cwd=self.folder,
            stdout=self.log,
            stderr=self.log,
        )
        eventually(lambda: "Data: " in self.output or self.process.poll() is not None)
        assert self.process.poll() is None, self.output
        self.port = int(re.findall(r"running at http://127\.0\.0\.1:(\d+)", self.output)[0])
        self.url = f"http://127.0.0.1:{self.port}"
        self.family()

    def stop(self) -> int:
        self.family()
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    @property
    def output(self) -> str:
        return os.pread(self.log.fileno(), 1_000_000, 0).decode()

    def family(self) -> list[psutil.Process]:
        self.seen.update(psutil.Process(self.process.pid).children(recursive=True))
        return alive(self.seen)

    def child(self, word: str) -> Any:
        children = alive(psutil.Process(self.process.pid).children())
        return next((child for child in children if word in child.cmdline() or word == child.name()), None)

    def create_key(self) -> None:
        self.key = self.run("create_key").stdout.strip()

    def request(self, method: str, path: str, body: Any = None) -> tuple[int, str]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Authorization": f"Bearer {getattr(self, 'key', '')}", "Content-Type": "application/json"}
        try:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def post(self, route: str, **body: Any) -> Any:
        status, reply = self.request("POST", f"/api/v1/{route}", body)
        assert status in (200, 201), reply
        return json.loads(reply)

    def is_healthy(self) -> bool:
        return self.request("GET", "/healthz")[0] == 200
