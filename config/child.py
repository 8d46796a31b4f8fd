"""What `up` runs in its child processes: `web SOCKET` and `worker`."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from contextlib import nullcontext

import django
from django.conf import settings
from django.core.management import call_command
from django.urls import get_resolver

from config.database import embedded_server
from config.supervisor import STOP_SECONDS


def serve_web(handle: int) -> None:
    import uvicorn

    from config.asgi import application
    from memory.recall.warmup import warm_up

    # Only here: a pool does not survive the forks of the worker cluster.
    pool = {"min_size": 1, "max_size": settings.DATABASE_POOL_SIZE, "timeout": 10}
    settings.DATABASES["default"]["OPTIONS"]["pool"] = pool
    warm_up()
    get_resolver().check()  # imports every view
    gc.freeze()  # what is loaded by now stays, and collections need not walk it
    gc.set_threshold(10_000)
    config = uvicorn.Config(
        application,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS - 2,
    )
    uvicorn.Server(config).run(sockets=[socket.socket(fileno=handle)])


def _end_with_supervisor(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_SECONDS)
    os.killpg(0, signal.SIGKILL)


def main(role: str, *handles: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_end_with_supervisor, args=[os.dup(0)], daemon=True).start()
    django.setup()
    server = embedded_server()
    # If the supervisor is killed, the last child to leave stops the database.
    with server.in_use(start=False) if server else nullcontext():
        if role == "web":
            serve_web(int(handles[0]))
        else:
            call_command("qcluster")
            for process in multiprocessing.active_children():
                process.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
