"""The web server."""

import asyncio
import gc
import logging
import math
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.db.backends.signals import connection_created
from django.urls import get_resolver

from agents.runtime.writers import share_with_forks
from agents.scope import replace_if_closed
from config.installation import secret_key
from config.web import probes
from config.web.body_limit import limit_body
from config.web.sharing import Connections, Team, accept
from memory.recall.warmup import warm_up

LEAST_POOL = 5  # connections for one process, unless the whole pool is smaller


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


class TeamServer(Server):
    """One of `up`'s web processes. If any of them dies, the rest finish their requests, and all are restarted."""

    def __init__(self, application: Any, listener: socket.socket, team: Team) -> None:
        super().__init__(application)
        self._listener, self._team = listener, team
        self.server_state.connections = Connections(team)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        protocol = partial(
            self.config.http_protocol_class,  # type: ignore[call-arg]
            config=self.config,
            server_state=self.server_state,
            app_state=self.lifespan.state,
        )
        self._accepting = asyncio.create_task(accept(self._listener, self._team, protocol))

    async def on_tick(self, counter: int) -> bool:
        if self._team.has_lost_one() and not probes.draining.is_set():
            self._team.signal_others(signal.SIGTERM)
            return True
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        await super().shutdown([self._listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._team.signal_others(signal.SIGTERM)
        super().handle_exit(sig, frame)


def serve(listener: socket.socket, after_fork: Callable[[], None]) -> None:
    from config.asgi import application

    secret_key.is_checked.set()  # by `up`
    pool = settings.DATABASE_POOL_SIZE
    # Only here: a pool does not survive the forks of the worker cluster.
    settings.DATABASES["default"]["OPTIONS"]["pool"] = {
        "min_size": 1,
        "max_size": max(math.ceil(pool / settings.WEB_PROCESSES), min(pool, LEAST_POOL)),
        "timeout": 10,
        "max_idle": 5,
        "reconnect_timeout": 3,  # its back-off would otherwise outlast the outage by minutes
    }
    connection_created.connect(replace_if_closed)
    warm_up(before_fork=True)
    get_resolver().check()  # imports every view
    gc.freeze()  # what is loaded by now stays, and collections need not walk it
    gc.set_threshold(10_000, 3, 3)  # seldom, but thorough soon: a slow request's garbage is old
    # A recall gives up the interpreter at each query. Beside a long request it would wait 5 ms each time.
    sys.setswitchinterval(0.0001)
    team = Team(settings.WEB_PROCESSES)
    share_with_forks(team.waiting, os.environ.get("PROMETHEUS_MULTIPROC_DIR"))
    team.fork()
    try:
        if team.place:
            after_fork()
        warm_up()
        TeamServer(application, listener, team).run()
    except Exception:
        logging.getLogger(__name__).exception("A web process failed.")
        sys.exit(1)
    finally:
        team.signal_others(signal.SIGTERM)
        team.leave()


def serve_probes(listener: socket.socket) -> None:
    """For `up --worker`, from a thread of the supervisor."""
    settings.ROOT_URLCONF, settings.MIDDLEWARE = "config.web.probes", []
    threading.Thread(target=Server(limit_body(ASGIHandler(), 0)).run, args=[[listener.dup()]], daemon=True).start()
