"""Takes words out of stored messages, and keeps the rest of each message recallable."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from django.db import connection

from memory.models import Collection, Decision, Kind, Memory, Message, Source, Usage
from memory.store import excerpts, index
from memory.store.vectors import Vectors
from memory.text.echoes import BLANK
from memory.text.sentences import Span
from memory.text.traits import Trait

Citing = TypeVar("Citing", Source, Decision)
# The ORM's bulk update takes longer to build than this takes to run.
SET_CONTENTS = """
    UPDATE memory_message SET content = new.content FROM unnest(%s::bigint[], %s::text[]) AS new (id, content)
    WHERE memory_message.id = new.id
"""


def blank(collection: Collection, words: Mapping[Message, Iterable[Span]]) -> Counter[str]:
    """Replace these spans of each message. Excerpts that held one are cut again, and await their vectors."""
    messages = {message.pk: message for message in words}
    blanked = {message.pk: _merge(spans) for message, spans in words.items()}
    for key, message in messages.items():
        for span in reversed(blanked[key]):
            message.content = message.content[: span.start] + BLANK + message.content[span.end :]
    with connection.cursor() as cursor:
        cursor.execute(SET_CONTENTS, [list(messages), [message.content for message in messages.values()]])

    quoting, moved = _follow(
        list(Decision.objects.filter(message__in=messages).only("message", "start", "end")), blanked
    )
    Decision.objects.bulk_update(set(moved) - set(quoting), ["start", "end"])
    removed = Counter(Decision.objects.filter(pk__in=[decision.pk for decision in quoting]).delete()[1])

    touched, moved_sources = _follow(list(Source.objects.filter(message__in=messages).order_by("pk")), blanked)
    old = Memory.objects.filter(kind=Kind.EXCERPT).in_bulk([source.memory_id for source in touched])
    Source.objects.bulk_update([source for source in moved_sources if source.memory_id not in old], ["start", "end"])
    stale = [
        (old[source.memory_id], messages[source.message_id], source) for source in touched if source.memory_id in old
    ]
    return removed + _cut_again(collection, stale)


def _follow(rows: Sequence[Citing], blanked: Mapping[int, list[Span]]) -> tuple[list[Citing], list[Citing]]:
    """Moves each row's offsets with the text. Returns those that cited blanked words, and those that moved."""
    touched, moved = [], []
    for row in rows:
        before, spans = Span(row.start, row.end), blanked[row.message_id or 0]
        if any(map(before.overlaps, spans)):
            touched.append(row)
        row.start, row.end = _moved(row.start, spans, 0), _moved(row.end, spans, len(BLANK))
        if before != (row.start, row.end):
            moved.append(row)
    return touched, moved


def _cut_again(collection: Collection, stale: list[tuple[Memory, Message, Source]]) -> Counter[str]:
    ids = [old.pk for old, _, _ in stale]
    given = defaultdict(list)
    for usage in Usage.objects.filter(memory__in=ids).values("memory", "tenant_id", "reply_id", "score", "reasons"):
        given[usage.pop("memory")].append(usage)  # type: ignore[misc]
    recut, usages = [], []
    for old, message, source in stale:
        for excerpt in excerpts.cut(message, Span(source.start, source.end)):
            for name in ("labels", "expires_at", "outdated", "replaced_by_id", "valid_until"):
                setattr(excerpt.memory, name, getattr(old, name))
            excerpt.memory.traits |= old.traits & Trait.BORROWED
            recut.append(excerpt)
            # So that forgetting the rest of it still reaches the replies that were given it.
            usages += [Usage(memory=excerpt.memory, **values) for values in given[old.pk]]
    removed = index.remove(collection, Memory.objects.filter(pk__in=ids))
    excerpts.store(collection, recut, Vectors())
    Usage.objects.bulk_create(usage for usage in usages if usage.memory.pk)
    return removed


def _merge(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start <= merged[-1].end + 1:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _moved(offset: int, blanked: list[Span], inside: int) -> int:
    """Where a character is after blanking. One that was blanked lands `inside` characters into the marker."""
    shift = 0
    for span in blanked:
        if offset <= span.start:
            break
        if offset < span.end:
            return span.start + shift + inside
        shift += len(BLANK) - (span.end - span.start)
    return offset + shift
