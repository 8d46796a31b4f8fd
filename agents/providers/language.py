"""The optional language model."""

import json
import re
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from django.conf import settings

from agents.base import metrics
from agents.base.sealing import unseal
from agents.base.validation import CONTROL, storable
from agents.errors import ProviderError
from agents.models import Agent
from agents.providers import remote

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
    """The model's name, or '' when none is connected. The installation's names mean nothing to another provider."""
    return agent.chat_model or ("" if agent.has_own_provider else settings.CHAT_MODEL)


def memory_model(agent: Agent) -> str:
    return agent.memory_model or ("" if agent.has_own_provider else settings.MEMORY_MODEL) or chat_model(agent)


def endpoint_of(agent: Agent | None) -> remote.Endpoint:
    """The installation's key goes only to the installation's address."""
    if agent and agent.has_own_provider:
        return remote.Endpoint(agent.provider_url, unseal(agent.sealed_provider_key), is_tenants=True)
    return remote.Endpoint(settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY)


def summary_model(agent: Agent) -> str:
    return agent.summary_model or memory_model(agent)


def complete(model: str, messages: list[PromptMessage], *, agent: Agent | None = None, **options: Any) -> Completion:
    endpoint = endpoint_of(agent)
    with remote.calling("language model"):
        return _read_whole(_create(endpoint, model, messages, options))


def stream(
    model: str, messages: list[PromptMessage], *, agent: Agent | None = None, **options: Any
) -> Generator[str, None, Completion]:
    """Yields the text as it is written. Closing the generator hangs up on the provider."""
    endpoint, gathering = endpoint_of(agent), Gathering()
    with remote.calling("language model"), _create(endpoint, model, messages, options | {"stream": True}) as chunks:
        if "json" in chunks.response.headers.get("content-type", ""):  # a server that cannot stream
            whole = read_whole(json.loads(chunks.response.read()))
            yield whole.text
            return whole
        for chunk in chunks:
            if piece := gathering.add(chunk):
                yield piece
            if gathering.size > settings.MAX_MESSAGE_CHARS:
                gathering.finish = "length"
                break
        return gathering.completion()


@dataclass
class Gathering:
    """The first choice of a stream, so far."""

    text: str = ""
    finish: str | None = None
    usage: Any = None
    calls: dict[int, dict[str, str]] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.text) + sum(len(call["arguments"]) for call in self.calls.values())

    def add(self, chunk: Any) -> str:
        """Returns its text."""
        self.usage, piece = chunk.usage or self.usage, ""
        for choice in (choice for choice in chunk.choices or () if not choice.index):
            self.finish = choice.finish_reason or self.finish
            _add_call_pieces(self.calls, choice.delta and choice.delta.tool_calls)
            piece += storable((choice.delta and (choice.delta.content or choice.delta.refusal)) or "")
        self.text += piece
        return piece

    def add_json(self, chunk: dict[str, Any]) -> None:
        from openai.types.chat import ChatCompletionChunk

        self.add(ChatCompletionChunk.construct(**chunk))

    def completion(self) -> Completion:
        if self.finish is None:
            raise ProviderError("The language model's reply broke off.")
        return _completion(self.text, self.finish, self.usage, [_tool_call(**call) for call in self.calls.values()])


def _create(endpoint: remote.Endpoint, model: str, messages: list[PromptMessage], options: dict[str, Any]) -> Any:
    if not endpoint.url:
        options["store"] = False  # OpenAI may log by default; other servers may refuse the parameter
    return endpoint.client().chat.completions.create(model=model, messages=messages, **options)  # type: ignore[arg-type]


def read_whole(reply: dict[str, Any]) -> Completion:
    from openai.types.chat import ChatCompletion

    return _read_whole(ChatCompletion.construct(**reply))


def _read_whole(reply: Any) -> Completion:
    choice = reply.choices[0]
    message = choice.message
    functions = [call for call in message.tool_calls or () if getattr(call, "function", None)]
    calls = [_tool_call(call.id, call.function.name, call.function.arguments) for call in functions]
    return _completion(storable(message.content or message.refusal or ""), choice.finish_reason, reply.usage, calls)


def _completion(text: str, finish: str | None, usage: Any, calls: list[ToolCall]) -> Completion:
    completion = Completion(
        text=text,
        cut_short=finish == "length",
        prompt_tokens=max(int((usage and usage.prompt_tokens) or 0), 0),
        completion_tokens=max(int((usage and usage.completion_tokens) or 0), 0),
        tool_calls=calls,
    )
    metrics.tokens.labels("prompt").inc(completion.prompt_tokens)
    metrics.tokens.labels("completion").inc(completion.completion_tokens)
    return completion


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


def without_reasoning(text: str) -> str:
    """Some servers drop the opening tag. A tag inside a well-formed answer is only text."""
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        text = re.split(r"</think(?:ing)?>", text, maxsplit=1)[-1]
        return re.split(r"^\s*<think(?:ing)?>", text)[0]
    return text
