"""The web server."""

import gc
import socket
import sys
import threading
from types import FrameType
from typing import Any

import uvicorn
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.urls import get_resolver

from config.installation import secret_key
from config.web import probes
from config.web.body_limit import limit_body
from memory.recall.warmup import warm_up


class Server(uvicorn.Server):
    def __init__(self, application: Any) -> None:
        config = uvicorn.Config(
            application,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=settings.TRUSTED_PROXIES or None,
            timeout_graceful_shutdown=int(settings.STOP_SECONDS) - 2,
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Goes on serving for a while as not ready, so that a load balancer can look away first."""
        probes.draining.set()
        timer = threading.Timer(settings.DRAIN_SECONDS, setattr, [self, "should_exit", True])
        timer.daemon = True
        timer.start()


def serve(listener: socket.socket) -> None:
    from config.asgi import application

    secret_key.is_checked.set()  # by `up`
    # Only here: a pool does not survive the forks of the worker cluster.
    settings.DATABASES["default"]["OPTIONS"]["pool"] = {
        "min_size": 1,
        "max_size": settings.DATABASE_POOL_SIZE,
        "timeout": 10,
        "max_idle": 5,
        "reconnect_timeout": 3,  # its back-off would otherwise outlast the outage by minutes
    }
    warm_up()
    get_resolver().check()  # imports every view
    gc.freeze()  # what is loaded by now stays, and collections need not walk it
    gc.set_threshold(10_000, 3, 3)  # seldom, but thorough soon: a slow request's garbage is old
    # A recall gives up the interpreter at each query. Beside a long request it would wait 5 ms each time.
    sys.setswitchinterval(0.0001)
    Server(application).run(sockets=[listener])


def serve_probes(listener: socket.socket) -> None:
    """For `up --worker`, from a thread of the supervisor."""
    settings.ROOT_URLCONF, settings.MIDDLEWARE = "config.web.probes", []
    threading.Thread(target=Server(limit_body(ASGIHandler(), 0)).run, args=[[listener.dup()]], daemon=True).start()
