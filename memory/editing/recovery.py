"""Brings back the standing facts that an earlier release's decay archived, in a database or in an export."""

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from pgvector.django import MaxInnerProduct

from agents.scope import tenant_scope
from memory.consolidation import changes
from memory.consolidation.candidates import Candidate, Judge, Neighbour
from memory.consolidation.choice import built_in_judge
from memory.consolidation.safeguards import same_wording
from memory.models import LEARNED_KINDS, Decision, Memory, Status, Trigger, Verdict
from memory.signals import announce_write
from memory.store.passing import FULL, is_passing

COMPARED = 8
UNDONE_BY = "upgrade"


def study_archive(tenant_id: int, memories: QuerySet[Memory]) -> Judge:
    """The slow part of `bring_back`, for before the lock is taken."""
    with tenant_scope(tenant_id):
        near = {memory: _said_since(memory) for memory in _to_bring_back(memories).defer(None)}
    judge = built_in_judge()
    for memory, facts in near.items():
        judge.compare(memory, facts)
    return judge


def bring_back(memories: QuerySet[Memory], judge: Judge) -> list[int]:
    """Returns the ids of those that left the archive. The caller holds their user's lock.

    One that has been contradicted meanwhile becomes history, and one that has been told again stays where it is.
    """
    brought = []
    for key in list(_to_bring_back(memories).values_list("pk", flat=True)):
        memory = Memory.objects.defer(None).get(pk=key)
        if same_wording(memory.collection, memory):
            continue
        Memory.objects.filter(pk=key).update(
            status=Status.ACTIVE, archived_at=None, importance=FULL, full_importance=None, renewed_at=timezone.now()
        )
        announce_write(Memory, "changed", memory.tenant_id, [memory])
        judgement = judge.judge(Candidate(memory), [Neighbour(fact, 0) for fact in _said_since(memory)])
        if judgement.verdict == Verdict.SUPERSEDE:
            changes.close(memory, min(judgement.targets, key=lambda fact: fact.stated_at))
        brought.append(key)
    archivings = Decision.objects.filter(memory__in=brought, run__trigger=Trigger.DECAY, undone_at=None)
    archivings.update(undone_at=timezone.now(), undone_by=UNDONE_BY)
    return brought


def _to_bring_back(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    return _archived_by_decay(memories).exclude(is_passing()).order_by("-pk")


def _archived_by_decay(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Leaves out what others archived: an undo ends validity, a merge names a replacement, a model's delete renews."""
    latest = Decision.objects.filter(memory=OuterRef("pk"), before__fields__has_key="status").order_by("-pk")[:1]
    archived = memories.filter(status=Status.ARCHIVED, kind__in=LEARNED_KINDS, valid_until=None, replaced_by=None)
    archived = archived.alias(
        mover=Subquery(latest.values("run__trigger")), undone=Subquery(latest.values("undone_at"))
    )
    logged = Q(mover=Trigger.DECAY, undone__isnull=True)
    untouched = Q(renewed_at=None) | Q(renewed_at__lt=F("archived_at"))
    return archived.filter(logged | (Q(mover__isnull=True, full_importance__isnull=False) & untouched))


def _said_since(memory: Memory) -> list[Memory]:
    """The nearest facts that could have replaced it, had it not been in the archive."""
    # `decay --now` can date an archiving ahead.
    archived_at = memory.archived_at
    hidden_since = archived_at if archived_at and archived_at <= timezone.now() else memory.created_at
    later = Memory.objects.filter(
        collection=memory.collection_id,
        kind__in=LEARNED_KINDS,
        status__in=[Status.ACTIVE, Status.SUPERSEDED],
        labels=memory.labels,
        speaker__in=[memory.speaker, ""],
        expires_at=None,
        created_at__gt=hidden_since,
        stated_at__gt=memory.stated_at,
    )
    if memory.embedding is not None:
        later = later.annotate(distance=MaxInnerProduct("embedding", memory.embedding)).order_by("distance")
    return list({*later[:COMPARED], *later.filter(topic=memory.topic)[:COMPARED]})
