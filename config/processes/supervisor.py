"""Keeps the web server, the worker cluster and the embedded database running."""

import errno
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psycopg
from django.conf import settings

from agents.runtime import counters
from config import home
from config.errors import StartupError
from config.installation.temporary import claimed_folder
from config.postgres.server import EmbeddedServer
from config.web.probes import draining

logger = logging.getLogger(__name__)

LONGEST_PAUSE = 10
PORT_WAIT_SECONDS = RESTART_PAUSE = 3


def listen(host: str, port: int) -> socket.socket:
    """The supervisor owns the socket, so requests wait instead of failing while the web server restarts."""
    deadline = time.monotonic() + PORT_WAIT_SECONDS
    while True:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family, backlog=1024)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise StartupError(
                    f"Cannot listen on {host} port {port} ({error.strerror}). Choose another --host or --port."
                ) from error
            # The children of a run that was just killed need a moment to notice and let go.
            if time.monotonic() > deadline:
                raise StartupError(
                    f"Port {port} is already in use. Stop what is using it, or choose another with --port, "
                    "as in: make run ARGS='--port 8080'"
                ) from error
            time.sleep(0.1)
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener


class Child:
    def __init__(self, role: str, listener: socket.socket | None = None) -> None:
        self.role = role
        self.listener = listener
        self.process: subprocess.Popen[bytes] | None = None
        self.started_at = 0.0
        self.start_after = 0.0
        self.pause = 0.0

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.process and self.process.poll() is not None:
            logger.warning("The %s process ended (%s); restarting it.", self.role, self.process.returncode)
            self.kill()
            crashing = now - self.started_at < LONGEST_PAUSE
            self.pause = min(self.pause * 2 + 0.25, LONGEST_PAUSE) if crashing else 0.0
            self.start_after = now + self.pause
        if self.process is None and now >= self.start_after:
            self._start()

    def _start(self) -> None:
        # Waking these libraries' thread pools takes longer than the small jobs that they get here.
        environment = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", **os.environ}
        if home.IS_CHECKOUT:
            paths = [str(home.CONFIG_DIR.parent), os.environ.get("PYTHONPATH")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        # A child that restarts must use the key that `up` checked, even if its file has gone meanwhile.
        environment["SECRET_KEY"] = settings.SECRET_KEY
        # glibc would keep a heap for each of a burst's threads.
        environment.setdefault("MALLOC_ARENA_MAX", "2")
        handles = [self.listener.fileno()] if self.listener else []
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            # -P: a config.py in the current folder must not hide ours.
            [sys.executable, "-P", "-m", "config.processes.child", self.role, *map(str, handles)],
            stdin=subprocess.PIPE,  # the child ends when this closes, even if we were killed
            env=environment,
            pass_fds=handles,
            # Not a session of its own: Linux shares the processor evenly between sessions, whatever their niceness.
            process_group=0,
        )

    def ask_to_stop(self) -> None:
        if self.process:
            self.process.terminate()
        if self.listener:
            self.listener.close()  # or new clients would wait on it in vain

    def kill(self, *, deadline: float = 0) -> None:
        """End the whole process group: a dead cluster leaves its workers behind."""
        if self.process is None:
            return
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(max(deadline - time.monotonic(), 0))
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.process = None


@contextmanager
def shared_counters() -> Iterator[None]:
    """The children's metrics are mapped files. In memory if possible, as on a full disk a write to one is fatal."""
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with claimed_folder("counters", in_memory) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        counters.prepare()
        yield


def _restart(server: EmbeddedServer) -> bool:
    logger.warning("PostgreSQL ended; restarting it.")
    try:
        server.ensure_running()
    except (StartupError, OSError, psycopg.Error) as error:
        logger.error("%s", error)
        return False
    return True


def supervise(children: list[Child], server: EmbeddedServer | None, on_tick: Callable[[], None]) -> None:
    """Run until Ctrl-C, SIGTERM or a closed terminal."""
    received: list[int] = []
    restart_after = 0.0
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            signal.signal(number, lambda number, _frame: received.append(number))
    try:
        while not received:
            if server and time.monotonic() > restart_after and server.process() is None and not _restart(server):
                restart_after = time.monotonic() + RESTART_PAUSE
            for child in children:
                child.keep_running()
            on_tick()
            time.sleep(0.2)
    finally:
        draining.set()
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + settings.DRAIN_SECONDS + settings.STOP_SECONDS
        for child in children:
            child.kill(deadline=deadline)
