"""Puts memories into a collection and takes them out, keeping its keyword index and totals true.

Callers hold the collection's lock.
"""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import UTC

from django.db.models import Count, QuerySet, Sum

from agents.base.prepared import run_prepared
from agents.base.rows import insert
from agents.models import WebhookEvent
from agents.webhooks.events import emit, withdraw
from memory.models import Collection, Kind, Memory, Posting, Sort
from memory.reader.labels import CATEGORIES
from memory.signals import announce_write
from memory.text.sentences import PIECE_SIZE, gist
from memory.text.terms import fingerprint, terms
from memory.text.traits import Trait, is_of_a_group, traits_of
from memory.text.wording import Wording

MOST_SPEAKERS = 500
HEALTH = CATEGORIES.index("health") + 1
INSERT_POSTINGS = """
    INSERT INTO memory_posting (tenant_id, collection_id, memory_id, term, count)
    SELECT %s, %s, * FROM unnest(%s::bigint[], %s::text[], %s::smallint[])
"""
ADJUST = """
    UPDATE memory_collection
    SET size = size + %s, total_length = total_length + %s, speakers = %s::text[], embedder = %s WHERE id = %s
"""


def describe(memory: Memory, *, by_assistant: bool = False) -> Memory:
    """Fill in what follows from the text. Call it again whenever the text changes."""
    memory.traits = traits_of(memory.text, by_assistant=by_assistant)
    if memory.topic == HEALTH and not (is_of_a_group(memory.text) or Wording(memory.text).others):
        memory.traits |= Trait.OF_ONESELF
    if memory.by_agent:  # never a standing instruction, nor anything about the user
        memory.traits &= Trait.DATED
    if not memory.summary and len(memory.text) > PIECE_SIZE:
        memory.summary = gist(memory.text)
    # "I ran 5 km today" is another event each day it is said.
    is_dated_excerpt = memory.kind == Kind.EXCERPT and memory.traits & Trait.DATED
    is_event = memory.kind == Kind.EPISODIC or is_dated_excerpt
    day = memory.occurred_at.astimezone(UTC).date().isoformat() if is_event else ""
    if memory.sort == Sort.AMOUNT:  # and "coffee $4" another each hour
        day = f"{memory.occurred_at.astimezone(UTC):%Y-%m-%d %H}"
    details = json.dumps(memory.metadata, sort_keys=True) if memory.kind == Kind.EPISODIC else ""
    memory.fingerprint = fingerprint(memory.text, memory.speaker, day + details + "\n".join(memory.labels))
    return memory


def add(collection: Collection, memories: Sequence[Memory]) -> None:
    """Save new memories with their keyword postings."""
    counts = [_count_terms(memory) for memory in memories]
    for memory in memories:
        memory.tenant_id, memory.collection = collection.tenant_id, collection
        memory.prompt_notes()
    insert(memories)
    _insert_postings(collection, memories, counts)
    speakers = dict.fromkeys([*collection.speakers, *(memory.speaker for memory in memories if memory.speaker)])
    collection.speakers = list(speakers)[:MOST_SPEAKERS]
    _adjust(collection, size=len(memories), length=sum(memory.length for memory in memories))
    announce_write(Memory, "added", collection.tenant_id, memories)
    if learned := [{"memory": memory.uuid} for memory in memories if memory.kind != Kind.EXCERPT]:
        emit(WebhookEvent.MEMORY_ADDED, collection, learned)


def update(collection: Collection, memory: Memory) -> None:
    """Save a memory whose words may have changed."""
    old_length = memory.length
    counts = _count_terms(memory)
    memory.prompt_notes()
    memory.save()
    Posting.objects.filter(memory=memory).delete()
    _insert_postings(collection, [memory], [counts])
    _adjust(collection, size=0, length=memory.length - old_length)
    announce_write(Memory, "changed", collection.tenant_id, [memory])
    emit(WebhookEvent.MEMORY_UPDATED, collection, [{"memory": memory.uuid}])


def remove(collection: Collection, memories: QuerySet[Memory]) -> Counter[str]:
    """Delete memories with their postings. Returns how many rows went, by model."""
    doomed = Memory.objects.filter(collection=collection, pk__in=list(memories.values_list("pk", flat=True)))
    totals = doomed.aggregate(size=Count("pk"), length=Sum("length", default=0))
    speakers = set(doomed.values_list("speaker", flat=True).distinct())
    announce_write(Memory, "removed", collection.tenant_id, doomed.only("pk"))
    if learned := list(doomed.exclude(kind=Kind.EXCERPT).values_list("uuid", flat=True)):
        withdraw(collection.tenant_id, learned)
        emit(WebhookEvent.MEMORY_FORGOTTEN, collection, ({"memory": key} for key in learned))
    _, removed = doomed.only("pk").delete()
    left = Memory.objects.filter(collection=collection)
    collection.speakers = [
        name for name in collection.speakers if name not in speakers or left.filter(speaker=name).exists()
    ]
    _adjust(collection, size=-totals["size"], length=-totals["length"])
    return Counter(removed)


def _count_terms(memory: Memory) -> Counter[str]:
    counts = Counter(terms(memory.text))
    memory.length = counts.total()
    return counts


def _insert_postings(collection: Collection, memories: Sequence[Memory], counts: Sequence[Counter[str]]) -> None:
    rows = [
        (memory.pk, term, min(count, 1000))
        for memory, counted in zip(memories, counts, strict=True)
        for term, count in counted.items()
    ]
    if rows:
        run_prepared(INSERT_POSTINGS, [collection.tenant_id, collection.pk, *map(list, zip(*rows, strict=True))])


def _adjust(collection: Collection, *, size: int, length: int) -> None:
    run_prepared(ADJUST, [size, length, collection.speakers, collection.embedder, collection.pk])
