"""A throwaway Recallery with default settings, and a client for it."""

import http.client
import json
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from config.postgres.address import socket_folder

MANAGE = Path(__file__).resolve().parent.parent / "manage.py"
Conversation = dict[str, Any]


@dataclass
class Server:
    port: int
    key: str
    home: Path
    process_id: int
    manage: Path = MANAGE

    def __post_init__(self) -> None:
        self._http = http.client.HTTPConnection("127.0.0.1", self.port, timeout=900)
        self._used = 0.0

    def request(self, method: str, route: str, body: dict[str, Any] | None = None) -> Any:
        if time.monotonic() - self._used > 3:
            self._http.close()  # the server drops idle connections
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        self._http.request(method, f"/api/v1/{route}", json.dumps(body).encode() if body else None, headers)
        response = self._http.getresponse()
        reply = json.loads(response.read())
        self._used = time.monotonic()
        if response.status >= 300 or reply.get("degraded"):
            raise RuntimeError(f"{route}: {response.status} {reply}")
        return reply

    def post(self, route: str, **body: Any) -> Any:
        return self.request("POST", route, body)

    def store(self, user: str, conversation: Conversation, *, end: bool = True, **fields: Any) -> None:
        for session, group in groupby(conversation["messages"], lambda message: message["session"]):
            messages = [{key: value for key, value in message.items() if key != "session"} for message in group]
            self.post("messages", user=user, session=session, messages=messages, **fields)
            if end:
                run = self.post("sessions/end", user=user, session=session, wait=True, **fields)["run"]
                if run["status"] != "succeeded":
                    raise RuntimeError(f"Consolidation is {run['status']}: {run['error']}")

    def ask(self, user: str, conversation: Conversation, query: str, **fields: Any) -> list[dict[str, Any]]:
        fields = {"limit": 50, "touch": False, "now": conversation["messages"][-1]["at"]} | fields
        return self.post("recall", user=user, query=query, **fields)["results"]

    def database(self, name: str = "recallery") -> str:
        """A superuser's connection string."""
        return f"host='{socket_folder(self.home)}' user=postgres dbname={name}"

    def new_key(self, tenant: str) -> str:
        command = [sys.executable, str(self.manage), "create_key", "--tenant", tenant]
        environment = os.environ | {"RECALLERY_HOME": str(self.home), "DATABASE_URL": ""}
        return subprocess.check_output(command, env=environment, text=True).strip()

    def family(self) -> list[psutil.Process]:
        """`up` and all that it started, PostgreSQL included."""
        head = psutil.Process(self.process_id)
        return [head, *head.children(recursive=True)]

    def megabytes(self) -> float:
        """As proportional set size, which counts once a page that processes share."""
        total = 0
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6

    def attach(self) -> None:
        """Point Django in this process at the same database."""
        import django

        os.environ.update(RECALLERY_HOME=str(self.home), DATABASE_URL="", DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()


def ask(port: int, key: str, method: str, path: str, body: Any = None) -> tuple[int, Any]:
    """Status 0 stands for no answer."""
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
            response = connection.getresponse()
            text = response.read().decode()
    except (OSError, http.client.HTTPException):
        return 0, None
    return response.status, json.loads(text) if text.startswith("{") else text


@contextmanager
def running_server(manage: Path = MANAGE) -> Iterator[Server]:
    command = [sys.executable, str(manage), "up", "--temporary", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            for line in process.stdout or ():
                printed += line
                if found := re.search(r"127\.0\.0\.1:(\d+).*API key: (\S+).*Data: (.*) \(deleted", printed, re.S):
                    yield Server(int(found[1]), found[2], Path(found[3]), process.pid, manage)
                    return
            raise SystemExit("Recallery did not start.")
        finally:
            process.terminate()
            process.communicate()


def conversations(folder: Path) -> dict[str, Conversation]:
    files = sorted(folder.glob("*.json"))
    if not files:
        raise SystemExit(f"There are no .json files in {folder}. docs/benchmarks.md describes them.")
    return {file.stem: json.loads(file.read_text(encoding="utf-8")) for file in files}


def unrelated_queries(folder: Path, user: str) -> list[str]:
    """The folder's unrelated.txt, or else the questions of the conversation before this one."""
    if (listed := folder / "unrelated.txt").exists():
        return listed.read_text(encoding="utf-8").splitlines()
    data = conversations(folder)
    other = list(data)[list(data).index(user) - 1]
    return [question["query"] for question in data[other]["questions"]]


def percentiles(milliseconds: list[float]) -> list[int]:
    """p50, p95 and p99."""
    return [round(value) for value in np.percentile(milliseconds, [50, 95, 99])]


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    for line in lines:
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line) + " |")
    print(flush=True)


def hardware() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}, Python {platform.python_version()}"
