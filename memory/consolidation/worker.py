"""Executes runs. Any process may try any run at any time: a lease decides who does the work."""

import logging
import time
from datetime import timedelta
from functools import partial
from uuid import uuid4

from django.db.models import QuerySet
from django.utils import timezone

from agents.base import metrics
from agents.base.compiled import compiled
from agents.base.prepared import run_prepared
from agents.base.rows import save_fields
from agents.errors import DeletedMeanwhile, ProviderError, Unavailable
from agents.jobs.slices import TimeSlice, keeping_lease, lease_end
from agents.models import Extraction, WebhookEvent
from agents.providers.language import memory_model
from agents.runtime.outages import naming_outages
from agents.runtime.usage import OverTokenCap, start_of_tomorrow
from agents.scope import read_once, tenant_scope
from agents.webhooks.events import emit
from memory.consolidation.candidates import Candidate, Transcript
from memory.consolidation.choice import extractor_for, is_built_in
from memory.consolidation.learning import learn
from memory.consolidation.leases import LostLease, held, lock_if_held, locked, record_use
from memory.consolidation.reconcile import Prepared, reconcile, studied_lock
from memory.consolidation.rereading import reread
from memory.consolidation.review import review
from memory.consolidation.transcripts import transcripts
from memory.conversations.run_queue import wake_worker
from memory.models import (
    UNFINISHED,
    ConsolidationRun,
    RunStatus,
    Trigger,
)

logger = logging.getLogger(__name__)

BACK_OFF = [1, 5, 20]  # seconds before each further attempt
SLICE_SECONDS = 20
BATCH = 100  # facts that are reconciled under one lock
PIECE_SECONDS = 120  # longer than a turn, because going on within a piece means extracting it again
# "+ 0" and "|| ''" hide a column from its index, so that the plan goes by the id. See agents/base/prepared.py.
CLAIM = """
    UPDATE memory_consolidationrun SET status = 'running', lease = %s, due_at = %s, attempts = attempts + 1
    WHERE tenant_id + 0 = %s AND id = %s AND due_at <= %s AND status || '' IN ('queued', 'running', 'retrying')
    RETURNING id
"""
DECIDED = "SELECT message_id, start, text FROM memory_decision WHERE message_id = ANY(%s::bigint[]) AND run_id + 0 = %s"
KEEP_SUMMARY = "UPDATE memory_session SET summary = %(summary)s WHERE id = %(session)s AND summary <> %(summary)s"


def execute(tenant_id: int, run_id: int) -> None:
    """Do a run's work and record how it ended. Does nothing unless the run is due and nobody holds it."""
    run = _claim(tenant_id, run_id)
    if run is None:
        return
    began = time.monotonic()
    outcome: dict[str, object] = {"status": RunStatus.SUCCEEDED, "error": ""}
    try:
        if run.attempts > len(BACK_OFF) + 1:
            raise ProviderError("Its worker was stopped in every attempt.", transient=False)
        with naming_outages(), keeping_lease(tenant_id, held(run)):
            if run.trigger == Trigger.REVIEW:
                review(run)
            elif not (reread if run.trigger == Trigger.AGAIN else _consolidate)(run, TimeSlice(SLICE_SECONDS)):
                outcome = {"status": RunStatus.QUEUED, "attempts": 0}
    except LostLease:
        return
    except OverTokenCap as error:
        outcome = {"status": RunStatus.RETRYING, "error": str(error), "due_at": start_of_tomorrow(), "attempts": 0}
    except Exception as error:
        outcome = _after_failure(run, error)
    _record(run, outcome, round((time.monotonic() - began) * 1000))


def _claim(tenant_id: int, run_id: int) -> ConsolidationRun | None:
    with tenant_scope(tenant_id, fixed_plans=True):
        if not run_prepared(CLAIM, [uuid4(), lease_end(), tenant_id, run_id, timezone.now()]):
            return None
        return _with_its_owners(run_id)[0]


@compiled
def _with_its_owners(run: int) -> QuerySet[ConsolidationRun]:
    return ConsolidationRun.objects.filter(pk=run).select_related("collection__agent", "collection__user", "session")


def _record(run: ConsolidationRun, outcome: dict[str, object], milliseconds: int) -> None:
    """Write how an attempt ended, and give up the lease."""
    with tenant_scope(run.tenant_id, fixed_plans=True):
        if not (stored := lock_if_held(run)):
            return
        # A live run may have been given more messages meanwhile, or the end of its session.
        if stored.end > run.end and outcome["status"] == RunStatus.SUCCEEDED:
            outcome = {"status": RunStatus.QUEUED, "attempts": 0}
        finished = None if outcome["status"] in UNFINISHED else timezone.now()
        spent = stored.duration_ms + milliseconds
        changes = {"due_at": timezone.now(), "lease": None, "finished_at": finished, "duration_ms": spent} | outcome
        vars(stored).update(changes)
        save_fields(stored, *changes)
        if stored.status == RunStatus.QUEUED:
            wake_worker(run)
        elif finished and (stored.trigger != Trigger.LIVE or stored.status == RunStatus.FAILED):
            event = WebhookEvent.RUN_FAILED if stored.status == RunStatus.FAILED else WebhookEvent.RUN_FINISHED
            emit(event, run.collection, [{"run": run.uuid}])


def _after_failure(run: ConsolidationRun, error: Exception) -> dict[str, object]:
    message = str(error)
    if not isinstance(error, ProviderError | Unavailable | DeletedMeanwhile):
        # An exception's own words may quote the user.
        message = f"Recallery failed with {type(error).__name__}; its log has the place."
        logger.error("Run %s failed.", run.uuid, exc_info=error)
    if run.attempts > len(BACK_OFF) or not getattr(error, "transient", True):
        return {"status": RunStatus.FAILED, "error": message}
    due_at = timezone.now() + timedelta(seconds=BACK_OFF[run.attempts - 1])
    return {"status": RunStatus.RETRYING, "error": message, "due_at": due_at}


def _consolidate(run: ConsolidationRun, time_slice: TimeSlice) -> bool:
    """Commits piece by piece, so that a retry goes on where it failed. False if it ran out of time."""
    agent, session = run.collection.agent, run.session
    assert agent and session
    extractor = extractor_for(agent)
    by_reader = is_built_in(extractor)
    name = Extraction.RULES if by_reader else type(extractor).__name__.removesuffix("Extractor").lower()
    model = "" if by_reader else memory_model(agent)
    if (run.extractor, run.model) != (name, model):
        with tenant_scope(run.tenant_id):
            held(run).update(extractor=name, model=model)
    for transcript in transcripts(run.collection, session, run.reached, run.end):
        if time_slice.is_over:
            return False
        try:
            with metrics.stage_seconds.labels("consolidation", "extract").time():
                candidates, prepared = learn(run.collection, transcript, extractor)
        finally:
            record_use(run, transcript)
        if not _commit(run, transcript, candidates, prepared):
            return False
    return True


def _commit(run: ConsolidationRun, transcript: Transcript, candidates: list[Candidate], prepared: Prepared) -> bool:
    """In batches, so that a very long message does not hold its user's lock for long. False if it ran out of time."""
    batches = _in_batches(_undecided(run, transcript, candidates))
    began = time.monotonic()
    for batch in batches:
        with (
            metrics.stage_seconds.labels("consolidation", "reconcile").time(),
            studied_lock(partial(locked, run, transcript, fixed_plans=True), batch, prepared) as collection,
        ):
            decisions = reconcile(collection, run, batch, prepared)
            if batch is batches[-1]:
                run_prepared(KEEP_SUMMARY, {"summary": transcript.summary, "session": run.session_id})
                run.reached, run.due_at = transcript.messages[-1].position + 1, lease_end()
                save_fields(run, "reached", "due_at")
        for decision in decisions:
            metrics.verdicts.labels(decision.verdict).inc()
        if batch is not batches[-1] and time.monotonic() - began > PIECE_SECONDS:
            return False
    return True


def _undecided(run: ConsolidationRun, transcript: Transcript, candidates: list[Candidate]) -> list[Candidate]:
    """Leaves out those that an earlier attempt has committed."""
    decided = set(read_once(run.tenant_id, DECIDED, [[message.pk for message in transcript.messages], run.pk]))
    return [
        candidate
        for candidate in candidates
        if not any((said.pk, span.start, candidate.memory.text) in decided for said, span in candidate.said_in[:1])
    ]


def _in_batches(candidates: list[Candidate]) -> list[list[Candidate]]:
    """At least one. A cause and its consequence stay together, since they are linked within a batch."""
    places = {candidate: place for place, candidate in enumerate(candidates)}
    batches: list[list[Candidate]] = [[]]
    weighed = linked_until = 0
    for place, candidate in enumerate(candidates):
        if weighed >= BATCH and place > linked_until and candidate.caused_by is None:
            batches.append([])
            weighed = 0
        batches[-1].append(candidate)
        weighed += not candidate.rejection
        linked_until = max(linked_until, places.get(candidate.caused_by or candidate, 0))
    return batches
