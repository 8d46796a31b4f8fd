"""What `up` runs in its child processes: `web SOCKET` and `worker`."""

import gc
import os
import signal
import socket
import sys
import threading
import time
from contextlib import nullcontext

import django
from django.conf import settings

from agents.base import metrics
from config.cli import STARTING_THRESHOLD
from config.installation.database import embedded_server


def _end_with_supervisor(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(settings.DRAIN_SECONDS + settings.STOP_SECONDS)
    os.killpg(0, signal.SIGKILL)


def _watch_supervisor() -> None:
    threading.Thread(target=_end_with_supervisor, args=[os.dup(0)], daemon=True).start()


def main(role: str, *handles: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it logs to the terminal from the background
    _watch_supervisor()
    gc.set_threshold(STARTING_THRESHOLD)
    metrics.reuse_files()
    django.setup()
    server = embedded_server()
    # If the supervisor is killed, the last child to leave stops the database.
    with server.in_use(start=False) if server else nullcontext():
        if role == "web":
            from config.web.server import serve

            serve(socket.socket(fileno=int(handles[0])), after_fork=_watch_supervisor)
        else:
            from config.processes.cluster import run_cluster

            run_cluster()


if __name__ == "__main__":
    main(*sys.argv[1:])
