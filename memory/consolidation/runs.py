"""What callers do with runs: start, await, preview, read and retry them."""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.base.compiled import compiled
from agents.base.rows import save_fields
from agents.base.validation import check_id
from agents.errors import Conflict, NotFound
from agents.models import Permission
from agents.scope import read_once, release_connection
from memory.consolidation.candidates import Candidate
from memory.consolidation.choice import built_in_judge, extractor_for, is_built_in
from memory.consolidation.learning import learn
from memory.consolidation.reconcile import Prepared, reconcile
from memory.consolidation.transcripts import transcripts
from memory.consolidation.worker import execute
from memory.conversations import scratchpad
from memory.conversations.run_queue import first_unread, log_run, queue_session, wake_worker
from memory.conversations.sessions import access_session, delete_session, in_each_place, in_its_place
from memory.models import UNFINISHED, ConsolidationRun, Decision, Memory, Message, Role, RunStatus, Trigger
from memory.models.audit import STOPPED, WITH_WORK_LEFT
from memory.models.memories import FOR_THE_DATABASE
from memory.store.owners import check_learning, open_collection, readable_collections
from memory.store.vectors import Vectors

WAIT, A_MOMENT = timedelta(minutes=10), timedelta(seconds=3)
POLL_SECONDS = 0.05
READ_IN_A_MOMENT = 3  # of the user's messages
PROGRESS = "SELECT status, due_at FROM memory_consolidationrun WHERE tenant_id + 0 = %s AND id = %s"


def consolidate_session(
    actor: Actor, *, user: str, agent: str, session: str, end: bool = False, wait: bool = False
) -> ConsolidationRun:
    """Queue what is new in a session, and with `end` close it."""
    actor.require(Permission.WRITE)
    places = in_each_place(actor, user=user, agent=agent, session=session)
    runs = [_consolidate(place, user, agent, session, end=end, wait=wait) for place in places]
    return runs[0]


def _consolidate(actor: Actor, user: str, agent: str, session: str, *, end: bool, wait: bool) -> ConsolidationRun:
    with open_collection(actor, user, agent, fixed_plans=True) as collection:
        found = access_session(actor, user=user, agent=agent, session=session)
        if end and found.incognito:
            delete_session(found)
            return log_run(collection, Trigger.SESSION_END, actor.label)
        run = queue_session(collection, found, Trigger.SESSION_END if end else Trigger.MANUAL, actor.label)
        if end:
            scratchpad.clear(found)
            found.ended_at = found.ended_at or timezone.now()
            save_fields(found, "ended_at")
        if not wait:
            return run
        earlier = _unfinished(found.pk)
    finished = [await_run(actor, unfinished) for unfinished in earlier]
    # An empty run must not hide what became of the run that had the messages.
    return next((other for other in finished if other.status != RunStatus.SUCCEEDED), finished[-1] if finished else run)


@compiled
def _unfinished(session: int) -> QuerySet[ConsolidationRun]:
    return ConsolidationRun.objects.filter(session=session, status__in=UNFINISHED).order_by("pk")


def reread_history(actor: Actor, *, user: str, agent: str) -> ConsolidationRun:
    """Queue one run in which the built-in reader goes through all that has been consolidated."""
    actor.require(Permission.WRITE)
    with open_collection(actor, user, agent) as collection:
        assert collection.agent
        check_learning(collection)
        if not is_built_in(extractor_for(collection.agent)):
            raise Conflict(
                f'Only the built-in reader reads a history again. Set the extractor of "{agent}" to "rules".'
            )
        owner = {"tenant_id": actor.tenant_id, "collection": collection}
        return ConsolidationRun.objects.create(**owner, trigger=Trigger.AGAIN, actor=actor.label, bulk=True)


def learn_now(actor: Actor, message: Message) -> list[Decision]:
    """Wait a moment for the built-in reader, and return what it has made of a message."""
    with actor.transaction(fixed_plans=True):
        runs = [run for run in _unfinished(message.session_id) if run.trigger in (Trigger.LIVE, Trigger.EVICTION)]
        live = next((run for run in runs if run.end > message.position), None)
        unread = len(_said_since(message.session_id, live.reached)) if live else 0
    if live:
        _wait_for(live, A_MOMENT, may_work=unread <= READ_IN_A_MOMENT)  # a backlog is the worker's
    with actor.transaction(fixed_plans=True):
        return _learned_from(message.pk)


@compiled
def _said_since(session: int, position: int) -> QuerySet[Message, int]:
    said = Message.objects.filter(session=session, position__gte=position, role=Role.USER, off_record=False)
    return said.values_list("pk", flat=True)[: READ_IN_A_MOMENT + 1]


@compiled
def _learned_from(message: int) -> QuerySet[Decision]:
    return Decision.objects.filter(message=message, memory__isnull=False, undone_at=None).order_by("pk")


def await_run(actor: Actor, run: ConsolidationRun) -> ConsolidationRun:
    """Wait for a run to finish. Whoever waits does the work, unless a worker got there first."""
    _wait_for(run, WAIT, may_work=True)
    return access_run(actor, run.uuid)


def _wait_for(run: ConsolidationRun, patience: timedelta, *, may_work: bool) -> None:
    deadline = timezone.now() + patience
    while found := read_once(run.tenant_id, PROGRESS, [run.tenant_id, run.pk]):
        [(status, due_at)], now = found, timezone.now()
        if status not in UNFINISHED or now > deadline or (status == RunStatus.RETRYING and due_at > deadline):
            return
        if may_work and due_at <= now:
            execute(run.tenant_id, run.pk)
        else:
            release_connection()
            time.sleep(POLL_SECONDS)


def preview_session(actor: Actor, *, user: str, agent: str, session: str) -> list[Decision]:
    """What a run would decide, stored nowhere. A model is really called, and its tokens count."""
    actor.require(Permission.READ, Permission.WRITE)
    actor = in_its_place(actor, user=user, agent=agent, session=session)
    with open_collection(actor, user, agent) as collection:
        found = access_session(actor, user=user, agent=agent, session=session)
        open_runs = ConsolidationRun.objects.filter(WITH_WORK_LEFT, session=found)
        start = min(open_runs.values_list("reached", flat=True), default=first_unread(found))
    assert collection.agent
    extractor = extractor_for(collection.agent)
    run = ConsolidationRun(tenant_id=actor.tenant_id, collection=collection, session=found, trigger=Trigger.MANUAL)
    pieces = [
        learn(collection, piece, extractor) for piece in transcripts(collection, found, start, found.message_count)
    ]
    kept: list[Candidate] = []
    vectors = Vectors()
    for candidates, prepared in pieces:  # nothing is stored, so a piece has not been compared with those before it
        kept += [candidate for candidate in candidates if not candidate.rejection]
        vectors = replace(prepared.vectors, by_text=vectors.by_text | prepared.vectors.by_text)
    judge = built_in_judge()
    if len(pieces) > 1 and is_built_in(extractor):
        judge.study(collection, kept, vectors)
        pieces = [(candidates, Prepared(vectors, judge)) for candidates, _ in pieces]
    with open_collection(actor, user, agent) as collection, transaction.atomic():
        run.save()
        for candidates, prepared in pieces:
            reconcile(collection, run, candidates, prepared)
        decisions = decisions_of(actor, run.decisions.all())
        transaction.set_rollback(True)
    return decisions


def visible_runs(actor: Actor) -> QuerySet[ConsolidationRun]:
    return ConsolidationRun.objects.filter(actor.reach()).select_related(
        "session", "collection__user", "collection__agent"
    )


def access_run(actor: Actor, run_id: str | UUID) -> ConsolidationRun:
    with suppress(ValueError, ConsolidationRun.DoesNotExist), actor.transaction():
        return visible_runs(actor).get(uuid=UUID(str(run_id)))
    raise NotFound("No such run.")


def list_runs(
    actor: Actor, *, user: str, agent: str | None, session: str | None = None, statuses: list[str] | None = None
) -> QuerySet[ConsolidationRun]:
    actor.require(Permission.READ)
    runs = visible_runs(actor).filter(collection__in=readable_collections(actor, user, agent))
    runs = runs if session is None else runs.filter(session__external_id=check_id(session, "session"))
    return runs.filter(status__in=statuses) if statuses else runs


def list_decisions(actor: Actor, *, user: str, agent: str | None) -> QuerySet[Decision]:
    actor.require(Permission.READ)
    return _for_display(Decision.objects.filter(run__collection__in=readable_collections(actor, user, agent)))


def _for_display(decisions: QuerySet[Decision]) -> QuerySet[Decision]:
    heavy = (*(f"memory__{name}" for name in FOR_THE_DATABASE), "message__content", "run__raw_output")
    return decisions.select_related("memory", "message", "run").defer(*heavy)


def decisions_of(actor: Actor, decisions: QuerySet[Decision]) -> list[Decision]:
    with actor.transaction():
        return with_comparisons(list(_for_display(decisions).order_by("pk")))


def with_comparisons(decisions: list[Any]) -> list[Decision]:
    """Adds `compared_with` and `replaced`: memories as they are now. The log keeps no copy of their text."""
    compared = Memory.objects.only("uuid", "text").in_bulk({key for decision in decisions for key in decision.compared})
    for decision in decisions:
        decision.compared_with = [compared[key] for key in decision.compared if key in compared]
        decision.replaced = [compared[key] for key in decision.before.get("retired", ()) if key in compared]
    return decisions


def retry_run(actor: Actor, run_id: str | UUID, *, wait: bool = False) -> ConsolidationRun:
    """Queue a failed run again, to go on from where it stopped."""
    actor.require(Permission.WRITE)
    with actor.transaction():
        run = access_run(actor, run_id)
        stopped = ConsolidationRun.objects.filter(STOPPED, pk=run.pk)
        if not stopped.update(status=RunStatus.QUEUED, attempts=0, due_at=timezone.now(), finished_at=None):
            raise Conflict(f"Only a run that has failed can be retried. This one is {run.status}.")
        wake_worker(run)
    return await_run(actor, run) if wait else access_run(actor, run_id)
