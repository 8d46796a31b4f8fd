"""What can be forgotten: a memory, a part of one, or words of a message. Each has an id to confirm it by.

A part has no row of its own. Its id holds the row that it is in, its length and a keyed hash of its words, so that the
id names those words for as long as they stand there, and nothing once they have changed.
"""

from collections import defaultdict
from collections.abc import Collection as Ids
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple, cast
from uuid import UUID

from agents.base.digests import digests
from memory.models import Kind, Memory, Message, Source
from memory.store.owners import owner_ids
from memory.store.reads import Citation, ShownMemory, for_display, with_origin
from memory.text.parts import parts
from memory.text.sentences import Span

IN_MEMORY, IN_MESSAGE = "1", "2"
CUSTOM = "8"  # the version and variant of a UUID whose maker defines its layout


class Target(NamedTuple):
    row: Memory | Message
    span: Span | None = None  # None for a whole memory

    @property
    def row_text(self) -> str:
        return self.row.content if isinstance(self.row, Message) else self.row.text

    @property
    def text(self) -> str:
        """As it reads alone."""
        if self.span is None:
            return self.row_text
        return next((part.text for part in parts(self.row_text) if part.span == self.span), self.span.of(self.row_text))

    @property
    def id(self) -> UUID:
        if self.span is None:
            return self.row.uuid  # type: ignore[union-attr]
        kind = IN_MESSAGE if isinstance(self.row, Message) else IN_MEMORY
        words = self.span.of(self.row_text)
        digits = f"{kind}{self.row.pk:011x}{len(words):06x}{_hashes(self.row.pk, words)[0]}"
        return UUID(digits[:12] + CUSTOM + digits[12:15] + CUSTOM + digits[15:])


def _hashes(key: int, words: str) -> list[str]:
    return [digest[:12] for digest in digests("part", f"{key} {words}")]


def find_targets(collections: Ids[int], ids: Sequence[str | UUID]) -> list[Target]:
    """An id that is malformed, unknown or someone else's matches nothing."""
    uuids = []
    for value in ids:
        with suppress(ValueError):
            uuids.append(UUID(str(value)))
    memories = for_display(Memory.objects.filter(collection__in=collections))
    whole = [Target(memory) for memory in memories.filter(uuid__in=uuids).order_by("pk")]
    return whole + [part for uuid in uuids if uuid.hex[12] == CUSTOM for part in _find_part(collections, uuid)]


def _find_part(collections: Ids[int], uuid: UUID) -> Iterator[Target]:
    digits = uuid.hex[:12] + uuid.hex[13:16] + uuid.hex[17:]
    key, length = int(digits[1:12], 16), int(digits[12:18], 16)
    row: Memory | Message | None
    if digits[0] == IN_MESSAGE:
        row = Message.objects.filter(session__collection__in=collections, pk=key).first()
    else:
        row = for_display(Memory.objects.filter(collection__in=collections, pk=key)).first()
    text = Target(row).row_text if row else ""
    for start in sorted({0, *(part.span.start for part in parts(text))}):
        if row and digits[18:] in _hashes(key, text[start : start + length]):
            yield Target(row, Span(start, start + length))


def as_memories(targets: Sequence[Target], texts: Sequence[str]) -> list[ShownMemory]:
    """For people and programs to read. A part gets a stand-in, which has its id and its text."""
    messages = [target.row.pk for target in targets if isinstance(target.row, Message)]
    sources = list(Source.objects.filter(message__in=messages, memory__kind=Kind.EXCERPT))
    excerpts = for_display(Memory.objects.all()).in_bulk([source.memory_id for source in sources])
    cut: dict[int, list[tuple[Span, Memory]]] = defaultdict(list)
    for source in sources:
        cut[source.message_id].append((Span(source.start, source.end), excerpts[source.memory_id]))
    shown = []
    for target, text in zip(targets, texts, strict=True):
        row, span = target
        if span and isinstance(row, Message):
            whole, row = next((pair for pair in cut[row.pk] if pair[0].overlaps(span)), None) or _as_excerpt(row)
        else:
            whole = None
        memory = copy(cast(ShownMemory, row))
        if span != whole:
            memory.uuid, memory.external_id, memory.summary = target.id, None, ""
        memory.text = text
        shown.append(memory)
    return shown


def _as_excerpt(message: Message) -> tuple[None, Memory]:
    """For words that are in no index."""
    excerpt = Memory(kind=Kind.EXCERPT, speaker=message.name, occurred_at=message.at, valid_from=message.at)
    excerpt.created_at = excerpt.updated_at = message.created_at
    cited = Citation(session=message.session.external_id, message=message.external_id)
    return None, with_origin(excerpt, **owner_ids(message.session.collection), cited=[cited])
