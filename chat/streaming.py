"""Server-sent events from a generator that blocks."""

import asyncio
import json
import logging
import threading
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import closing, suppress
from contextvars import Context, copy_context
from typing import Any

from django.db import connection
from django.http import StreamingHttpResponse
from rest_framework.utils.encoders import JSONEncoder

from agents.api.errors import error_body, show_error
from agents.errors import RecalleryError
from agents.runtime.outages import naming_outages
from agents.scope import release_connection
from chat.dialogue import StreamEvent

logger = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = 15


def event_stream(events: Generator[StreamEvent, None, None]) -> StreamingHttpResponse:
    def encoded() -> Generator[str, None, None]:
        with closing(events):
            yield from map(_encode, events)

    return text_stream(encoded(), lambda error: _encode(StreamEvent("error", error)))


def text_stream(events: Generator[str, None, None], failed: Callable[[dict[str, Any]], str]) -> StreamingHttpResponse:
    """`failed` writes the last event after an error, given our usual body."""
    release_connection()  # the request would hold it until the stream ends
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(
        _relay(events, failed, copy_context()), content_type="text/event-stream", headers=headers
    )


async def _relay(
    events: Generator[str, None, None], failed: Callable[[dict[str, Any]], str], context: Context
) -> AsyncIterator[str]:
    """The generator has a thread of its own, which closes it and its connection however the request ends."""
    loop, dropped = asyncio.get_running_loop(), threading.Event()
    ready: asyncio.Queue[str | None] = asyncio.Queue()

    def send(text: str | None) -> None:
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(ready.put_nowait, text)

    def produce() -> None:
        try:
            with naming_outages(), closing(events):
                for event in events:
                    if dropped.is_set():
                        break
                    send(event)
        except RecalleryError as error:
            send(failed(show_error(error)))
        except Exception:
            logger.exception("A stream failed.")
            send(failed(error_body("server_error", "Recallery failed; its log has the cause.")))
        finally:
            connection.close()
            send(None)

    threading.Thread(target=context.run, args=[produce], daemon=True).start()
    try:
        while True:
            try:
                async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                    text = await ready.get()
            except TimeoutError:
                text = ": waiting\n\n"
            if text is None:
                return
            yield text
    finally:
        dropped.set()


def _encode(event: StreamEvent) -> str:
    # As ASCII, because some clients split lines at U+2028 too.
    return f"event: {event.name}\ndata: {json.dumps(event.data, cls=JSONEncoder)}\n\n"
