"""Imports conversations from {"messages": [{session, role, content, id?, name?, at?}]}."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.utils.dateparse import parse_datetime

from agents.actor import Actor
from agents.errors import Invalid, NotFound
from agents.validation import check_id
from memory.consolidation.runs import consolidate_session
from memory.sessions import NewMessage, derived_id, draft_message, record_messages

BATCH = 100
DEFAULT_SESSION = "imported"
MISNAMED = (
    dict.fromkeys(["timestamp", "time", "date", "created_at"], "at")
    | dict.fromkeys(["session_id", "conversation_id", "thread_id"], "session")
    | dict.fromkeys(["speaker", "author"], "name")
    | {"message_id": "id", "text": "content"}
)

History = dict[str, list[NewMessage]]


def read_history(document: Any) -> History:
    """Checks every message first, so that a bad file stores nothing."""
    records = lower_keys(document).get("messages") if isinstance(document, dict) else document
    if not isinstance(records, list) or not records:
        raise Invalid('Expected {"messages": [{"session": …, "role": …, "content": …}, …]} with at least one message.')
    history: dict[str, dict[str, NewMessage]] = {}
    for place, record in enumerate(records):
        session, message = _read_message(record, place)
        earlier = history.setdefault(session, {})
        # By its place in the session, so that the id does not depend on how the file is batched.
        message_id = message.id or derived_id(message, len(earlier))
        message = replace(message, id=message_id)
        if earlier.setdefault(message_id, message) != message:
            raise Invalid("Another message in the same session has this id.", field=f"messages.{place}.id")
    return {session: list(messages.values()) for session, messages in history.items()}


def import_history(
    actor: Actor, history: History, *, user: str, agent: str, wait: bool = False
) -> Iterator[tuple[int, int]]:
    """Yields how many messages each batch had, and how many of them were new. Each session is then ended."""
    size = min(BATCH, settings.MAX_MESSAGES)
    for session, messages in history.items():
        for start in range(0, len(messages), size):
            batch = messages[start : start + size]
            yield len(batch), len(record_messages(actor, user=user, agent=agent, session=session, messages=batch))
        with suppress(NotFound):  # forgotten since an earlier import
            consolidate_session(actor, user=user, agent=agent, session=session, end=True, wait=wait)


def lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _read_message(record: Any, place: int) -> tuple[str, NewMessage]:
    field = f"messages.{place}"
    if not isinstance(record, dict):
        raise Invalid("Must be an object.", field=field)
    record = lower_keys(record)
    for key in record.keys() & MISNAMED.keys():
        if MISNAMED[key] not in record:
            raise Invalid(f'Call this "{MISNAMED[key]}", or it would be lost.', field=f"{field}.{key}")
    if not isinstance(record.get("content"), str):
        raise Invalid("Must be a string.", field=f"{field}.content")
    role, message_id, name, session = (_label(record, key, field) for key in ("role", "id", "name", "session"))
    at = read_time(record.get("at"), f"{field}.at")
    message = NewMessage((role or "").strip().lower(), record["content"], message_id, name, at)
    draft_message(message, place)
    return check_id(session or DEFAULT_SESSION, f"{field}.session"), message


def _label(record: dict[str, Any], key: str, field: str) -> str | None:
    value = record.get(key)
    if value is not None and type(value) not in (str, int):
        raise Invalid("Must be a string.", field=f"{field}.{key}")
    return None if value in (None, "") else str(value)


def read_time(value: Any, field: str) -> datetime | None:
    if value is None or value == "":
        return None
    try:
        if type(value) in (int, float):
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        if moment := parse_datetime(value.strip()):
            return moment
    except (ValueError, OverflowError, OSError, AttributeError):
        pass
    raise Invalid(f"Write {value!r:.60} as ISO 8601, such as 2024-05-08T13:56:00Z.", field=field)
