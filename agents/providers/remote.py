"""OpenAI-compatible endpoints: clients, and their failures in our terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings

from agents.errors import ProviderError
from agents.scope import release_connection

if TYPE_CHECKING:
    from openai import OpenAI

OPENAI_URL = "https://api.openai.com/v1"
ADVICE = {
    400: "Check the model's name and context size.",
    401: "Check the API key.",
    402: "Check the account's billing.",
    403: "Check the API key.",
    404: "Check the base URL and the model's name.",
}
failing: set[str] = set()  # the kinds of model whose last call from this process failed


def client(base_url: str, api_key: str) -> "OpenAI":
    return _client(base_url or OPENAI_URL, api_key, settings.MODEL_TIMEOUT, settings.MODEL_RETRIES)


@lru_cache(maxsize=16)
def _client(base_url: str, api_key: str, timeout: float, retries: int) -> "OpenAI":
    from openai import OpenAI  # takes a second, which installations with no model need not pay

    # The SDK demands a key even for a local server that has none.
    return OpenAI(base_url=base_url, api_key=api_key or "none", timeout=timeout, max_retries=retries)


@contextmanager
def calling(what: str) -> Iterator[None]:
    """Providers echo the request in their errors, so only the status is kept."""
    import openai

    release_connection()
    try:
        try:
            yield
        except Exception:
            failing.add(what)
            raise
        failing.discard(what)
    except openai.APIStatusError as error:
        status = error.status_code
        transient = status in (408, 409, 429) or status >= 500
        message = f"The {what} answered HTTP {status}. {ADVICE.get(status, '')}".strip()
        raise ProviderError(message, transient=transient, upstream_status=status) from None
    except openai.APITimeoutError:
        raise ProviderError(f"The {what} did not answer in time.") from None
    except openai.APIConnectionError:
        raise ProviderError(f"The {what} could not be reached. Check its base URL.") from None
    except (openai.OpenAIError, ValueError, TypeError, AttributeError, LookupError):
        # The SDK does not validate replies, so rubbish surfaces as any of these.
        raise ProviderError(f"The {what} answered with something unusable.") from None
