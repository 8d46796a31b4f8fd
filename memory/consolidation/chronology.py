"""Orders statements by when they were said, and files one that arrives late in its place in history."""

from datetime import timedelta

from memory.consolidation.changes import close, versions_replaced_by
from memory.models import Collection, Decision, Memory, Source, Status, Verdict
from memory.store import index

LONG_AGO = timedelta(days=550)
COPIED = """kind sort topic category tags labels metadata importance confidence explicit by_agent speaker
    session_id position occurred_at stated_at valid_from expires_at""".split()


def is_older(memory: Memory, than: Memory) -> bool:
    """By when each was said, whatever the order of arrival. "I moved there in 2015" is old news even today."""
    return memory.stated_at < than.stated_at or memory.occurred_at < than.valid_from - LONG_AGO


def in_order(new: Memory, known: Memory) -> tuple[Memory, Memory]:
    """The earlier and the later."""
    return (new, known) if is_older(new, known) else (known, new)


def with_other_words(memory: Memory, text: str) -> Memory:
    """An unsaved memory with the same dates and settings."""
    return index.describe(Memory(text=text, **{name: getattr(memory, name) for name in COPIED}))


def file_as_history(memory: Memory, ended_by: Memory) -> None:
    """Put an older statement in its place among the earlier versions of a later one."""
    was_repeated = Decision.objects.filter(memory=ended_by, verdict=Verdict.REPEAT, undone_at=None)
    if ended_by.valid_from < memory.valid_from < ended_by.stated_at and was_repeated.exists():
        _split_period(ended_by.collection, ended_by, memory)
    later = ended_by
    while earlier := versions_replaced_by(later).order_by("-valid_from").first():
        if earlier.valid_from <= memory.valid_from:
            close(earlier, memory)
            break
        later = earlier
    close(memory, later)


def _split_period(collection: Collection, repeated: Memory, between: Memory) -> None:
    """It was told before and after another value, so it was true twice. The first time becomes a memory of its own."""
    first = with_other_words(repeated, repeated.text)
    first.status, first.stated_at, first.replaced_by = Status.SUPERSEDED, repeated.valid_from, repeated
    first.embedding = Memory.objects.values_list("embedding", flat=True).get(pk=repeated.pk)
    index.add(collection, [first])
    versions_replaced_by(repeated).exclude(pk=first.pk).update(replaced_by=first)
    tellings = Source.objects.filter(memory=repeated)
    tellings.filter(message__at__lt=between.stated_at).update(memory=first)
    since = tellings.order_by("message__at").values_list("message__at", "message__session", "message__position").first()
    repeated.valid_from, repeated.session_id, repeated.position = since or (repeated.stated_at, None, None)
    repeated.save(update_fields=["valid_from", "session", "position"])
