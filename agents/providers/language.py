"""The optional language model."""

import json
import math
from collections.abc import Generator, Iterator
from contextlib import closing
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from django.conf import settings

from agents.base.sealing import unseal
from agents.base.validation import storable_json
from agents.models import Agent
from agents.providers import remote
from agents.providers.completions import Completion, Gathering, PromptMessage, chunks_in, read_whole
from agents.providers.quirks import Quirk, Quirks

if TYPE_CHECKING:
    from httpx2 import Response


def chat_model(agent: Agent) -> str:
    """The model's name, or '' when none is connected. The installation's names mean nothing to another provider."""
    return agent.chat_model or ("" if agent.has_own_provider else settings.CHAT_MODEL)


def allowed_models(agent: Agent) -> list[str]:
    """Patterns for the names that a client of the proxies may ask for, in place of the agent's own."""
    listed = agent.allowed_models or ([] if agent.has_own_provider else settings.ALLOWED_MODELS)
    return list(dict.fromkeys(filter(None, [chat_model(agent), *listed])))


def allows_model(agent: Agent, name: str) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in allowed_models(agent))


def memory_model(agent: Agent) -> str:
    return agent.memory_model or ("" if agent.has_own_provider else settings.MEMORY_MODEL) or chat_model(agent)


def endpoint_of(agent: Agent | None) -> remote.Endpoint:
    """The installation's key goes only to the installation's address."""
    if agent and agent.has_own_provider:
        return remote.Endpoint(agent.provider_url, unseal(agent.sealed_provider_key), is_tenants=True)
    return remote.Endpoint(settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY)


def summary_model(agent: Agent) -> str:
    return agent.summary_model or memory_model(agent)


def quirks_of(agent: Agent | None, model: str) -> Quirks:
    return Quirks(agent.tenant_id if agent else None, endpoint_of(agent), model)


def complete(model: str, messages: list[PromptMessage], *, agent: Agent | None = None, **options: Any) -> Completion:
    with remote.calling("language model"), closing(_post_own(agent, model, messages, options)) as response:
        return read_whole(json.loads(response.read()))


def stream(
    model: str, messages: list[PromptMessage], *, agent: Agent | None = None, **options: Any
) -> Generator[str, None, Completion]:
    """Yields the text as it is written. Closing the generator hangs up on the provider."""
    options |= {"stream": True}
    with remote.calling("language model"), closing(_post_own(agent, model, messages, options)) as response:
        return (yield from text_of_reply(response, quirks_of(agent, model), most=settings.MAX_MESSAGE_CHARS))


def _post_own(agent: Agent | None, model: str, messages: list[PromptMessage], options: dict[str, Any]) -> "Response":
    # OpenAI may log by default; other servers may refuse the parameter.
    unlogged = {} if endpoint_of(agent).url else {"store": False}
    return post(agent, {"model": model, "messages": messages} | unlogged | options, retries=settings.MODEL_RETRIES)


def _without_reasoning(request: dict[str, Any]) -> dict[str, Any]:
    """GPT-5.6 reasons by default, and then takes no tools on this route."""
    return {"reasoning_effort": "none"} | request if request.get("tools") else request


def _without_stream_options(request: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in request.items() if name != "stream_options"}


# By the parameter that a provider's refusal names.
REMEDIES = {
    "reasoning_effort": (Quirk.TOOLS_ONLY_WITHOUT_REASONING, _without_reasoning),
    "stream_options": (Quirk.NO_STREAM_OPTIONS, _without_stream_options),
}


def post(agent: Agent | None, request: dict[str, Any], *, retries: int) -> "Response":
    """Sends a chat completion with the agent's own parameters, within `remote.calling`. A stream's body is unread."""
    import httpx2
    import openai

    client, quirks = endpoint_of(agent).client().with_options(max_retries=retries), quirks_of(agent, request["model"])
    if agent and request["model"] == chat_model(agent):
        request = agent.request_parameters | request
    for quirk, remedy in REMEDIES.values():
        request = remedy(request) if quirk in quirks else request
    try:
        return client.post(
            "/chat/completions", cast_to=httpx2.Response, body=request, stream=bool(request.get("stream"))
        )
    except UnicodeEncodeError:  # a client sent half an emoji
        return post(agent, storable_json(request), retries=retries)
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        for parameter, (quirk, remedy) in REMEDIES.items():
            if parameter in str(error.body) and remedy(request) != request:
                response = post(agent, remedy(request), retries=retries)
                quirks.add(quirk)
                return response
        raise


def is_streamed(response: "Response") -> bool:
    """Some servers answer whole, whatever was asked."""
    return "json" not in response.headers.get("content-type", "")


class Streamed:
    """A stream's chunks, tidied, each with its text. `completion` has the whole once they have been read."""

    def __init__(self, response: "Response", quirks: Quirks) -> None:
        self._response, self._quirks = response, quirks
        self.gathering = Gathering(may_begin_inside=Quirk.OMITS_OPENING_THINK_TAG in quirks)

    def __iter__(self) -> Iterator[tuple[dict[str, Any], str]]:
        return ((chunk, self.gathering.add(chunk)) for chunk in chunks_in(self._response.iter_text()))

    def completion(self) -> Completion:
        completion = self.gathering.completion()
        if completion.text != self.gathering.first.text:
            self._quirks.add(Quirk.OMITS_OPENING_THINK_TAG)
        return completion


def text_of_reply(response: "Response", quirks: Quirks, *, most: float = math.inf) -> Generator[str, None, Completion]:
    """Yields it as it is written. A stream is cut off after `most` characters."""
    if not is_streamed(response):
        whole = read_whole(json.loads(response.read()))
        yield from filter(None, [whole.text])
        return whole
    for _, text in (streamed := Streamed(response, quirks)):
        yield from filter(None, [text])
        if streamed.gathering.size > most:
            streamed.gathering.first.finish = "length"
            break
    return streamed.completion()
