"""Creates runs. A run claims its messages when it is created, so each message belongs to exactly one.

A live run reads messages as they come, and claims them when the session ends, goes idle or evicts them.
"""

from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.db.models import DurationField, ExpressionWrapper, F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from agents.base.compiled import compiled
from agents.base.rows import insert, reload, save_fields
from agents.jobs.queue import Job, is_bulk
from agents.models import Agent, Consolidation, Extraction
from agents.providers.language import memory_model
from agents.scope import tenant_scope
from memory.buffers.window import Limits, latest
from memory.models import Collection, ConsolidationRun, Memory, Message, Role, RunStatus, Session, Trigger
from memory.store.owners import locked_collection

CONSOLIDATE = Job()


def wake_worker(run: ConsolidationRun) -> None:
    CONSOLIDATE.enqueue(run.tenant_id, run.pk, bulk=run.bulk)


def log_run(collection: Collection, trigger: Trigger, actor: str, **fields: object) -> ConsolidationRun:
    """Record something that is done on the spot, as a run that has already succeeded."""
    run = ConsolidationRun(
        tenant_id=collection.tenant_id,
        collection=collection,
        trigger=trigger,
        actor=actor,
        status=RunStatus.SUCCEEDED,
        finished_at=timezone.now(),
        **fields,
    )
    return insert([run])[0]


def uses_model(agent: Agent) -> bool:
    return agent.extractor == Extraction.MODEL or (agent.extractor == Extraction.AUTO and bool(memory_model(agent)))


def _learns_live(agent: Agent) -> bool:
    """Only the built-in reader does: a model would be paid for at every message."""
    if agent.extractor == Extraction.AUTO and settings.EXTRACTOR:
        return settings.EXTRACTOR == Extraction.RULES
    return not uses_model(agent)


@compiled
def _live_runs(session: int, claimed: int, lock: bool) -> QuerySet[ConsolidationRun]:
    runs = ConsolidationRun.objects.filter(session=session, trigger=Trigger.LIVE, end__gt=claimed).order_by("pk")
    return runs.select_for_update(no_key=True) if lock else runs


def first_unread(session: Session) -> int:
    """The position of the first message that no run has been given."""
    live = _live_runs(session.pk, session.claimed_count, False)
    return max(session.claimed_count, session.forgotten_count, *(run.end for run in live))


def queue_session(collection: Collection, session: Session, trigger: Trigger, actor: str) -> ConsolidationRun:
    """Queue a run that learns from a session's new messages. The caller holds the lock.

    A live run is carried on, and takes the trigger, so that one run has all that was learned since the last.
    With nothing new, or for an agent that does not consolidate, the run is empty and has already succeeded.
    """
    reload(session)
    run = next(iter(_live_runs(session.pk, session.claimed_count, True)), None)
    start, end = max(session.claimed_count, session.forgotten_count, run.end if run else 0), session.message_count
    learns = collection.agent and collection.agent.consolidation != Consolidation.OFF
    if run and (run.status in (RunStatus.FAILED, RunStatus.UNDONE) or not learns):
        _claim(session, run.end)
        run = None
    if not learns or (start == end and not run):
        return log_run(collection, trigger, actor, session=session, start=end, reached=end, end=end)
    if trigger != Trigger.LIVE:
        _claim(session, end)
    owner = {"tenant_id": collection.tenant_id, "collection": collection, "session": session}
    is_idle = not run or run.status == RunStatus.SUCCEEDED
    run = run or ConsolidationRun(**owner, start=start, reached=start, bulk=is_bulk.get())
    run.session, run.trigger, run.actor, run.end = session, trigger, actor, end
    if is_idle:
        run.status, run.attempts, run.due_at, run.finished_at = RunStatus.QUEUED, 0, timezone.now(), None
    if run.pk:
        save_fields(run, "trigger", "actor", "end", "status", "attempts", "due_at", "finished_at")
    else:
        insert([run])
    if is_idle:
        wake_worker(run)
    return run


def _claim(session: Session, end: int) -> None:
    session.claimed_count = end
    save_fields(session, "claimed_count")


def queue_review(collection: Collection, memory: Memory, actor: str) -> None:
    """Queue a model's second look at a memory that was written directly."""
    owner = {"tenant_id": collection.tenant_id, "collection": collection}
    wake_worker(ConsolidationRun.objects.create(**owner, memory=memory, trigger=Trigger.REVIEW, actor=actor))


def queue_if_due(collection: Collection, session: Session, added: Sequence[Message], actor: str) -> None:
    """Queue a run if the agent learns from every exchange or message, or its window is about to drop some."""
    if not collection.agent or collection.agent.consolidation == Consolidation.OFF or session.incognito:
        return
    if collection.agent.consolidation == Consolidation.EXCHANGE and added[-1].role == Role.ASSISTANT:
        queue_session(collection, session, Trigger.EXCHANGE, actor)
        return
    unclaimed = session.message_count - session.claimed_count
    limits = Limits.of(collection.agent)
    if unclaimed > limits.depth or not limits.hold(latest(session, unclaimed)):
        queue_session(collection, session, Trigger.EVICTION, actor)
    elif (
        _learns_live(collection.agent)
        and not is_bulk.get()
        and (collection.agent.learns_own_work or any(said.role == Role.USER for said in added))
    ):
        queue_session(collection, session, Trigger.LIVE, actor)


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
