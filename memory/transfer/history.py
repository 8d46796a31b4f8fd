"""Conversations that are already in memory as {"messages": [{session, role, content, id?, name?, at?}]}."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.conf import settings

from agents.access.actor import Actor
from agents.errors import Invalid, NotFound
from memory.consolidation.runs import consolidate_session
from memory.conversations.drafts import NewMessage
from memory.conversations.sessions import record_messages
from memory.transfer.formats.objects import read_entries
from memory.transfer.json_stream import Entry
from memory.transfer.reading import checked
from memory.transfer.records import Reading, Spoken
from memory.transfer.times import UNREADABLE, Clock

BATCH = 100

History = dict[str, list[NewMessage]]


def read_history(document: Any) -> History:
    """Checks every message first, so that a bad file stores nothing."""
    records = lower_keys(document).get("messages") if isinstance(document, dict) else document
    if not isinstance(records, list) or not records:
        raise Invalid('Expected {"messages": [{"session": …, "role": …, "content": …}, …]} with at least one message.')
    history: History = defaultdict(list)
    reading = Reading()
    entries = (Entry("messages", place, record, {}) for place, record in enumerate(records))
    for record in checked(read_entries(entries, "", reading), strict=True):
        if isinstance(record, Spoken):
            history[record.session].append(record.message)
    if reading.clock.ambiguous:
        raise Invalid(f"The date {reading.clock.ambiguous} is ambiguous. {UNREADABLE}")
    return dict(history)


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


def read_time(value: Any, field: str) -> datetime | None:
    clock = Clock()
    moment = clock.read(value, name=field)
    if clock.ambiguous:
        raise Invalid(UNREADABLE, field=field)
    return moment
