"""Finds the tastes that bear on a request with which they share no word: "I can't stand crowds"."""

from django.db.models import Case, F, FloatField, Value, When
from pgvector.django import MaxInnerProduct

from memory.consolidation.neighbours import topic_of
from memory.models import Kind, Memory, Sort
from memory.recall import Hit
from memory.recall.reach import Reach
from memory.recall.search import QueryVector
from memory.store.filters import Filters
from memory.store.reads import for_display

MOST = 20
HEAD_START = 0.15  # of a taste, over any other standing fact; these three are cosines
FOR_SUGGESTIONS, FOR_OTHER_REQUESTS = 0.1, 0.3
TASTES = [topic_of(name) for name in ("preferences", "activities", "health")]


def tastes_for(reach: Reach, vector: QueryVector, filters: Filters, *, wants_suggestions: bool) -> list[Hit]:
    """The nearest first. The caller is in the tenant's scope."""
    comparable = [part.id for part in reach.parts if part.is_own and part.embedder == vector.model]
    facts = Memory.objects.filter(
        filters.condition(), collection__in=comparable, topic__isnull=False, doubted_by=None, by_agent=False
    ).filter(kind=Kind.SEMANTIC, sort__in=[Sort.FACT, ""])
    # Asked for each row, since `reembed` may have changed the vectors' size a moment ago.
    cosine = Case(
        When(collection__embedder=vector.model, then=MaxInnerProduct("embedding", vector.values.tolist()) * -1)
    )
    head_start = Case(When(topic__in=TASTES, then=Value(HEAD_START)), default=Value(0.0), output_field=FloatField())
    near = facts.alias(nearness=vector.scale.usual(cosine) + head_start)
    near = near.filter(nearness__gte=FOR_SUGGESTIONS if wants_suggestions else FOR_OTHER_REQUESTS)
    return [Hit(memory, 0, reasons=("profile",)) for memory in for_display(near).order_by(F("nearness").desc())[:MOST]]
