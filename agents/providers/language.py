"""The optional language model."""

import json
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from django.conf import settings

from agents.errors import ProviderError
from agents.models import Agent
from agents.providers import remote
from agents.validation import CONTROL, storable

PromptMessage = dict[str, Any]
ToolCall = dict[str, Any]  # as OpenAI writes it


@dataclass(frozen=True)
class Completion:
    text: str
    cut_short: bool
    prompt_tokens: int
    completion_tokens: int
    tool_calls: list[ToolCall] = field(default_factory=list)


def chat_model(agent: Agent) -> str:
    """The model's name, or '' when none is connected."""
    return agent.chat_model or settings.CHAT_MODEL


def memory_model(agent: Agent) -> str:
    return agent.memory_model or settings.MEMORY_MODEL or chat_model(agent)


def summary_model(agent: Agent) -> str:
    return agent.summary_model or memory_model(agent)


def complete(model: str, messages: list[PromptMessage], **options: Any) -> Completion:
    with remote.calling("language model"):
        return _read_whole(_create(model, messages, options))


def stream(model: str, messages: list[PromptMessage], **options: Any) -> Generator[str, None, Completion]:
    """Yields the text as it is written. Closing the generator hangs up on the provider."""
    text, finish, usage = "", None, None
    calls: dict[int, dict[str, str]] = {}
    with remote.calling("language model"), _create(model, messages, options | {"stream": True}) as chunks:
        if "json" in chunks.response.headers.get("content-type", ""):  # a server that cannot stream
            whole = _read_whole(_parse_whole(chunks.response.read()))
            yield whole.text
            return whole
        for chunk in chunks:
            usage = chunk.usage or usage
            for choice in (chunk.choices or ())[:1]:
                finish = choice.finish_reason or finish
                _add_call_pieces(calls, choice.delta and choice.delta.tool_calls)
                if piece := storable((choice.delta and (choice.delta.content or choice.delta.refusal)) or ""):
                    text += piece
                    yield piece
            if len(text) + sum(len(call["arguments"]) for call in calls.values()) > settings.MAX_MESSAGE_CHARS:
                finish = "length"
                break
        if finish is None:
            raise ProviderError("The language model's reply broke off.")
        return _completion(text, finish, usage, [_tool_call(**call) for call in calls.values()])


def _create(model: str, messages: list[PromptMessage], options: dict[str, Any]) -> Any:
    client = remote.client(settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY)
    if not settings.OPENAI_BASE_URL:
        options["store"] = False  # OpenAI may log by default; other servers may refuse the parameter
    return client.chat.completions.create(model=model, messages=messages, **options)  # type: ignore[arg-type]


def _parse_whole(body: bytes) -> Any:
    from openai.types.chat import ChatCompletion

    return ChatCompletion.construct(**json.loads(body))


def _read_whole(reply: Any) -> Completion:
    choice = reply.choices[0]
    message = choice.message
    calls = [_tool_call(call.id, call.function.name, call.function.arguments) for call in message.tool_calls or ()]
    return _completion(storable(message.content or message.refusal or ""), choice.finish_reason, reply.usage, calls)


def _completion(text: str, finish: str | None, usage: Any, calls: list[ToolCall]) -> Completion:
    return Completion(
        text=text,
        cut_short=finish == "length",
        prompt_tokens=max(int((usage and usage.prompt_tokens) or 0), 0),
        completion_tokens=max(int((usage and usage.completion_tokens) or 0), 0),
        tool_calls=calls,
    )


def _add_call_pieces(calls: dict[int, dict[str, str]], pieces: Any) -> None:
    for piece in pieces or ():
        # Some servers number no call, and send each one whole.
        call = calls.setdefault(
            len(calls) if piece.index is None else piece.index, {"id": "", "name": "", "arguments": ""}
        )
        call["id"] = piece.id or call["id"]
        if piece.function:
            call["name"] = piece.function.name or call["name"]
            call["arguments"] += piece.function.arguments or ""


def _tool_call(id: Any, name: Any, arguments: Any) -> ToolCall:
    written = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    function = {"name": CONTROL.sub("", name or "").strip()[:64] or "unnamed", "arguments": storable(written) or "{}"}
    return {"id": CONTROL.sub("", id or "").strip()[:64] or uuid4().hex[:9], "type": "function", "function": function}
