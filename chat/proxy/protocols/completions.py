"""OpenAI's chat completions. It is also the provider's protocol, so nearly everything passes through."""

import json
import time
from collections.abc import Generator
from contextlib import closing
from typing import Any
from uuid import uuid4

from django.http import HttpResponseBase
from rest_framework.request import Request

from agents.providers.language import is_streamed
from chat.proxy import forwarding
from chat.proxy.exchange import begin
from chat.proxy.protocols.base import as_json
from chat.proxy.protocols.openai import OpenAiView
from chat.proxy.requests import ClientRequest
from chat.streaming import text_stream

Chunks = Generator[dict[str, Any], None, None]


class Completions(OpenAiView):
    def post(self, request: Request) -> HttpResponseBase:
        body = self.json_body()
        agent = self.agent_for(body.get("model"))
        asked = ClientRequest(
            self.user_in(body), agent, self.conversation_headers(), body.get("messages"), parameters=body
        )
        exchange = begin(self.actor, asked)
        if exchange.answer is not None:
            completion = _completion_of(exchange.answer, body["model"])
        else:
            upstream = forwarding.send(exchange, body)
            if body.get("stream") and is_streamed(upstream):
                return text_stream(_events(forwarding.relay(exchange, upstream)), self._error_event)
            completion = forwarding.whole(exchange, upstream)
        if not body.get("stream"):
            return as_json(completion)
        with_usage = isinstance(options := body.get("stream_options"), dict) and bool(options.get("include_usage"))
        return text_stream(_events(_as_chunks(completion, with_usage=with_usage)), self._error_event)

    def _error_event(self, body: dict[str, Any]) -> str:
        error = {name: body["error"][name] for name in ("message", "code")}
        return f"data: {json.dumps(self.error_body(502, error))}\n\n"


def _events(chunks: Chunks) -> Generator[str, None, None]:
    with closing(chunks):
        yield from (f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    yield "data: [DONE]\n\n"


def _completion_of(text: str, model: str) -> dict[str, Any]:
    """For an answer that took no model."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 0)
    head = {"id": f"chatcmpl-{uuid4().hex}", "object": "chat.completion", "created": int(time.time()), "model": model}
    return head | {"choices": [choice], "usage": usage}


def _as_chunks(completion: dict[str, Any], *, with_usage: bool) -> Chunks:
    head = completion | {"object": "chat.completion.chunk", "usage": None}
    choices = list(enumerate(completion["choices"]))
    yield head | {"choices": [_choice(place, _delta(one["message"]), None) for place, one in choices]}
    yield head | {"choices": [_choice(place, {}, one.get("finish_reason")) for place, one in choices]}
    if with_usage:
        yield head | {"choices": [], "usage": completion.get("usage")}


def _choice(place: int, delta: dict[str, Any], finish: str | None) -> dict[str, Any]:
    return {"index": place, "delta": delta, "finish_reason": finish}


def _delta(message: dict[str, Any]) -> dict[str, Any]:
    calls = [call | {"index": place} for place, call in enumerate(message.get("tool_calls") or ())]
    return message | {"tool_calls": calls or None}
