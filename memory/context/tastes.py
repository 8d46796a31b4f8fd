"""Finds the tastes that bear on a request with which they share no word: "I can't stand crowds"."""

from django.db.models import Case, F, FloatField, Q, Value, When
from pgvector.django import MaxInnerProduct, VectorField

from agents.base.compiled import CompiledQuery, Slot
from agents.providers.embeddings import literal
from memory.consolidation.neighbours import topic_of
from memory.models import Kind, Memory, Sort
from memory.recall import Hit
from memory.recall.reach import Reach
from memory.recall.results import load_memories
from memory.recall.search import QueryVector
from memory.store.filters import Filters, compiled_once

MOST = 20
HEAD_START = 0.15  # of a taste, over any other standing fact; these three are cosines
FOR_SUGGESTIONS, FOR_OTHER_REQUESTS = 0.1, 0.3
TASTES = [topic_of(name) for name in ("preferences", "activities", "health")]


def tastes_for(reach: Reach, vector: QueryVector, filters: Filters, *, wants_suggestions: bool) -> list[Hit]:
    """The nearest first. The caller is in the tenant's scope."""
    rows = _nearest(filters).run(
        **filters.slots,
        comparable=[part.id for part in reach.parts if part.is_own and part.embedder == vector.model],
        model=vector.model,
        vector=literal(vector.values),
        slope=vector.scale.slope,
    )
    least = (FOR_SUGGESTIONS if wants_suggestions else FOR_OTHER_REQUESTS) - vector.scale.offset
    near = [key for key, nearness in rows if nearness is not None and nearness >= least]
    memories = load_memories(reach, near)
    return [Hit(memories[key], 0, reasons=("profile",)) for key in near if key in memories]


@compiled_once
def _nearest(condition: Q) -> CompiledQuery:
    facts = Memory.objects.filter(condition, collection__in=Slot("comparable", list[int]), topic__isnull=False)
    facts = facts.filter(kind=Kind.SEMANTIC, sort__in=[Sort.FACT, ""], doubted_by=None, by_agent=False)
    # Asked for each row, since `reembed` may have changed the vectors' size a moment ago.
    distance = MaxInnerProduct("embedding", Slot("vector", VectorField))
    cosine = Case(When(collection__embedder=Slot("model", str), then=distance * -1))
    head_start = Case(When(topic__in=TASTES, then=Value(HEAD_START)), default=Value(0.0), output_field=FloatField())
    near = facts.annotate(nearness=cosine * Slot("slope", float) + head_start)
    return CompiledQuery.of(near.order_by(F("nearness").desc(nulls_last=True)).values_list("pk", "nearness")[:MOST])
