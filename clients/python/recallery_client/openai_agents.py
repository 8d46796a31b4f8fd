"""A session for OpenAI's Agents SDK, for an agent that calls its model directly and not through Recallery."""

from collections.abc import Iterator
from typing import Any, cast

from agents.run_config import CallModelData, ModelInputData

from agents import SessionABC, TResponseInputItem
from recallery_client.calls import RecalleryError
from recallery_client.client import AsyncRecallery
from recallery_client.shapes import Json

KEPT = ("message", "function_call", "function_call_output")  # hosted tools' items mean nothing without their thoughts
LONGEST_QUERY, LONGEST_OUTPUT = 8_000, 200_000  # within the server's default limits


class RecallerySession(SessionABC):
    """Its items are the session's window. What has left that is still recalled by `add_memory`."""

    def __init__(self, client: AsyncRecallery, session_id: str, *, user: str | None = None) -> None:
        if not isinstance(client, AsyncRecallery):
            raise TypeError("Pass an AsyncRecallery.")
        self._client, self.session_id, self._user = client, session_id, user

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        items = [item for message in await self._window() for item in _items(message)]
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return cast(list[TResponseInputItem], items if limit is None else items[max(len(items) - limit, 0) :])

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        # Their own ids are left out, since some models give every item the same.
        listed = cast(list[Json], items)
        if kept := [_cut(item) | {"id": None} for item in listed if item.get("type", "message") in KEPT]:
            await self._client.add_messages(kept, session=self.session_id, user=self._user)

    async def pop_item(self) -> TResponseInputItem | None:
        """Also takes back what was learned from it. Needs a key with the `erase` scope."""
        for message in (await self._window())[-1:]:
            *rest, last = _items(message)
            await self._request("DELETE", "messages", id=message["id"])
            await self.add_items(cast(list[TResponseInputItem], rest))
            return cast(TResponseInputItem, last)
        return None

    async def clear_session(self) -> None:
        """Empties the history. What was learned stays; `client.forget(session=...)` takes that too."""
        await self._request("DELETE", "window")

    async def add_memory(self, call: CallModelData[Any]) -> ModelInputData:
        """For `RunConfig(call_model_input_filter=...)`. Puts what is remembered before the user's newest message."""
        items = cast(list[Json], list(call.model_data.input))
        place = max((place for place, item in enumerate(items) if item.get("role") == "user"), default=None)
        parts = [] if place is None else _parts(items[place])
        asked = parts or [part for item in items[-1:] for part in _parts(item)]  # a handoff may leave no user's message
        query = "\n".join(part["text"] for part in asked if "text" in part).strip()[:LONGEST_QUERY]
        # Naming the session keeps its own messages out of the memories. They come last instead, and the model has them.
        context = await self._client.context(query or None, user=self._user, session=self.session_id)
        if text := context["text"].partition("<conversation>\n")[0].strip():
            told = {"role": "user", "content": [{"type": "input_text", "text": text}, *parts]}
            items[place or 0 : 0 if place is None else place + 1] = [told]
        return ModelInputData(cast(list[TResponseInputItem], items), call.model_data.instructions)

    async def _window(self) -> list[Json]:
        window = await self._request("GET", "window")
        return [message for message in window.get("messages", ()) if any(_items(message)) and not _is_blank(message)]

    async def _request(self, method: str, route: str, **fields: Any) -> Json:
        """A session that does not exist yet is empty."""
        try:
            return (
                await self._client.in_session(method, route, session=self.session_id, user=self._user, **fields) or {}
            )
        except RecalleryError as error:
            if error.code != "not_found" or error.body["error"]["fields"]:
                raise
            return {}


def _parts(item: Json) -> list[Json]:
    content = item.get("content") or []
    return [{"type": "input_text", "text": content}] if isinstance(content, str) else content


def _cut(item: Json) -> Json:
    return item | {"output": item["output"][:LONGEST_OUTPUT]} if isinstance(item.get("output"), str) else item


def _is_blank(message: Json) -> bool:
    return bool(message["role"] == "user" and message["content"] == "[forgotten]")


def _items(message: Json) -> Iterator[Json]:
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
    elif message["content"]:
        yield {"role": message["role"], "content": message["content"]}
    for call in message["tool_calls"]:
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}
