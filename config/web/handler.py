"""Django's ASGI handler, for an application whose middleware and views are all synchronous."""

import asyncio
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import IO, Any

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix
from django.http import FileResponse, HttpResponseBase
from django.urls import set_script_prefix

from config.logs import route_of
from config.web.observing import served

IDLE_THREADS = 32
# WhiteNoise serves static files with synchronous iterators. They are small, so reading one whole does no harm.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")


class OneTripHandler(ASGIHandler):
    """Answers a request in one trip to a thread that is kept for the next.

    Django's own handler starts a thread for each request, and makes two trips for each middleware and two for signals.
    """

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[ThreadPoolExecutor] = []

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        thread = self._idle.pop() if self._idle else ThreadPoolExecutor(max_workers=1)
        hung_up = asyncio.create_task(receive())  # after the body, no other event can come
        try:
            loop = asyncio.get_running_loop()
            response = await loop.run_in_executor(thread, copy_context().run, self._respond, scope, body)
            if response.streaming:
                async with ThreadSensitiveContext(executor=thread):
                    await self._stream(response, send, hung_up)
            elif not hung_up.done():
                await self.send_response(response, send)
        except BaseException:
            thread.shutdown(wait=False)
            raise
        finally:
            hung_up.cancel()
        if len(self._idle) < IDLE_THREADS:
            self._idle.append(thread)
        else:
            thread.shutdown(wait=False)

    def _respond(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        """Closing a response gives the thread's database connection back. A stream is closed when it ends."""
        with body:
            set_script_prefix(get_script_prefix(scope))
            signals.request_started.send(sender=type(self), scope=scope)
            request, refusal = self.create_request(scope, body)
            response = self.get_response(request) if request else refusal
            assert response is not None
            if request and request.resolver_match:
                served.get().route = route_of(request)
            if isinstance(response, FileResponse):
                response.block_size = self.chunk_size
            if not response.streaming:
                response.close()
            return response

    async def _stream(self, response: HttpResponseBase, send: Any, hung_up: asyncio.Task) -> None:
        """Until it ends, or the client hangs up. For one who has gone already, it does not begin."""
        sending = asyncio.create_task(self.send_response(response, send))
        try:
            if not hung_up.done():
                await asyncio.wait([sending, hung_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
            await asyncio.wait([sending])
            await sync_to_async(response.close)()
        if not sending.cancelled():
            sending.result()
