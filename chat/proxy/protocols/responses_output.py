"""OpenAI's Responses API: its replies, whole and as events."""

import time
from collections.abc import Generator, Iterator, Sequence
from itertools import count
from typing import Any

from agents.providers.completions import Completion, ToolCall
from chat.proxy.forwarding import Writing
from chat.proxy.protocols.base import event, text_events
from chat.proxy.protocols.carrying import sealed_fields

Item = dict[str, Any]

INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
# A response repeats these of its request. Each has its default.
ECHOED: dict[str, Any] = {
    **dict.fromkeys("model instructions previous_response_id max_output_tokens temperature top_p reasoning".split()),
    "tools": [],
    "tool_choice": "auto",
    "parallel_tool_calls": True,
    "text": {"format": {"type": "text"}},
    "metadata": {},
    "store": True,
}


def output_items(
    token: str, text: str, calls: Sequence[ToolCall], sealed: str = "", status: str = "completed"
) -> list[Item]:
    message = _message(token, [_part(text)], status)
    reasoning = {"type": "reasoning", "id": f"rs_{token}", "summary": [], "encrypted_content": sealed}
    called = [
        {
            "type": "function_call",
            "id": f"fc_{token}_{place}",
            "call_id": call["id"],
            **call["function"],
            "status": status,
        }
        for place, call in enumerate(calls)
    ]
    return [message] * bool(text or not calls) + [reasoning] * bool(sealed) + called


def _message(token: str, content: list[Item], status: str) -> Item:
    return {"type": "message", "id": f"msg_{token}", "role": "assistant", "status": status, "content": content}


def _part(text: str) -> Item:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


class ResponseWriter:
    def __init__(self, request: dict[str, Any], token: str) -> None:
        self._token, self._numbers = token, count()
        echoed = {name: default if request.get(name) is None else request[name] for name, default in ECHOED.items()}
        self._begun = echoed | {"id": f"resp_{token}", "object": "response", "created_at": int(time.time())}
        self._begun |= {"status": "in_progress", "output": [], "error": None, "incomplete_details": None, "usage": None}

    def response(self, said: Completion, *, has_text: bool = False) -> dict[str, Any]:
        """With `has_text`, a message has been announced and must be among its items."""
        reason = INCOMPLETE.get(said.finish)
        status = "incomplete" if reason else "completed"
        output = output_items(self._token, said.text, said.tool_calls, sealed_fields(said), status)
        if has_text and output[0]["type"] != "message":
            output.insert(0, _message(self._token, [_part("")], status))
        usage = {
            "input_tokens": said.prompt_tokens,
            "input_tokens_details": {"cached_tokens": said.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": said.completion_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": said.prompt_tokens + said.completion_tokens,
        }
        details = reason and {"reason": reason}
        return self._begun | {"status": status, "output": output, "usage": usage, "incomplete_details": details}

    def events(self, writing: Writing) -> Generator[str, None, None]:
        """Text arrives as it is written. A call arrives whole, once the reply is stored."""
        yield self._event("created", response=self._begun) + self._event("in_progress", response=self._begun)
        said, has_text = yield from text_events(writing, self._open_message, self._text_delta)
        response = self.response(said, has_text=has_text)
        for place, item in enumerate(response["output"]):
            if item["type"] == "message":
                yield ("" if has_text else self._open_message()) + "".join(self._close_text(item["content"][0]))
            else:
                yield from self._open_other(place, item)
            yield self._event("output_item.done", output_index=place, item=item)
        yield self._event(response["status"], response=response)

    def failure(self, body: dict[str, Any]) -> str:
        """The SDKs raise at the first of these events, and other clients look for the second."""
        error = {"code": "server_error", "message": body["error"]["message"]}
        alone = event(
            "error", **error, param=None, error=error | {"type": "server_error"}, sequence_number=next(self._numbers)
        )
        return alone + self._event("failed", response=self._begun | {"status": "failed", "error": error})

    def _event(self, kind: str, **fields: Any) -> str:
        return event(f"response.{kind}", **fields, sequence_number=next(self._numbers))

    def _of_text(self, kind: str, **fields: Any) -> str:
        return self._event(kind, item_id=f"msg_{self._token}", output_index=0, content_index=0, **fields)

    def _open_message(self) -> str:
        added = self._event("output_item.added", output_index=0, item=_message(self._token, [], "in_progress"))
        return added + self._of_text("content_part.added", part=_part(""))

    def _text_delta(self, piece: str) -> str:
        return self._of_text("output_text.delta", delta=piece, logprobs=[])

    def _close_text(self, part: Item) -> Iterator[str]:
        yield self._of_text("output_text.done", text=part["text"], logprobs=[])
        yield self._of_text("content_part.done", part=part)

    def _open_other(self, place: int, item: Item) -> Iterator[str]:
        if item["type"] == "reasoning":
            yield self._event("output_item.added", output_index=place, item=item)
            return
        of_call = {"item_id": item["id"], "output_index": place}
        yield self._event(
            "output_item.added", output_index=place, item=item | {"arguments": "", "status": "in_progress"}
        )
        yield self._event("function_call_arguments.delta", **of_call, delta=item["arguments"])
        yield self._event("function_call_arguments.done", **of_call, name=item["name"], arguments=item["arguments"])
