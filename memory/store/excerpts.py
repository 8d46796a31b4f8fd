"""Verbatim pieces of messages, which make them recallable before anything has been learned from them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, QuerySet

from agents.base.rows import insert
from memory.models import Collection, Kind, Memory, Message, Role, Source, Status
from memory.store import index
from memory.store.outside import from_outside, may_have_seen_more
from memory.store.vectors import Vectors
from memory.text.blocks import OUR_BLOCKS
from memory.text.echoes import BLANK
from memory.text.secrets import hide_doubtful
from memory.text.sentences import Span, pieces
from memory.text.traits import Trait

EXCERPT_IMPORTANCE = 0.4


@dataclass
class Excerpt:
    memory: Memory
    message: Message
    span: Span


def cut(message: Message, part: Span | None = None, *, mask: bool = True) -> list[Excerpt]:
    """Split a message into unsaved excerpts.

    With `mask`, a value that may be a secret is covered. The words around it stay, so that it can be forgotten.
    """
    if not message.recallable:
        return []
    excerpts = []
    content = hide_doubtful(message.content) if mask else message.content
    part = part or Span(0, len(message.content))
    for piece in pieces(part.of(message.content)):
        span = Span(part.start + piece.start, part.start + piece.end)
        text = span.of(content)
        if BLANK not in text or any(char.isalnum() for char in text.replace(BLANK, "")):
            memory = Memory(
                kind=Kind.EXCERPT,
                text=text,
                speaker=message.name,
                importance=EXCERPT_IMPORTANCE,
                occurred_at=message.at,
                stated_at=message.at,
                valid_from=message.at,
                **(message.stamp or {}),
            )
            excerpts.append(Excerpt(index.describe(memory, by_assistant=message.role != Role.USER), message, span))
    return excerpts


def store(collection: Collection, excerpts: Sequence[Excerpt], vectors: Vectors) -> None:
    """Save and index excerpts, except those whose messages were not saved or have been taken off the record."""
    excerpts = [excerpt for excerpt in excerpts if excerpt.message.pk and excerpt.message.recallable]
    excerpts = _fit_to_share(collection, excerpts) if collection.space_id else excerpts
    memories = [excerpt.memory for excerpt in excerpts]
    for excerpt in excerpts:
        excerpt.memory.session_id, excerpt.memory.position = (
            excerpt.message.session_id,
            excerpt.message.position,
        )
    vectors.attach(collection, memories)
    index.add(collection, memories)
    insert([citation(excerpt.memory, excerpt.message, excerpt.span) for excerpt in excerpts])


def _fit_to_share(collection: Collection, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """In a space, every member recalls them. The transcript, which only its user reads, keeps the rest."""
    replies = [excerpt for excerpt in excerpts if may_have_seen_more(excerpt.message)]
    private = from_outside(collection, [one.memory.text for one in replies], [one.message for one in replies])
    return [
        excerpt
        for excerpt in excerpts
        if not (may_have_seen_more(excerpt.message) and excerpt.memory.text in private)
        and not any(
            excerpt.span.overlaps(Span(*block.span())) for block in OUR_BLOCKS.finditer(excerpt.message.content)
        )
    ]


def citation(memory: Memory, message: Message, span: Span) -> Source:
    return Source(tenant_id=memory.tenant_id, memory=memory, message=message, start=span.start, end=span.end)


def sharing_words_with(memories: Iterable[Memory] | QuerySet[Memory]) -> QuerySet[Memory]:
    """Every memory that was taken from the same characters of a message as one of these."""
    # Compared here: as nested subqueries, with statistics from when the tables were empty, it took minutes.
    spans = defaultdict(list)
    for source in Source.objects.filter(memory__in=memories):
        spans[source.message_id].append(Span(source.start, source.end))
    return Memory.objects.filter(pk__in=_citing(spans, Source.objects.all()))


def covering(spans: Mapping[int, Sequence[Span]]) -> set[int]:
    """The excerpts that hold any of these characters, which are given by message."""
    return _citing(spans, Source.objects.filter(memory__kind=Kind.EXCERPT))


def _citing(spans: Mapping[int, Sequence[Span]], sources: QuerySet[Source]) -> set[int]:
    return {
        source.memory_id
        for source in sources.filter(message__in=list(spans))
        if any(map(Span(source.start, source.end).overlaps, spans[source.message_id]))
    }


def mark_borrowed(said: Sequence[tuple[Message, Span]]) -> None:
    """These words are someone else's, so an allergy or an order in them is not the user's.

    An excerpt that is mostly such words is kept out of prompts, unless it is code.
    """
    spans = defaultdict(list)
    for message, span in said:
        spans[message.pk].append(span)
    if not spans:
        return
    touched = Memory.objects.filter(pk__in=covering(spans))
    touched.update(traits=F("traits").bitand(~int(Trait.VITAL | Trait.INSTRUCTION)))
    mostly = [
        source.memory_id
        for source in Source.objects.filter(memory__in=touched, message__in=list(spans))
        if 2 * sum(max(min(end, source.end) - max(start, source.start), 0) for start, end in spans[source.message_id])
        > source.end - source.start
    ]
    Memory.objects.filter(pk__in=mostly).update(traits=F("traits").bitor(int(Trait.BORROWED)))


def mark_outdated(fact: Memory, *, replaced_by: Memory | None, until: datetime) -> None:
    """Flag the excerpts that said a fact which has ended."""
    said = sharing_words_with([fact]).filter(kind=Kind.EXCERPT)
    said.update(outdated=True, replaced_by=replaced_by, valid_until=until)


def mark_current(fact: Memory) -> None:
    """Clear `outdated` on this fact's excerpts, unless they also support another ended fact."""
    said = sharing_words_with([fact]).filter(kind=Kind.EXCERPT)
    stale = sharing_words_with(said).exclude(kind=Kind.EXCERPT).exclude(status=Status.ACTIVE).exclude(pk=fact.pk)
    said.exclude(pk__in=sharing_words_with(stale)).update(outdated=False, replaced_by=None, valid_until=None)
