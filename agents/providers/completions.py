"""Reads a chat completion, whole or streamed, and tidies what providers write in ways of their own."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

from agents.base import metrics
from agents.base.validation import CONTROL, storable
from agents.errors import ProviderError
from agents.providers.thoughts import Parted, ThoughtFilter, without_thoughts

PromptMessage = dict[str, Any]
ToolCall = dict[str, Any]  # as OpenAI writes it

# Of a message, besides its text and calls: what some provider wants back in a tool loop.
OWN_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
SHORTFALLS = {
    "length": "The reply was cut off at the model's token limit.",
    "content_filter": "The reply was stopped by the provider's content filter.",
}


class FailedMidway(ProviderError):
    def __init__(self, chunk: dict[str, Any]) -> None:
        super().__init__("The language model failed in the middle of its reply.")
        self.chunk = chunk  # the provider's own words, which may quote the request


@dataclass(frozen=True)
class Completion:
    text: str  # without thoughts
    finish: str = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    tool_calls: list[ToolCall] = field(default_factory=list)
    own_fields: dict[str, Any] = field(default_factory=dict)  # they hold thoughts, and are never stored
    cached_tokens: int = 0  # of the prompt's

    @property
    def cut_short(self) -> bool:
        return self.finish == "length"

    @property
    def shortfall(self) -> str:
        """Why it is not whole, for a person to read."""
        return SHORTFALLS.get(self.finish, "")

    @property
    def message(self) -> PromptMessage:
        """As its provider wants it back."""
        calls = {"tool_calls": self.tool_calls} if self.tool_calls else {}
        return {"role": "assistant", "content": self.text} | calls | self.own_fields


@dataclass
class ChoiceSoFar:
    thoughts: ThoughtFilter
    text: str = ""
    finish: str | None = None
    calls: list[ToolCall] = field(default_factory=list)
    places: dict[Any, int] = field(default_factory=dict)  # in `calls`, by the provider's index
    own_fields: dict[str, Any] = field(default_factory=dict)

    def add(self, delta: dict[str, Any], finish: str | None) -> str:
        """Tidies the delta in place, and returns its text. Thoughts move to `reasoning_content`."""
        for name in OWN_FIELDS:
            if (value := delta.get(name)) is not None:
                earlier = self.own_fields.get(name)
                self.own_fields[name] = earlier + value if isinstance(earlier, str | list) else value
        written = _content(delta.get("content"))
        parts = [Parted(thought=written.thought), self.thoughts.add(written.text)]
        self.finish = finish or self.finish
        text, thought = map("".join, zip(*parts, self.thoughts.end() if finish else Parted(), strict=True))
        if text or delta.get("content") is not None:
            delta["content"] = text
        if thought:
            delta["reasoning_content"] = (delta.get("reasoning_content") or "") + thought
        for piece in delta.get("tool_calls") or ():
            if piece.get("function") or piece.get("type") in (None, "function"):
                self._add_to_a_call(piece)
        self.text += (said := storable(text or delta.get("refusal") or ""))
        return said

    def _add_to_a_call(self, piece: dict[str, Any]) -> None:
        function, index = piece.get("function") or {}, piece.get("index")
        if index not in self.places or _begins_another(piece, self.calls[self.places[index]]):
            self.places[index] = len(self.calls)
            self.calls.append({"id": _label(piece.get("id")) or uuid4().hex[:9], "function": {"arguments": ""}})
            piece["id"] = piece.get("id") or self.calls[-1]["id"]
        call = self.calls[self.places[index]]
        piece["index"] = self.places[index]
        arguments = function.get("arguments") or ""
        call["function"]["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        call["function"]["name"] = function.get("name") or call["function"].get("name")
        call |= {name: piece[name] for name in OWN_FIELDS if piece.get(name)}


def _begins_another(piece: dict[str, Any], call: ToolCall) -> bool:
    """Gemini gives parallel calls the same index, and some servers give none."""
    if not (piece.get("function") or {}).get("name") or not call["function"].get("name"):
        return False
    return _label(piece["id"]) != call["id"] if piece.get("id") else _is_json(call["function"]["arguments"])


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _content(content: Any) -> Parted:
    """Mistral sends a list of text and thinking."""
    if not isinstance(content, list):
        return Parted("" + (content or ""))
    thoughts = (_content(part.get("thinking")).text for part in content)
    return Parted("".join(part.get("text") or "" for part in content), "".join(thoughts))


def _label(value: str | None) -> str:
    return CONTROL.sub("", value or "").strip()[:64]


class Gathering:
    """A reply so far. What is not of OpenAI's shape raises one of Python's own errors."""

    def __init__(self, *, may_begin_inside: bool = False) -> None:
        thoughts = partial(ThoughtFilter, may_begin_inside=may_begin_inside)
        self._choices: dict[int, ChoiceSoFar] = defaultdict(lambda: ChoiceSoFar(thoughts()))
        self._usage: dict[str, Any] = {}

    @property
    def first(self) -> ChoiceSoFar:
        return self._choices[0]

    @property
    def size(self) -> int:
        return len(self.first.text) + sum(len(call["function"]["arguments"]) for call in self.first.calls)

    def add(self, chunk: dict[str, Any]) -> str:
        """Tidies the chunk in place, and returns the text of its first choice."""
        if chunk.get("error"):
            raise FailedMidway(chunk)
        self._usage, text = chunk.get("usage") or self._usage, ""
        for choice in chunk.get("choices") or ():
            index, choice["delta"] = choice.get("index") or 0, choice.get("delta") or {}
            text += self._choices[index].add(choice["delta"], choice.get("finish_reason")) * (index == 0)
        return text

    def completion(self) -> Completion:
        choice, usage = self.first, self._usage
        if choice.finish is None:
            raise ProviderError("The language model's reply broke off.")
        completion = Completion(
            text=without_thoughts(choice.text),
            finish={"model_length": "length"}.get(choice.finish, choice.finish),
            prompt_tokens=_count(usage, "prompt_tokens"),
            completion_tokens=_count(usage, "completion_tokens"),
            tool_calls=list(map(_finished, choice.calls)),
            own_fields=choice.own_fields,
            cached_tokens=_count(usage.get("prompt_tokens_details") or {}, "cached_tokens"),
        )
        metrics.tokens.labels("prompt").inc(completion.prompt_tokens)
        metrics.tokens.labels("completion").inc(completion.completion_tokens)
        return completion


def _count(usage: dict[str, Any], name: str) -> int:
    return max(int(usage.get(name) or 0), 0)


def _finished(call: ToolCall) -> ToolCall:
    name, arguments = _label(call["function"]["name"]) or "unnamed", storable(call["function"]["arguments"]) or "{}"
    return call | {"type": "function", "function": {"name": name, "arguments": arguments}}


def read_whole(reply: dict[str, Any]) -> Completion:
    """Tidies the reply in place."""
    gathering = Gathering(may_begin_inside=True)
    for place, choice in enumerate(reply["choices"]):
        calls = choice["message"].get("tool_calls") or ()
        for number, call in enumerate(calls):
            call["index"] = number
        as_chunk = {"index": place, "delta": choice["message"], "finish_reason": choice.get("finish_reason") or "stop"}
        gathering.add({"choices": [as_chunk], "usage": reply.get("usage")})
        for call in calls:
            del call["index"]
    return gathering.completion()


def chunks_in(texts: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Of server-sent events. Lines end at line feeds only: a reply may hold U+2028, where libraries split too."""
    unread = ""
    for text in (piece for pieces in (texts, ["\n"]) for piece in pieces):
        *lines, unread = (unread + text).split("\n")
        for data in (line[5:].strip() for line in lines if line.startswith("data:")):
            if data == "[DONE]":
                return
            if data:
                yield json.loads(data)
