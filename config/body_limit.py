"""Refuses oversized request bodies before Django spools them to disk."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

Event = dict[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
Application = Callable[[Event, Receive, Send], Awaitable[None]]


def limit_body(application: Any, limit: int) -> Application:
    async def limited(scope: Event, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        if int(headers.get(b"content-length", 0)) > limit:
            return await _refuse(send, limit)
        if b"transfer-encoding" not in headers:
            return await application(scope, receive, send)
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
        await application({**scope, "headers": sized}, replay, send)

    return limited


async def _refuse(send: Send, limit: int) -> None:
    message = f"The request body is over the limit of {limit:,} bytes."
    body = json.dumps({"error": {"code": "too_large", "message": message, "fields": {}}}).encode()
    await send({"type": "http.response.start", "status": 413, "headers": [(b"content-type", b"application/json")]})
    await send({"type": "http.response.body", "body": body})
