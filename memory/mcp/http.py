"""Puts the SDK's stateless Streamable HTTP behind our keys and limits. Django cannot host it, so this is plain ASGI."""

import asyncio
import json
import math
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from anyio.to_thread import current_default_thread_limiter
from django.conf import settings
from django.db import connection
from django.http.request import validate_host
from rest_framework.exceptions import AuthenticationFailed, MethodNotAllowed

from agents.access.actor import Actor
from agents.access.keys import actor_for_key
from agents.access.rates import count_request
from agents.api.base import SPACE_HEADER
from agents.api.errors import handle_exception
from agents.base.validation import parse_json
from agents.errors import Forbidden, Invalid

PATHS = ("/mcp", "/mcp/")


def _admit(method: str, headers: dict[str, str]) -> Actor:
    try:
        if "origin" in headers and not validate_host(
            urlsplit(headers["origin"]).hostname or "", settings.ALLOWED_HOSTS
        ):
            raise Forbidden("This origin is not in RECALLERY_ALLOWED_HOSTS.")
        actor = actor_for_key(headers.get("authorization", "").partition(" ")[2].strip())
    except ValueError:
        raise Forbidden("This origin is not a URL.") from None
    finally:
        connection.close()
    if actor is None:
        refusal = AuthenticationFailed("Send an API key as `Authorization: Bearer KEY`. The Connect page makes one.")
        refusal.auth_header = "Bearer"  # type: ignore[attr-defined]
        raise refusal
    count_request(actor)
    if method != "POST":  # with no sessions there is no stream to open
        raise MethodNotAllowed(method)
    if (user := headers.get("x-recallery-user", actor.user)) is None:
        raise Invalid("Use a key that is bound to a user, or send X-Recallery-User.")
    actor.check_user(user)
    return replace(actor, user=user).within(headers.get(SPACE_HEADER.lower()) or None)


async def _with_checked_body(receive: Any) -> Any:
    """Reads the body, whose size is already bounded, and returns a `receive` that gives it to the SDK again."""
    events = [await receive()]
    while events[-1].get("more_body"):
        events.append(await receive())
    with suppress(ValueError):  # the SDK says so in JSON-RPC's own way
        await asyncio.to_thread(parse_json, b"".join(event.get("body", b"") for event in events))
    unread = iter(events)

    async def replay() -> Any:
        return next(unread, None) or await receive()

    return replay


class McpEndpoint:
    def __init__(self) -> None:
        self._started: asyncio.Future[Any] | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers = {name.decode("latin-1"): value.decode(errors="replace") for name, value in scope["headers"]}
        try:
            actor = await asyncio.to_thread(_admit, scope["method"], headers)
            receive = await _with_checked_body(receive)
        except Exception as error:
            if (refusal := handle_exception(error, {})) is None:
                raise
            extra = [(name.encode(), value.encode()) for name, value in refusal.items() if name != "Content-Type"]
            await send(
                {
                    "type": "http.response.start",
                    "status": refusal.status_code,
                    "headers": [(b"content-type", b"application/json"), *extra],
                }
            )
            return await send({"type": "http.response.body", "body": json.dumps(refusal.data).encode()})
        if self._started is None:
            self._started = asyncio.get_running_loop().create_future()
            self._running = asyncio.create_task(self._run(self._started))
        module, application = await asyncio.shield(self._started)
        module.acting.set(actor)
        await application({**scope, "path": PATHS[0], "raw_path": PATHS[0].encode()}, receive, send)

    async def _run(self, started: asyncio.Future[Any]) -> None:
        """From the first request on, since importing the SDK takes a second that other installations need not pay."""
        module = await asyncio.to_thread(import_module, "memory.mcp.server")
        from mcp.server.transport_security import TransportSecuritySettings

        # The SDK runs tools on 40 threads, which one user's waiting writes could all take.
        current_default_thread_limiter().total_tokens = math.inf
        application = module.server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=settings.MAX_BODY_BYTES,
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # `_admit` checks
        )
        async with module.server.session_manager.run():
            started.set_result((module, application))
            await asyncio.Event().wait()
