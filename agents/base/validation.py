"""Checks on what callers send, shared by every surface."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import timezone

from agents.errors import Invalid

# PostgreSQL stores neither NUL nor half a surrogate pair, and tokenizers crash on the latter.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
OFFSET_LIMIT = timedelta(hours=16)  # PostgreSQL's; no time zone comes near it
YEARS = range(1000, 9001)  # leaves room for the arithmetic of time zones and spans


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def clean_text(text: str, field: str, *, limit: int, allow_blank: bool = False) -> str:
    if len(text) > limit:
        raise Invalid(f"Over the limit of {limit:,} characters.", field=field)
    if not allow_blank and not text.strip():
        raise Invalid("May not be blank.", field=field)
    return storable(text)


def check_id(value: str, field: str) -> str:
    """Ids are refused rather than cleaned: cleaning could make two people's ids equal."""
    clean_text(value, field, limit=settings.MAX_ID_CHARS)
    if CONTROL.search(value):
        raise Invalid("May not contain control characters or half of a surrogate pair.", field=field)
    return value


def check_json(value: Any, field: str) -> Any:
    too_large = Invalid(f"Over the limit of {settings.MAX_METADATA_BYTES:,} bytes.", field=field)
    for level in _levels(value, field):
        texts = [item for item in level if isinstance(item, str)]
        # Spares reading through what cannot fit.
        if len(level) + sum(map(len, texts)) > settings.MAX_METADATA_BYTES:
            raise too_large
        if any(map(UNSTORABLE.search, texts)):
            raise Invalid("May not contain NUL or half of a surrogate pair.", field=field)
    try:
        size = len(json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode())
    except ValueError as error:
        raise Invalid("Numbers must be finite.", field=field) from error
    if size > settings.MAX_METADATA_BYTES:
        raise too_large
    return value


def check_nesting(value: Any, field: str | None = None) -> Any:
    for _ in _levels(value, field):
        pass
    return value


def parse_json(text: str | bytes, field: str | None = None) -> Any:
    """Within the limit on nesting. What is not JSON raises ValueError."""
    try:
        return check_nesting(json.loads(text), field)
    except RecursionError:
        raise too_deep(field) from None


def too_deep(field: str | None = None) -> Invalid:
    return Invalid(f"Over the limit of {settings.MAX_JSON_DEPTH} levels of JSON nesting.", field=field)


def _levels(value: Any, field: str | None) -> Iterator[list[Any]]:
    level = [value]
    for _ in range(settings.MAX_JSON_DEPTH):
        yield level
        if not (level := inner_values(level)):
            return
    if any(isinstance(item, dict | list) for item in level):
        raise too_deep(field)
    yield level


def inner_values(level: list[Any]) -> list[Any]:
    """The keys and values one level down in parsed JSON."""
    inner: list[Any] = []
    for item in level:
        if isinstance(item, dict):
            inner += [*item, *item.values()]
        elif isinstance(item, list):
            inner += item
    return inner


def check_time(value: datetime, field: str) -> datetime:
    if value.year not in YEARS:
        raise Invalid(f"The year must be between {YEARS[0]} and {YEARS[-1]}.", field=field)
    if timezone.is_naive(value):
        return value.replace(tzinfo=UTC)
    return value if abs(value.utcoffset() or timedelta()) < OFFSET_LIMIT else value.astimezone(UTC)


def check_time_zone(name: str, field: str = "time_zone") -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise Invalid("Use an IANA name such as Europe/Lisbon.", field=field) from error
    return name


def check_limit(limit: int, field: str = "limit") -> int:
    if not 1 <= limit <= settings.MAX_RESULTS:
        raise Invalid(f"Must be from 1 to the limit of {settings.MAX_RESULTS}.", field=field)
    return limit


def storable_json(value: Any) -> Any:
    """With U+FFFD in place of any half of a surrogate pair."""
    return json.loads(storable(json.dumps(value, ensure_ascii=False)))
