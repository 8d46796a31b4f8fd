"""The ASGI application: Django, with MCP beside it."""

# ruff: noqa: E402 (our own imports need the models)

import asyncio
import logging
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import django
from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.db import Error, connection
from django.http import HttpRequest, HttpResponseBase

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup(set_prefix=False)

from agents.errors import Unavailable
from agents.runtime.outages import as_outage
from config.errors import StartupError
from config.installation import secret_key
from config.logs import route_of
from config.web.body_limit import (
    limit_body,
    refuse,
)
from config.web.observing import (
    HUNG_UP,
    observe,
    served,
)
from memory.mcp import http as mcp

IDLE_THREADS = 32
# WhiteNoise serves static files that way. They are small, so reading one whole does no harm.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")


class OneThreadHandler(ASGIHandler):
    """Runs middleware and view in one trip to a thread that is kept for the next request.

    Django's own handler starts a thread for each request and makes two trips for each middleware.
    """

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[ThreadPoolExecutor] = []

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        try:
            return await sync_to_async(self.get_response)(request)
        finally:
            if request.resolver_match:
                served.get().route = route_of(request)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        thread = self._idle.pop() if self._idle else ThreadPoolExecutor(max_workers=1)
        try:
            async with ThreadSensitiveContext(executor=thread):
                await super().__call__(scope, receive, send)
        except BaseException:
            thread.shutdown(wait=False)
            raise
        # The handler's last step has run on this thread, so it is free, even if the client hung up.
        if len(self._idle) < IDLE_THREADS:
            self._idle.append(thread)
        else:
            thread.shutdown(wait=False)


django_application, mcp_application = OneThreadHandler(), mcp.McpEndpoint()


def _refusal_over_secret_key() -> Unavailable | None:
    """For a server other than `up`, which checks before it starts."""
    try:
        secret_key.require_secret_key()
    except StartupError as error:
        logging.getLogger(__name__).error("%s", error)
        return Unavailable("The server has the wrong secret key. Its log and `recallery doctor` name the cure.")
    except Error as error:
        return as_outage(error) or Unavailable()
    finally:
        connection.close()
    return None


async def route(scope: Any, receive: Any, send: Any) -> None:
    if not secret_key.is_checked.is_set() and (refusal := await asyncio.to_thread(_refusal_over_secret_key)):
        return await refuse(send, refusal)
    if scope["path"] in mcp.PATHS:
        served.get().route = mcp.PATHS[0]
        return await mcp_application(scope, receive, send)
    try:
        await django_application(scope, receive, send)
    except OSError as error:  # Django spools a large body to disk before any view runs
        if served.get().status != HUNG_UP or not (outage := as_outage(error)):
            raise
        await refuse(send, outage)
    except asyncio.CancelledError:  # it outlasted the time that a stopping server allows
        if served.get().status == HUNG_UP:
            await refuse(send, Unavailable("The server is stopping. Send the request again."))


application: Any = observe(limit_body(route, settings.MAX_BODY_BYTES, settings.MAX_UPLOAD_BYTES))
