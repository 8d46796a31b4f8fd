"""Anthropic's Messages API: its replies, whole and as events."""

import json
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from agents.errors import ProviderError
from agents.providers.completions import Completion, ToolCall
from chat.proxy.forwarding import Writing
from chat.proxy.protocols.base import event, text_events
from chat.proxy.protocols.carrying import sealed_fields

Block = dict[str, Any]

STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal"}


class MessageWriter:
    def __init__(self, model: str, token: str) -> None:
        self._begun: dict[str, Any] = {"id": f"msg_{token}", "type": "message", "role": "assistant", "model": model}
        self._begun |= {"content": [], "stop_reason": None, "stop_sequence": None, "usage": _usage(Completion(""))}

    def message(self, said: Completion) -> dict[str, Any]:
        text = [{"type": "text", "text": said.text}] * bool(said.text)
        return self._begun | {
            "content": text + _calling(said),
            "stop_reason": _stop_reason(said),
            "usage": _usage(said),
        }

    def events(self, writing: Writing) -> Generator[str, None, None]:
        """Text arrives as it is written. A call arrives whole, once the reply is stored."""
        yield event("message_start", message=self._begun)
        said, has_text = yield from text_events(
            writing,
            lambda: event("content_block_start", index=0, content_block={"type": "text", "text": ""}),
            lambda piece: event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece}),
        )
        if has_text:
            yield event("content_block_stop", index=0)
        for index, block in enumerate(_calling(said), has_text):
            is_call = block["type"] == "tool_use"
            yield event("content_block_start", index=index, content_block=block | {"input": {}} if is_call else block)
            if is_call:
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
                yield event("content_block_delta", index=index, delta=delta)
            yield event("content_block_stop", index=index)
        yield event(
            "message_delta", delta={"stop_reason": _stop_reason(said), "stop_sequence": None}, usage=_usage(said)
        )
        yield event("message_stop")


def _calling(said: Completion) -> list[Block]:
    sealed = sealed_fields(said)
    calls = [
        {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": _input(call, said)}
        for call in said.tool_calls
    ]
    return [{"type": "redacted_thinking", "data": sealed}] * bool(sealed) + calls


def _input(call: ToolCall, said: Completion) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(call["function"]["arguments"], strict=False), dict):
            return arguments
    if said.shortfall:
        return {}
    raise ProviderError("The language model called a tool with arguments that are no JSON object.")


def _stop_reason(said: Completion) -> str:
    return STOP_REASONS.get(said.finish) or ("tool_use" if said.tool_calls else "end_turn")


def _usage(said: Completion) -> dict[str, int]:
    return {
        "input_tokens": max(said.prompt_tokens - said.cached_tokens, 0),
        "cache_read_input_tokens": said.cached_tokens,
        "output_tokens": said.completion_tokens,
    }
