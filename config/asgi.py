"""The ASGI application: Django, with MCP beside it."""

# ruff: noqa: E402 (our own imports need the models)

import asyncio
import logging
import os
from typing import Any

import django
from django.conf import settings
from django.db import Error, connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup(set_prefix=False)

from agents.errors import Unavailable
from agents.runtime.outages import as_outage
from config.errors import StartupError
from config.installation import secret_key
from config.web.body_limit import (
    limit_body,
    refuse,
)
from config.web.handler import OneTripHandler
from config.web.observing import (
    HUNG_UP,
    observe,
    served,
)
from memory.mcp import http as mcp

django_application, mcp_application = OneTripHandler(), mcp.McpEndpoint()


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
