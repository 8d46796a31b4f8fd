import asyncio

import pytest
from django.http import HttpResponse, StreamingHttpResponse

from config.web.handler import OneTripHandler

SCOPE = {"type": "http", "method": "GET", "path": "/", "headers": []}


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("hangs_up", [False, True])
def test_nothing_is_begun_for_a_client_who_has_gone(database, is_streamed, hangs_up):
    begun, sent = [], []
    events = [{"type": "http.request"}, *[{"type": "http.disconnect"}] * hangs_up]

    async def parts():
        begun.append(True)
        yield b"hello"

    async def receive():
        return events.pop(0) if events else await asyncio.Future()

    async def send(event):
        sent.append(event.get("body", b""))

    response = StreamingHttpResponse(parts()) if is_streamed else HttpResponse(b"hello")
    handler = OneTripHandler()
    handler.get_response = lambda request: response

    asyncio.run(handler(SCOPE, receive, send))

    assert b"".join(sent) == (b"" if hangs_up else b"hello")
    assert bool(begun) == (is_streamed and not hangs_up)
    assert response.closed
