"""Refuses oversized request bodies before Django spools them to disk."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.http import parse_cookie

from agents.access.keys import actor_for_key
from agents.access.portal import actor_for_token
from agents.api.errors import show_error
from agents.errors import Invalid, RecalleryError, TooLarge, Unavailable
from agents.models import Permission
from agents.runtime.outages import naming_outages
from config.web.json_limit import ValueCounter

Event = dict[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
Application = Callable[[Event, Receive, Send], Awaitable[None]]


UPLOAD_PATH = re.compile(r"(?P<api>/api/v1/imports/?)|(?:/portal/(?P<portal>[^/]+))?/data/import/")
FORM_OVERHEAD = 64 * 1024


def limit_body(application: Any, limit: int, upload_limit: int = 0) -> Application:
    async def limited(scope: Event, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        is_upload = scope.get("method") == "POST" and UPLOAD_PATH.fullmatch(scope["path"])
        # Only for someone who is known, since Django spools a body to disk before any view can look at it.
        try:
            is_known = is_upload and await asyncio.to_thread(_may_upload, is_upload, headers)
        except Unavailable as outage:
            return await refuse(send, outage)
        if is_known:
            return await _pass_upload(application, scope, receive, send, upload_limit)
        if int(headers.get(b"content-length", 0)) > limit:
            return await _refuse(send, limit)
        if b"transfer-encoding" not in headers:
            return await _pass_counted(application, scope, receive, send)
        body = bytearray()
        event: Event = {"more_body": True}
        while event.get("more_body"):
            event = await receive()
            if event["type"] == "http.disconnect":
                return
            body += event.get("body", b"")
            if len(body) > limit:
                return await _refuse(send, limit)
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Event:
            return unread.pop() if unread else await receive()

        # DRF takes a body with no Content-Length for empty, which would drop a request's filters.
        sized = [*scope["headers"], (b"content-length", b"%d" % len(body))]
        await _pass_counted(application, {**scope, "headers": sized}, replay, send)

    return limited


async def _pass_counted(application: Any, scope: Event, receive: Receive, send: Send) -> None:
    kinds = b"".join(value for name, value in scope.get("headers", ()) if name == b"content-type").lower()
    if kinds.startswith((b"multipart/", b"application/x-www-form-urlencoded")):  # Django counts a form's fields
        return await application(scope, receive, send)
    values = ValueCounter()

    async def counted() -> Event:
        event = await receive()
        values.add(event.get("body", b""))
        return event

    try:
        await application(scope, counted, send)
    except Invalid as error:
        await refuse(send, error)


@naming_outages()
def _may_upload(path: re.Match[str], headers: dict[bytes, bytes]) -> bool:
    try:
        if path["portal"]:
            return Permission.WRITE in actor_for_token(path["portal"]).permissions
        if path["api"]:
            actor = actor_for_key(headers.get(b"authorization", b"").decode("latin-1").partition(" ")[2].strip())
            return actor is not None and Permission.WRITE in actor.permissions
        cookies = parse_cookie(headers.get(b"cookie", b"").decode("latin-1"))
        return SESSION_KEY in SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    except RecalleryError:
        return False
    finally:
        connection.close()


async def _pass_upload(application: Any, scope: Event, receive: Receive, send: Send, limit: int) -> None:
    if int(dict(scope["headers"]).get(b"content-length", 0)) > limit + FORM_OVERHEAD:
        return await _refuse(send, limit)
    received = 0

    async def counted() -> Event:
        nonlocal received
        event = await receive()
        received += len(event.get("body", b""))
        if received <= limit + FORM_OVERHEAD:
            return event
        await _refuse(send, limit)
        return {"type": "http.disconnect"}

    await application(scope, counted, send)


async def _refuse(send: Send, limit: int) -> None:
    await refuse(send, TooLarge(f"The request body is over the limit of {limit:,} bytes."))


async def refuse(send: Send, error: RecalleryError) -> None:
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": error.status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(show_error(error)).encode()})
