"""Modes for the scripted model, each with one real provider's rules: what it refuses, and how it writes a reply."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from benchmarks.stub import Raw, Stream

Record = dict[str, Any]

THOUGHT = "I ponder the quagga."  # what a reasoning model thinks before every reply


def refusal(message: str, code: str | None = None, status: int = 400) -> Raw:
    return Raw({"error": {"message": message, "type": "invalid_request_error", "code": code}}, status)


class Mode:
    """OpenAI's own rules, which the others add to."""

    def answer(self, request: Record, scripted: Raw) -> Raw | Stream:
        [choice] = scripted.body["choices"]  # type: ignore[index]
        message = self.written(json.loads(json.dumps(choice["message"])))
        if request.get("stream"):
            return Stream(self.deltas(message), choice["finish_reason"])
        return Raw(scripted.body | {"choices": [choice | {"message": message}]})  # type: ignore[operator]

    def objection(self, request: Record) -> Raw | None:
        made = [call["id"] for message in request["messages"] for call in message.get("tool_calls") or ()]
        answered = [message["tool_call_id"] for message in request["messages"] if message["role"] == "tool"]
        return None if sorted(made) == sorted(answered) else refusal("Each tool call needs exactly one result.")

    def written(self, message: Record) -> Record:
        return message

    def deltas(self, message: Record) -> Iterator[Record]:
        content, calls = message.pop("content") or "", message.pop("tool_calls", [])
        yield message
        if isinstance(content, list):
            yield from ({"content": [part]} for part in content)
        else:
            yield from ({"content": content[start : start + 5]} for start in range(0, len(content), 5))
        for place, call in enumerate(calls):
            yield from ({"tool_calls": [piece]} for piece in self.pieces(place, call))

    def pieces(self, place: int, call: Record) -> list[Record]:
        arguments = call["function"]["arguments"]
        opening = call | {"index": place, "function": call["function"] | {"arguments": arguments[:3]}}
        return [opening, {"index": place, "function": {"arguments": arguments[3:]}}]


class Gemini(Mode):
    """Signs the first call of a reply, streams every call under index 0, and refuses large bounds in a schema."""

    def objection(self, request: Record) -> Raw | None:
        messages = request["messages"]
        turn = max(place for place, message in enumerate(messages) if message["role"] == "user")
        first_calls = [message["tool_calls"][0] for message in messages[turn:] if message.get("tool_calls")]
        if any(call.get("extra_content") != self._signed(call) for call in first_calls):
            return refusal("Function call is missing a thought_signature.")
        if _states(request.get("response_format")) > 960:
            return refusal("Request contains an invalid argument.")
        return super().objection(request)

    def _signed(self, call: Record) -> Record:
        return {"google": {"thought_signature": f"c2lnbmVk{call['id']}=="}}

    def written(self, message: Record) -> Record:
        for call in message.get("tool_calls", [])[:1]:
            call["extra_content"] = self._signed(call)
        return message

    def pieces(self, place: int, call: Record) -> list[Record]:
        return [call | {"index": 0}]


def _states(schema: Any) -> int:
    inner = sum(map(_states, schema.values())) if isinstance(schema, dict) else 0
    return schema["maxItems"] * max(inner, 1) if isinstance(schema, dict) and "maxItems" in schema else inner


class DeepSeek(Mode):
    """Wants its thoughts back beside every tool call of the conversation, and takes no schema."""

    def objection(self, request: Record) -> Raw | None:
        if any(one.get("tool_calls") and not one.get("reasoning_content") for one in request["messages"]):
            return refusal("The `reasoning_content` in the thinking mode must be passed back to the API.")
        if request.get("response_format", {}).get("type") == "json_schema":
            return refusal("This response_format type is unavailable now")
        return super().objection(request)

    def written(self, message: Record) -> Record:
        return message | {"reasoning_content": THOUGHT}


class Gemma(Mode):
    """Its chat template takes one system message, and then user and assistant in turn."""

    def objection(self, request: Record) -> Raw | None:
        roles = [message["role"] for message in request["messages"]]
        following = {"system": "user", "user": "assistant", "assistant": "user tool", "tool": "tool assistant"}
        is_in_turn = all(later in following.get(role, "").split() for role, later in pairwise(roles))
        if roles[0] not in ("system", "user") or not is_in_turn:
            return refusal("Conversation roles must alternate user/assistant/user/assistant/...")
        return super().objection(request)


class Mistral(Gemma):
    """Also writes content as a list with its thoughts, and takes no field that it does not know."""

    def objection(self, request: Record) -> Raw | None:
        known = {"role", "content", "tool_calls", "tool_call_id", "name"}
        if extra := [
            *{name for one in request["messages"] for name in one} - known,
            *request.keys() & {"stream_options"},
        ]:
            return refusal(f"Extra inputs are not permitted: {extra[0]}", status=422)
        return super().objection(request)

    def written(self, message: Record) -> Record:
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}
        return message | {"content": [thinking, {"type": "text", "text": message["content"] or ""}]}


class Gpt56(Mode):
    """Takes tools on this route only with its reasoning turned off."""

    def objection(self, request: Record) -> Raw | None:
        if request.get("tools") and request.get("reasoning_effort") != "none":
            return refusal("Function tools with reasoning_effort are not supported in /v1/chat/completions.")
        return super().objection(request)


class ThinksAloud(Mode):
    """Writes its thoughts into the content, as Qwen does behind many servers."""

    def written(self, message: Record) -> Record:
        return message | {"content": f"<think>\n{THOUGHT}\n</think>\n\n{message['content'] or ''}"}


class SmallWindow(Mode):
    TOKENS = 2_048

    def objection(self, request: Record) -> Raw | None:
        if len(json.dumps(request["messages"], ensure_ascii=False)) > 4 * self.TOKENS:
            return refusal(f"This model's maximum context length is {self.TOKENS} tokens.", "context_length_exceeded")
        return super().objection(request)


MODES = {mode.__name__: mode() for mode in (Mode, Gemini, DeepSeek, Gemma, Mistral, Gpt56, ThinksAloud, SmallWindow)}
