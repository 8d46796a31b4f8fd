"""The API's operations, each written once, and the two clients that carry them out."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine, Iterable
from functools import cached_property, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, cast, overload
from urllib.parse import parse_qs, quote, urlsplit
from uuid import uuid4

import httpx2

from recallery_client.calls import RecalleryError, Server, Steps
from recallery_client.shapes import Agenda, Answer, Context, Hit, Json, Memory, Profile, Reply

P = ParamSpec("P")
T = TypeVar("T")

PAGE = 100


class Operation(Generic[P, T]):
    """Makes steps a method that blocks on `Recallery`, and a coroutine on `AsyncRecallery`."""

    def __init__(self, steps: Callable[Concatenate[Any, P], Steps[T]]) -> None:
        self._steps, self.__doc__ = steps, steps.__doc__

    @overload
    def __get__(self, client: "Recallery", owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: "AsyncRecallery", owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self._steps
        bound = self._steps.__get__(client)
        return wraps(bound)(lambda *args, **kwargs: client._run(bound(*args, **kwargs)))


class Operations:
    """Each takes the further fields of its route as keywords. A key that is bound to a user needs no `user`."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        agent: str | None = None,
        timeout: float = 120,
        retries: int = 3,
    ) -> None:
        if not (key := api_key or os.environ.get("RECALLERY_API_KEY")):
            raise RecalleryError("Pass api_key, or set RECALLERY_API_KEY. `recallery create_key` makes one.")
        self._server = Server(url or os.environ.get("RECALLERY_URL") or "http://127.0.0.1:8000", key, timeout, retries)
        self._agent = {"agent": agent} if agent else {}

    def _call(self, method: str, route: str, fields: Json, **own: Any) -> Steps[Any]:
        given = {name: value for name, value in own.items() if value is not None}
        return self._server.call(method, route, self._agent | given | fields)

    def _pages(self, route: str, fields: Json) -> Steps[list[Any]]:
        rows: list[Any] = []
        while True:
            page = yield from self._server.call("GET", route, {"limit": PAGE} | fields)
            rows += page["results"]
            if not page["next"] or "limit" in fields:
                return rows
            fields = fields | {"cursor": parse_qs(urlsplit(page["next"]).query)["cursor"][0]}

    @Operation
    def add_messages(
        self, /, messages: Iterable[Any], *, session: str, user: str | None = None, **fields: Any
    ) -> Steps[int]:
        """Stores new messages, and returns how many were new. Each with no id is given one, so pass each only once."""
        listed = [one if isinstance(one, dict) else one.model_dump(mode="json", exclude_none=True) for one in messages]
        with_ids = [one if one.get("id") else one | {"id": uuid4().hex} for one in listed]
        stored = yield from self._call("POST", "messages", fields, user=user, session=session, messages=with_ids)
        return int(stored["stored"])

    @Operation
    def remember(self, /, text: str, *, user: str | None = None, **fields: Any) -> Steps[Memory]:
        """Stores a fact, which may end others. The same words are stored once."""
        return cast(Memory, (yield from self._call("POST", "memories", fields, user=user, text=text)))

    @Operation
    def put(self, /, id: str, text: str, *, user: str | None = None, **fields: Any) -> Steps[Memory]:
        """Stores a record under your own id, in place of what that id holds."""
        return cast(Memory, (yield from self._call("PUT", "memories", fields, user=user, id=id, text=text)))

    @Operation
    def recall(self, /, query: str, *, user: str | None = None, **fields: Any) -> Steps[list[Hit]]:
        """The memories that match, best first."""
        return list((yield from self._call("POST", "recall", fields, user=user, query=query))["results"])

    @Operation
    def context(self, /, query: str | None = None, *, user: str | None = None, **fields: Any) -> Steps[Context]:
        """What to put in a prompt for a message."""
        return cast(Context, (yield from self._call("POST", "context", fields, user=user, query=query)))

    @Operation
    def answer(self, /, query: str, *, user: str | None = None, **fields: Any) -> Steps[Answer]:
        """A short answer from memory, or `known: False`."""
        return cast(Answer, (yield from self._call("POST", "answer", fields, user=user, query=query)))

    @Operation
    def profile(self, /, *, user: str | None = None, **fields: Any) -> Steps[Profile]:
        """Who the user is."""
        return cast(Profile, (yield from self._call("GET", "profile", fields, user=user)))

    @Operation
    def agenda(self, /, *, user: str | None = None, **fields: Any) -> Steps[Agenda]:
        """Their open tasks, and what is coming."""
        return cast(Agenda, (yield from self._call("GET", "agenda", fields, user=user)))

    @Operation
    def chat(self, /, message: str, *, user: str | None = None, **fields: Any) -> Steps[Reply]:
        """A whole turn. Pass the reply's `session` to go on."""
        if fields.get("stream"):
            raise RecalleryError("This client does not stream. An OpenAI client of Recallery's proxy does.")
        return cast(Reply, (yield from self._call("POST", "chat", fields, user=user, message=message, id=uuid4().hex)))

    @Operation
    def memories(self, /, *, user: str | None = None, **filters: Any) -> Steps[list[Memory]]:
        """All that match, newest first, or one page of `limit`."""
        return (yield from self._pages("memories", self._agent | ({} if user is None else {"user": user}) | filters))

    @Operation
    def users(self, /) -> Steps[list[str]]:
        """The ids of all whom the key reaches."""
        found = yield from self._pages("users", {})
        return [user["id"] for user in found]

    @Operation
    def correct(self, /, memory_id: str, **fields: Any) -> Steps[Memory]:
        """Changes a memory's fields, such as `text`."""
        return cast(Memory, (yield from self._server.call("PATCH", f"memories/{quote(memory_id, safe='')}", fields)))

    @Operation
    def forget(self, /, *, user: str | None = None, **what: Any) -> Steps[Json]:
        """Takes `ids`, a `query` or a `session`. A query is not sent twice, since it could then mean something else."""
        fields = ({} if user is None else {"user": user}) | what
        return dict((yield from self._server.call("POST", "forget", fields, may_repeat="query" not in what)))

    @Operation
    def erase(self, /, user: str, *, reference: str = "") -> Steps[Json]:
        """Deletes all that is held about a user. The receipt is found by your `reference` later."""
        fields = {"user": user} | ({"reference": reference} if reference else {})
        return dict((yield from self._server.call("POST", "erase", fields)))

    @Operation
    def request(self, /, method: str, route: str, **fields: Any) -> Steps[Any]:
        """Any other route under /api/v1. A POST is not sent twice."""
        return (yield from self._server.call(method, route, fields, may_repeat=method != "POST"))

    @Operation
    def in_session(
        self, /, method: str, route: str, *, session: str, user: str | None = None, **fields: Any
    ) -> Steps[Any]:
        """A route that takes a session, such as `window` or `sessions/end`, with this client's agent."""
        return (yield from self._call(method, route, fields, user=user, session=session))


class Recallery(Operations):
    @cached_property
    def _http(self) -> httpx2.Client:
        return httpx2.Client()

    def _run(self, steps: Steps[T]) -> T:
        outcome: Any = None
        while True:
            try:
                step = steps.send(outcome)
                if isinstance(step, httpx2.Request):
                    outcome = self._http.send(step)
                else:
                    time.sleep(step)
            except httpx2.TransportError as error:
                outcome = error
            except StopIteration as end:
                return cast(T, end.value)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncRecallery(Operations):
    _opened: tuple[asyncio.AbstractEventLoop, httpx2.AsyncClient] | None = None

    @property
    def _http(self) -> httpx2.AsyncClient:
        """Connections belong to the event loop that opened them."""
        if self._opened is None or self._opened[0] is not asyncio.get_running_loop():
            self._opened = asyncio.get_running_loop(), httpx2.AsyncClient()
        return self._opened[1]

    async def _run(self, steps: Steps[T]) -> T:
        outcome: Any = None
        while True:
            try:
                step = steps.send(outcome)
                outcome = await (self._http.send(step) if isinstance(step, httpx2.Request) else asyncio.sleep(step))
            except httpx2.TransportError as error:
                outcome = error
            except StopIteration as end:
                return cast(T, end.value)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
