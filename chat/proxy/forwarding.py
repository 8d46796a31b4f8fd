"""Passes a request to the provider and its answer back untouched, reading along to store the reply."""

import json
import logging
import time
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any
from uuid import uuid4

from agents.errors import RecalleryError
from agents.providers import remote
from agents.providers.language import Completion, Gathering, chat_model, endpoint_of, read_whole
from chat.proxy.exchange import Exchange

logger = logging.getLogger(__name__)

DONE = "data: [DONE]\n\n"
UNREADABLE = (ValueError, TypeError, AttributeError, LookupError)


class Refused(Exception):
    """The provider's own error, for the caller who wrote the request."""

    def __init__(self, status: int, body: Any, retry_after: str | None) -> None:
        self.status, self.body, self.retry_after = status, body, retry_after


def send(exchange: Exchange, request: dict[str, Any]) -> Any:
    """The provider's response, with its body unread if it is a stream."""
    import httpx2
    import openai

    client = endpoint_of(exchange.agent).client().with_options(max_retries=0)  # the caller's client retries
    body = request | {"model": chat_model(exchange.agent), "messages": exchange.messages}
    with remote.calling("language model"):
        try:
            return client.post(
                "/chat/completions", cast_to=httpx2.Response, body=body, stream=bool(request.get("stream"))
            )
        except openai.APIStatusError as error:
            raise Refused(error.status_code, error.body, error.response.headers.get("retry-after")) from None


def whole(exchange: Exchange, response: Any) -> dict[str, Any]:
    with closing(response), remote.calling("language model"):
        answer = json.loads(response.read())
        said = read_whole(answer)
    _store(exchange, said)
    return answer


def relay(exchange: Exchange, response: Any) -> Generator[str, None, None]:
    """The end is held back until the reply is stored, so that the client's next request finds it."""
    gathering, event = Gathering(), ""
    with closing(response), remote.calling("language model"):
        for line in _lines(response):
            if line.removeprefix("data:").strip() == "[DONE]":
                break
            event += f"{line}\n"
            if line.startswith("data:"):
                with suppress(*UNREADABLE):
                    gathering.add_json(json.loads(line[5:]))
            elif not line:
                yield event
                event = ""
        said = gathering.completion()
    _store(exchange, said)
    yield f"{event}\n{DONE}" if event else DONE


def _lines(response: Any) -> Generator[str, None, None]:
    """At line feeds only: a reply may hold U+2028, where the client library would split too."""
    unread = ""
    for text in response.iter_text():
        *lines, unread = (unread + text).split("\n")
        yield from (line.removesuffix("\r") for line in lines)
    yield from [unread] * bool(unread)


def _store(exchange: Exchange, said: Completion) -> None:
    """The caller gets the reply whether or not it can be kept."""
    try:
        exchange.finish(said)
    except RecalleryError as error:
        logger.warning("A proxied reply was not stored: %s", error.code)


def completion_of(text: str, model: str) -> dict[str, Any]:
    """For an answer that took no model."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 0)
    head = {"id": f"chatcmpl-{uuid4().hex}", "object": "chat.completion", "created": int(time.time()), "model": model}
    return head | {"choices": [choice], "usage": usage}


def as_stream(completion: dict[str, Any], *, with_usage: bool) -> Generator[str, None, None]:
    head = completion | {"object": "chat.completion.chunk", "usage": None}
    choices = completion["choices"]
    deltas = [_delta(choice["message"]) for choice in choices]
    chunks: list[dict[str, Any]] = [
        {"choices": [{"index": place, "delta": delta, "finish_reason": None} for place, delta in enumerate(deltas)]},
        {
            "choices": [
                {"index": place, "delta": {}, "finish_reason": one.get("finish_reason")}
                for place, one in enumerate(choices)
            ]
        },
        *[{"choices": [], "usage": completion.get("usage")}] * with_usage,
    ]
    yield from (f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks)
    yield DONE


def _delta(message: dict[str, Any]) -> dict[str, Any]:
    calls = [call | {"index": place} for place, call in enumerate(message.get("tool_calls") or ())]
    return message | {"tool_calls": calls or None}
