"""Creates runs. A run claims its messages when it is created, so each message belongs to exactly one."""

from datetime import timedelta

from django.db.models import DurationField, ExpressionWrapper, F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from agents.jobs.queue import Job, is_bulk
from agents.models import Consolidation
from agents.scope import tenant_scope
from memory.buffers.window import Limits, latest
from memory.models import Collection, ConsolidationRun, Memory, Message, Role, RunStatus, Session, Trigger
from memory.store.owners import locked_collection

CONSOLIDATE = Job()


def wake_worker(run: ConsolidationRun) -> None:
    CONSOLIDATE.enqueue(run.tenant_id, run.pk, bulk=run.bulk)


def log_run(collection: Collection, trigger: Trigger, actor: str, **fields: object) -> ConsolidationRun:
    """Record something that is done on the spot, as a run that has already succeeded."""
    return ConsolidationRun.objects.create(
        tenant_id=collection.tenant_id,
        collection=collection,
        trigger=trigger,
        actor=actor,
        status=RunStatus.SUCCEEDED,
        finished_at=timezone.now(),
        **fields,
    )


def queue_session(collection: Collection, session: Session, trigger: Trigger, actor: str) -> ConsolidationRun:
    """Queue a run that learns from a session's new messages. The caller holds the lock.

    With nothing new, or for an agent that does not consolidate, the run is empty and has already succeeded.
    """
    session.refresh_from_db()
    start, end = max(session.claimed_count, session.forgotten_count), session.message_count
    if start == end or not collection.agent or collection.agent.consolidation == Consolidation.OFF:
        return log_run(collection, trigger, actor, session=session, start=end, reached=end, end=end)
    session.claimed_count = end
    session.save(update_fields=["claimed_count"])
    run = ConsolidationRun.objects.create(
        tenant_id=collection.tenant_id,
        collection=collection,
        session=session,
        trigger=trigger,
        actor=actor,
        start=start,
        reached=start,
        end=end,
        bulk=is_bulk.get(),
    )
    wake_worker(run)
    return run


def queue_review(collection: Collection, memory: Memory, actor: str) -> None:
    """Queue a model's second look at a memory that was written directly."""
    owner = {"tenant_id": collection.tenant_id, "collection": collection}
    wake_worker(ConsolidationRun.objects.create(**owner, memory=memory, trigger=Trigger.REVIEW, actor=actor))


def queue_if_due(collection: Collection, session: Session, last: Message, actor: str) -> None:
    """Queue a run after new messages, if the agent learns from every exchange or its window is about to drop some."""
    if not collection.agent or collection.agent.consolidation == Consolidation.OFF or session.incognito:
        return
    if collection.agent.consolidation == Consolidation.EXCHANGE and last.role == Role.ASSISTANT:
        queue_session(collection, session, Trigger.EXCHANGE, actor)
        return
    unclaimed = session.message_count - session.claimed_count
    limits = Limits.of(collection.agent)
    if unclaimed > limits.depth or not limits.hold(latest(session, unclaimed)):
        queue_session(collection, session, Trigger.EVICTION, actor)


def queue_evicted(session: Session, first_shown: int, actor: str) -> None:
    """Queue a run for messages that a prompt had no room for, though the window holds them."""
    evicted = with_unclaimed_messages(Session.objects.filter(pk=session.pk, claimed_count__lt=first_shown))
    with tenant_scope(session.tenant_id):
        if not evicted.exists():
            return
    with locked_collection(session.tenant_id, session.collection_id) as collection:
        if collection and evicted.exists():
            queue_session(collection, session, Trigger.EVICTION, actor)


def with_unclaimed_messages(sessions: QuerySet[Session]) -> QuerySet[Session]:
    return sessions.filter(message_count__gt=F("claimed_count")).exclude(
        collection__agent__consolidation=Consolidation.OFF
    )


def idle_sessions() -> QuerySet[Session]:
    patience = ExpressionWrapper(F("collection__agent__idle_minutes") * timedelta(minutes=1), DurationField())
    return with_unclaimed_messages(Session.objects.all()).filter(active_at__lt=Now() - patience)
