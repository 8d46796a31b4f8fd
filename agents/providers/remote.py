"""OpenAI-compatible endpoints: clients, and their failures in our terms."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from django.conf import settings

from agents.base import metrics
from agents.base.outbound import PRIVATE, guarded_client
from agents.errors import PromptTooLong, ProviderError, ProviderTimeout
from agents.runtime import counters
from agents.scope import release_connection

if TYPE_CHECKING:
    from httpx2 import Request, Response
    from openai import OpenAI

OPENAI_URL = "https://api.openai.com/v1"
ADVICE = {
    400: "Check the model's name and context size.",
    401: "Check the API key.",
    402: "Check the account's billing.",
    403: "Check the API key.",
    404: "Check the base URL and the model's name.",
}
NO_QUOTA = "insufficient_quota"
TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window)|prompt is too long|exceeds the maximum number of tokens|max_model_len", re.I
)
_while_waiting: ContextVar[Callable[[], None] | None] = ContextVar("while_waiting", default=None)


class Endpoint(NamedTuple):
    url: str
    key: str
    is_tenants: bool = False

    def client(self) -> "OpenAI":
        guard = (settings.ALLOW_PRIVATE_URLS,) if self.is_tenants else None
        return _client(self.url or OPENAI_URL, self.key, settings.MODEL_TIMEOUT, settings.MODEL_RETRIES, guard)


def client(base_url: str, api_key: str) -> "OpenAI":
    return Endpoint(base_url, api_key).client()


@lru_cache(maxsize=256)
def _client(base_url: str, api_key: str, timeout: float, retries: int, guard: tuple[bool] | None) -> "OpenAI":
    """`guard` is given for a tenant's address, and holds the setting that its client depends on."""
    import openai  # takes a second, which installations with no model need not pay

    transport = guarded_client(timeout) if guard else openai.DefaultHttpxClient()
    transport.event_hooks["response"].append(_give_up_without_quota)
    transport.event_hooks["request"].append(_watch_for_the_wait)
    # The SDK demands a key even for a local server that has none.
    return openai.OpenAI(
        base_url=base_url, api_key=api_key or "none", timeout=timeout, max_retries=retries, http_client=transport
    )


@contextmanager
def meanwhile(work: Callable[[], None]) -> Iterator[None]:
    """Do some work once a request within has been sent, while the provider is busy with it. It is done in any case."""
    waiting, failures = [work], []

    def do_once() -> None:
        try:
            while waiting:
                waiting.pop()()
        except Exception as error:  # or it would be taken for the provider's
            failures.append(error)

    token = _while_waiting.set(do_once)
    try:
        yield
    finally:
        _while_waiting.reset(token)
        do_once()
        if failures:
            raise failures[0]


def _watch_for_the_wait(request: "Request") -> None:
    if work := _while_waiting.get():

        def trace(step: str, details: dict[str, Any]) -> None:
            if step.endswith(".receive_response_headers.started"):
                work()

        request.extensions["trace"] = trace


def _give_up_without_quota(response: "Response") -> None:
    """The SDK would wait and try again, as for any other 429."""
    if response.status_code == 429 and NO_QUOTA.encode() in response.read():
        response.headers["x-should-retry"] = "false"


@contextmanager
def calling(what: str) -> Iterator[None]:
    """Providers echo the request in their errors, so only the status is kept."""
    import httpx2
    import openai

    release_connection()
    try:
        try:
            with metrics.stage_seconds.labels("provider", what).time():
                yield
        except Exception as error:
            counters.note_failure(what, True)
            metrics.provider_errors.labels(what, _reason(error)).inc()
            raise
        counters.note_failure(what, False)
    except openai.APIStatusError as error:
        status = error.status_code
        if status == 429 and NO_QUOTA in str(error.body):
            message = f"The {what}'s account has used up its quota. Check its plan and billing."
            raise ProviderError(message, transient=False, upstream_status=status) from None
        if what == "language model" and status in (400, 413, 422) and TOO_LONG.search(str(error.body)):
            raise PromptTooLong(status) from None
        transient = status in (408, 409, 429) or status >= 500
        message = f"The {what} answered HTTP {status}. {ADVICE.get(status, '')}".strip()
        raise ProviderError(message, transient=transient, upstream_status=status) from None
    except openai.APITimeoutError:
        raise ProviderTimeout(f"The {what} did not answer in time.") from None
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        if str(error.__cause__) == PRIVATE:
            raise ProviderError(f"The {what}'s URL was refused. {PRIVATE}", transient=False) from None
        raise ProviderError(f"The {what} could not be reached. Check its base URL.") from None
    except (openai.OpenAIError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
        # The SDK does not validate replies, so rubbish surfaces as any of these.
        raise ProviderError(f"The {what} answered with something unusable.") from None


def _reason(error: Exception) -> str:
    if status := getattr(error, "status_code", None) or getattr(error, "status", None):
        return "unusable" if isinstance(error, ProviderError) else str(status)
    name = type(error).__name__
    return "timeout" if "Timeout" in name else "unreachable" if "Connect" in name else "unusable"
