"""The nightly job: merges duplicate entities and memories, and drops orphans."""

import re
from collections import Counter
from datetime import datetime

import numpy as np
from django.db.models import Count
from django.utils import timezone

from agents.providers.embeddings import DEFAULT_MODEL
from agents.scope import tenant_scope
from memory.consolidation import changes
from memory.consolidation.candidates import Candidate, Judge, Neighbour
from memory.consolidation.choice import built_in_judge
from memory.consolidation.neighbours import Breadth, find_neighbours
from memory.consolidation.safeguards import safeguarded
from memory.conversations.run_queue import log_run
from memory.models import (
    LEARNED_KINDS,
    Collection,
    Decision,
    Entity,
    EntityType,
    Memory,
    Source,
    Status,
    Trigger,
    Verdict,
)
from memory.store.graph import store as graph
from memory.store.graph.fragments import GraphFragment
from memory.store.graph.namesakes import may_be_one, roles_of
from memory.store.owners import locked_collection
from memory.store.vectors import Vectors
from memory.text.sentences import Span

CLOSEST = Breadth(by_meaning=2, by_topic=0, by_words=0)
SAME_NAME = 0.93  # cosine
MOST_ENTITIES = 3_000  # the most mentioned, since every pair is compared


def tidy(tenant_id: int, collection_id: int, *, since: datetime) -> Counter[str]:
    """Memories learned since then are compared with the rest."""
    done: Counter[str] = Counter()
    with tenant_scope(tenant_id):
        learned = Memory.objects.filter(collection=collection_id, kind__in=LEARNED_KINDS, status=Status.ACTIVE)
        # What a caller wrote directly was reconciled then, or was meant not to be.
        recent = list(
            learned.filter(created_at__gte=since, session__isnull=False).order_by("-pk").values_list("pk", flat=True)
        )
    for memory_id in recent:
        judge = _studied(tenant_id, memory_id)
        with locked_collection(tenant_id, collection_id, fixed_plans=True) as collection:
            if collection:
                done["merged memories"] += _merge_if_repeat(collection, memory_id, judge)
    with locked_collection(tenant_id, collection_id) as collection:
        if collection:
            entities = Entity.objects.filter(collection=collection)
            done["dropped entities"] = graph.prune(list(entities.values_list("pk", flat=True)))[Entity._meta.label]
            done["merged entities"] = _merge_entities(
                list(entities.annotate(uses=Count("mentions")).order_by("-uses", "pk")[:MOST_ENTITIES]),
                by_meaning=collection.embedder.startswith(f"{DEFAULT_MODEL}:"),
            )
    return done


def _with_neighbours(memory_id: int) -> tuple[Memory | None, list[Neighbour]]:
    memory = Memory.objects.defer(None).filter(pk=memory_id, status=Status.ACTIVE).first()
    if memory is None:
        return None, []
    vector = None if memory.embedding is None else np.asarray(memory.embedding, dtype=np.float32)
    return memory, find_neighbours(memory.collection, memory, vector, CLOSEST)


def _studied(tenant_id: int, memory_id: int) -> Judge:
    with tenant_scope(tenant_id, fixed_plans=True):
        memory, neighbours = _with_neighbours(memory_id)
    judge = built_in_judge()
    if memory:
        judge.compare(memory, [near.memory for near in neighbours])
    return judge


def _merge_if_repeat(collection: Collection, memory_id: int, judge: Judge) -> bool:
    memory, neighbours = _with_neighbours(memory_id)
    if memory is None:
        return False
    judgement = safeguarded(collection, memory, judge.judge(Candidate(memory), neighbours))
    if judgement.verdict != Verdict.REPEAT:
        return False
    kept = judgement.targets[0]
    undone = Decision.objects.filter(run__trigger=Trigger.NIGHTLY, undone_at__isnull=False)
    if undone.filter(memory__in=[memory, kept]).exists():
        return False
    said_in = [(source.message, Span(source.start, source.end)) for source in Source.objects.filter(memory=memory)]
    before = changes.rewrite(collection, kept, changes.reinforcement(kept, memory), Vectors(), GraphFragment())
    Memory.objects.filter(pk=memory.pk).update(status=Status.ARCHIVED, archived_at=timezone.now(), replaced_by=kept)
    Decision.objects.create(
        tenant_id=collection.tenant_id,
        run=log_run(collection, Trigger.NIGHTLY, "schedule"),
        verdict=Verdict.REPEAT,
        text=memory.text,
        importance=memory.importance,
        reason=judgement.reason,
        memory=kept,
        compared=[memory.pk],
        before=before | {"sources": changes.cite(kept, said_in), "merged": [memory.pk]},
    )
    return True


def _merge_entities(entities: list[Entity], *, by_meaning: bool) -> int:
    """Other embedders than the default give any two short names nearly the same vector."""
    vectors = {one.pk: np.asarray(one.embedding) for one in entities if by_meaning and one.embedding is not None}
    by_initial: dict[str, list[Entity]] = {}
    for entity in entities:
        by_initial.setdefault(entity.key[:2], []).append(entity)
    merged = 0
    for group in by_initial.values():
        for entity in sorted(group, key=lambda entity: len(entity.key)):
            twins = [other for other in group if other is not entity and _same_thing(entity, other, vectors)]
            # "Sam" beside both Sam Reed and Sam Ito is neither.
            if len(twins) == 1:
                graph.merge(entity, into=twins[0])
                group.remove(entity)
                merged += 1
    return merged


def _same_thing(short: Entity, other: Entity, vectors: dict[int, np.ndarray]) -> bool:
    types = {short.type, other.type} - {EntityType.CONCEPT}
    if len(types) > 1 or re.findall(r"\d+", short.key) != re.findall(r"\d+", other.key):
        return False
    if other.key.startswith(short.key + " ") and types & {EntityType.PERSON, EntityType.ORGANISATION}:
        return short.name[0].isupper() and "(" not in other.key and may_be_one(roles_of(short), roles_of(other))
    first, second = vectors.get(short.pk), vectors.get(other.pk)
    comparable = (
        first is not None and second is not None and EntityType.PERSON not in types and "(" not in other.key + short.key
    )
    return comparable and float(np.dot(first, second)) >= SAME_NAME  # type: ignore[arg-type]
