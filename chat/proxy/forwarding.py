"""Passes a request to the provider and its answer back, reading along to store the reply."""

import json
import logging
from collections.abc import Generator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from agents.base.validation import storable_json
from agents.errors import RecalleryError
from agents.providers import language, remote
from agents.providers.completions import Completion, FailedMidway, read_whole
from chat.proxy.exchange import Exchange

if TYPE_CHECKING:
    from httpx2 import Response

logger = logging.getLogger(__name__)

Writing = Generator[str, None, Completion]  # yields a reply's text, and returns the whole once it is stored


class Refused(Exception):
    """The provider's own error, for the caller who wrote the request."""

    def __init__(self, status: int, body: Any, headers: Any) -> None:
        self.status = status if status >= 400 else 502
        self.headers = {name: headers[name] for name in ("Retry-After", "X-Should-Retry") if name in headers}
        body = (
            body[0].get("error") if isinstance(body, list) and body and isinstance(body[0], dict) else body
        )  # Gemini's
        if isinstance(body, str) and status < 500:  # as Ollama words it
            body = {"message": body[:1_000]}
        # A provider quotes the key that it refuses, and that key is not the caller's.
        if status in (401, 403) or not (isinstance(body, dict) and isinstance(body.get("message"), str)):
            body = {"message": f"The agent's provider answered HTTP {status}."}
        self.body: dict[str, Any] = storable_json(body)


def send(exchange: Exchange, parameters: dict[str, Any]) -> "Response":
    """The provider's response, with its body unread if it is a stream."""
    import openai

    body = parameters | {"model": language.chat_model(exchange.agent), "messages": exchange.messages}
    with ExitStack() as unless_stored:
        with remote.meanwhile(exchange.store_the_message), remote.calling("language model"):
            try:
                response = language.post(exchange.agent, body, retries=0)  # the caller's client retries
            except openai.APIStatusError as error:
                raise Refused(error.status_code, error.body, error.response.headers) from None
            unless_stored.callback(response.close)
        unless_stored.pop_all()
    return response


def whole(exchange: Exchange, response: "Response") -> dict[str, Any]:
    with closing(response), remote.calling("language model"):
        answer = json.loads(response.read())
        said = read_whole(answer)
    _store(exchange, said)
    return answer


def relay(exchange: Exchange, response: "Response") -> Generator[dict[str, Any], None, None]:
    """The provider's chunks. It ends when the reply is stored, so that the client's next request finds it."""
    streamed = language.Streamed(response, language.quirks_of(exchange.agent, language.chat_model(exchange.agent)))
    try:
        with closing(response), remote.calling("language model"):
            yield from (chunk for chunk, _ in streamed)
            said = streamed.completion()
    except FailedMidway as failure:
        yield failure.chunk
    else:
        _store(exchange, said)


def write(exchange: Exchange, parameters: dict[str, Any], *, streaming: bool, most_tokens: Any) -> Writing:
    """For a protocol that words the reply in its own way. A refusal is raised at once, before anything is yielded."""
    if exchange.answer is not None:
        return _written(exchange.answer)
    host = urlsplit(language.endpoint_of(exchange.agent).url or remote.OPENAI_URL).hostname or ""
    is_openai = host.endswith((".openai.com", ".azure.com"))
    # OpenAI's reasoning models take only the newer name, and many other servers only the older.
    limit = {} if most_tokens is None else {"max_completion_tokens" if is_openai else "max_tokens": most_tokens}
    stream = {"stream": True, "stream_options": {"include_usage": True}} if streaming else {}
    return _writing(exchange, send(exchange, parameters | limit | stream))


def _written(text: str) -> Writing:
    yield text
    return Completion(text)


def _writing(exchange: Exchange, response: "Response") -> Writing:
    quirks = language.quirks_of(exchange.agent, language.chat_model(exchange.agent))
    with closing(response), remote.calling("language model"):
        said = yield from language.text_of_reply(response, quirks)
    _store(exchange, said)
    return said


def finished(writing: Writing) -> Completion:
    while True:
        try:
            next(writing)
        except StopIteration as end:
            return end.value


def _store(exchange: Exchange, said: Completion) -> None:
    """The caller gets the reply whether or not it can be kept."""
    try:
        exchange.finish(said)
    except RecalleryError as error:
        logger.warning("A proxied reply was not stored: %s", error.code)
