"""One call to the API with its retries, written without I/O so that the sync and async clients can share it."""

import json
import random
from collections.abc import Generator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

import httpx2

from recallery_client.shapes import Json

T = TypeVar("T")
# It yields a request to send, and gets the response or the failure; or it yields seconds to wait.
Steps = Generator[httpx2.Request | float, Any, T]

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0  # seconds
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
PASSING = (502, 503, 504)


class RecalleryError(Exception):
    """`status` is None if no answer came. `body` is the whole reply, with `candidates` for a doubtful forget."""

    def __init__(self, message: str, status: int | None = None, body: Json | None = None) -> None:
        super().__init__(message)
        self.status, self.body = status, body or {}
        self.code: str = self.body.get("error", {}).get("code", "")


@dataclass(frozen=True)
class Server:
    url: str
    key: str = field(repr=False)
    timeout: float
    retries: int

    def call(self, method: str, route: str, fields: Json, *, may_repeat: bool = True) -> Steps[Any]:
        """Without `may_repeat`, it is sent again only if the server cannot have acted on it."""
        request, attempt = self._request(method, route, fields), 0
        while True:
            outcome: httpx2.Response | httpx2.TransportError = yield request
            if isinstance(outcome, httpx2.Response) and outcome.is_success:
                return outcome.json() if outcome.content else None
            if attempt >= self.retries or not _is_worth_retrying(outcome, may_repeat):
                raise self._error(outcome)
            asked = outcome.headers.get("Retry-After", "") if isinstance(outcome, httpx2.Response) else ""
            yield min(
                float(asked) if asked.isdecimal() else FIRST_WAIT * 2**attempt * random.uniform(0.5, 1), LONGEST_WAIT
            )
            attempt += 1

    def _request(self, method: str, route: str, fields: Json) -> httpx2.Request:
        url, headers = f"{self.url.rstrip('/')}/api/v1/{route}", {"Authorization": f"Bearer {self.key}"}
        written, patience = json.dumps(fields, default=_as_json), {"timeout": httpx2.Timeout(self.timeout).as_dict()}
        if method not in ("GET", "DELETE"):
            headers["Content-Type"] = "application/json"
            return httpx2.Request(method, url, headers=headers, content=written, extensions=patience)
        query = {name: json.dumps(one) if isinstance(one, dict) else one for name, one in json.loads(written).items()}
        return httpx2.Request(method, url, headers=headers, params=query, extensions=patience)

    def _error(self, outcome: httpx2.Response | httpx2.TransportError) -> RecalleryError:
        if not isinstance(outcome, httpx2.Response):
            return RecalleryError(f"Recallery did not answer at {self.url} ({type(outcome).__name__}).")
        try:
            return RecalleryError(outcome.json()["error"]["message"], outcome.status_code, outcome.json())
        except (ValueError, LookupError, TypeError):
            return RecalleryError(
                f"{self.url} answered HTTP {outcome.status_code}, and not as Recallery does.", outcome.status_code
            )


def _is_worth_retrying(outcome: httpx2.Response | httpx2.TransportError, may_repeat: bool) -> bool:
    if isinstance(outcome, httpx2.Response):
        return outcome.status_code == 429 or (may_repeat and outcome.status_code in PASSING)
    return may_repeat or isinstance(outcome, NEVER_SENT)


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(value.tzinfo).isoformat()  # one with no zone is this machine's time
    raise TypeError(f"{type(value).__name__} is not JSON.")
