"""Brings back the standing facts that an earlier release's decay archived, in a database or in an export.

A migration calls this with its own models, so it takes them from the queryset and uses only released columns.
"""

from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from pgvector.django import MaxInnerProduct

from memory.consolidation.candidates import Neighbour
from memory.consolidation.rules.judge import judge
from memory.decay.passing import FULL, is_passing
from memory.models import LEARNED_KINDS, Kind, Status, Trigger, Verdict

COMPARED = 8
UNDONE_BY = "upgrade"


def bring_back(memories: QuerySet) -> list[int]:
    """Returns the ids of those that left the archive. One that has been contradicted meanwhile becomes history."""
    stored, brought = memories.model._default_manager, []
    taken = _archived_by_decay(memories).exclude(is_passing(memories.model))
    for key in list(taken.order_by("-pk").values_list("pk", flat=True)):
        memory = stored.defer(None).get(pk=key)
        if _has_active_twin(memory):
            continue
        restored = stored.filter(pk=key)
        restored.update(
            status=Status.ACTIVE, archived_at=None, importance=FULL, full_importance=None, renewed_at=timezone.now()
        )
        if successor := _successor(memory):
            _close(memory, successor)
        brought.append(key)
    archivings = _model(memories.model, "Decision").filter(memory__in=brought, run__trigger=Trigger.DECAY)
    archivings.filter(undone_at=None).update(undone_at=timezone.now(), undone_by=UNDONE_BY)
    return brought


def _model(like: Any, name: str) -> Any:
    return like._meta.apps.get_model("memory", name)._default_manager


def _archived_by_decay(memories: QuerySet) -> QuerySet:
    """An undo ends a memory's validity, a merge names its replacement, and a model's delete renews it."""
    moves = _model(memories.model, "Decision").filter(memory=OuterRef("pk"), before__fields__has_key="status")
    latest = moves.order_by("-pk")[:1]
    archived = memories.filter(status=Status.ARCHIVED, kind__in=LEARNED_KINDS, valid_until=None, replaced_by=None)
    archived = archived.alias(
        mover=Subquery(latest.values("run__trigger")), undone=Subquery(latest.values("undone_at"))
    )
    logged = Q(mover=Trigger.DECAY, undone__isnull=True)
    untouched = Q(renewed_at=None) | Q(renewed_at__lt=F("archived_at"))
    return archived.filter(logged | (Q(mover__isnull=True, full_importance__isnull=False) & untouched))


def _has_active_twin(memory: Any) -> bool:
    """The user has said it again, and only one memory without an id may have a wording."""
    unnamed = _model(memory, "Memory").filter(collection=memory.collection_id, status=Status.ACTIVE, external_id=None)
    twins = unnamed.filter(kind__in=LEARNED_KINDS, fingerprint=memory.fingerprint)
    return memory.external_id is None and twins.exists()


def _successor(memory: Any) -> Any:
    """The first fact that would have replaced it, had it not been in the archive."""
    # `decay --now` can date an archiving ahead.
    hidden_since = memory.archived_at if memory.archived_at <= timezone.now() else memory.created_at
    later = _model(memory, "Memory").filter(
        collection=memory.collection_id,
        kind__in=LEARNED_KINDS,
        status__in=[Status.ACTIVE, Status.SUPERSEDED],
        labels=memory.labels,
        expires_at=None,
        created_at__gt=hidden_since,
        stated_at__gt=memory.stated_at,
    )
    if memory.embedding is not None:
        later = later.annotate(distance=MaxInnerProduct("embedding", memory.embedding)).order_by("distance")
    near = {*later[:COMPARED], *later.filter(slot=memory.slot)[:COMPARED]}
    for fact in sorted(near, key=lambda fact: fact.stated_at):
        similarity = -(getattr(fact, "distance", None) or 0)
        if judge(fact, [Neighbour(memory, similarity)], {}).verdict == Verdict.SUPERSEDE:
            return fact
    return None


def _close(memory: Any, successor: Any) -> None:
    stored = _model(memory, "Memory")
    ended = {"replaced_by": successor, "valid_until": max(successor.valid_from, memory.valid_from)}
    stored.filter(pk=memory.pk).update(status=Status.SUPERSEDED, **ended)
    for source in _model(memory, "Source").filter(memory=memory):
        overlaps = Q(sources__message=source.message_id, sources__start__lt=source.end, sources__end__gt=source.start)
        stored.filter(overlaps, kind=Kind.EXCERPT).update(outdated=True, **ended)
