"""Takes sentences out of stored messages, and keeps the rest of each message recallable."""

from collections import Counter
from collections.abc import Iterable

from memory import excerpts, index
from memory.excerpts import BLANK
from memory.models import Collection, Decision, Kind, Memory, Message, Source, Usage
from memory.text.sentences import Span
from memory.vectors import Vectors


def blank(collection: Collection, message: Message, spans: Iterable[Span]) -> Counter[str]:
    """Replace the spans. Excerpts that held one are cut again, and await their vectors."""
    merged = _merge(spans)
    sources = list(Source.objects.filter(message=message).select_related("memory").defer("memory__embedding"))
    touched = [source for source in sources if any(Span(source.start, source.end).overlaps(s) for s in merged)]
    for span in reversed(merged):
        message.content = message.content[: span.start] + BLANK + message.content[span.end :]
    message.save(update_fields=["content"])
    for source in sources:
        source.start, source.end = _moved(source.start, merged, 0), _moved(source.end, merged, len(BLANK))
    Source.objects.bulk_update(sources, ["start", "end"])

    removed = _blank_decisions(message, merged)
    stale = [source for source in touched if source.memory.kind == Kind.EXCERPT]
    recut, usages = [], []
    for source in stale:
        for excerpt in excerpts.cut(message, Span(source.start, source.end)):
            excerpt.memory.labels, excerpt.memory.expires_at = source.memory.labels, source.memory.expires_at
            excerpt.memory.outdated = source.memory.outdated
            excerpt.memory.replaced_by_id = source.memory.replaced_by_id
            excerpt.memory.valid_until = source.memory.valid_until
            recut.append(excerpt)
            # So that forgetting the rest of it still reaches the replies that were given it.
            given = Usage.objects.filter(memory=source.memory_id).values("tenant_id", "reply_id", "score", "reasons")
            usages += [Usage(memory=excerpt.memory, **values) for values in given]
    removed += index.remove(collection, Memory.objects.filter(pk__in=[source.memory_id for source in stale]))
    excerpts.store(collection, recut, Vectors())
    Usage.objects.bulk_create(usages)
    return removed


def _blank_decisions(message: Message, blanked: list[Span]) -> Counter[str]:
    decisions = list(Decision.objects.filter(message=message))
    quoting = [old.pk for old in decisions if any(Span(old.start, old.end).overlaps(span) for span in blanked)]
    for decision in decisions:
        decision.start, decision.end = _moved(decision.start, blanked, 0), _moved(decision.end, blanked, len(BLANK))
    Decision.objects.bulk_update(decisions, ["start", "end"])
    return Counter(Decision.objects.filter(pk__in=quoting).delete()[1])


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
