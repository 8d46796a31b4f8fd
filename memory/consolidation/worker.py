"""Executes runs. Any process may try any run at any time: a lease decides who does the work."""

import logging
import time
from datetime import timedelta
from functools import partial
from uuid import uuid4

from django.db.models import F
from django.utils import timezone

from agents.base import metrics
from agents.errors import DeletedMeanwhile, ProviderError, Unavailable
from agents.jobs.slices import TimeSlice, keeping_lease, lease_end
from agents.models import Extraction, WebhookEvent
from agents.providers.language import memory_model
from agents.runtime.outages import naming_outages
from agents.runtime.usage import OverTokenCap, start_of_tomorrow
from agents.scope import tenant_scope
from agents.webhooks.events import emit
from memory.consolidation.candidates import Candidate, Transcript
from memory.consolidation.choice import extractor_for, is_built_in
from memory.consolidation.learning import learn, transcripts
from memory.consolidation.leases import LostLease, held, locked, record_use
from memory.consolidation.reconcile import Prepared, reconcile, studied_lock
from memory.consolidation.rereading import reread
from memory.consolidation.review import review
from memory.conversations.run_queue import wake_worker
from memory.models import (
    UNFINISHED,
    ConsolidationRun,
    Decision,
    RunStatus,
    Session,
    Trigger,
)

logger = logging.getLogger(__name__)

BACK_OFF = [1, 5, 20]  # seconds before each further attempt
SLICE_SECONDS = 20
BATCH = 100  # facts that are reconciled under one lock
PIECE_SECONDS = 120  # longer than a turn, because going on within a piece means extracting it again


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
    with tenant_scope(tenant_id):
        # A live run may have been given more messages meanwhile, or the end of its session.
        end, trigger = held(run).select_for_update(no_key=True).values_list("end", "trigger").first() or (0, "")
        if end > run.end and outcome["status"] == RunStatus.SUCCEEDED:
            outcome = {"status": RunStatus.QUEUED, "attempts": 0}
        finished = None if outcome["status"] in UNFINISHED else timezone.now()
        spent = F("duration_ms") + round((time.monotonic() - began) * 1000)
        is_ours = held(run).update(
            **{"due_at": timezone.now(), "lease": None, "finished_at": finished, "duration_ms": spent} | outcome
        )
        if outcome["status"] == RunStatus.QUEUED:
            wake_worker(run)
        elif finished and is_ours and (trigger != Trigger.LIVE or outcome["status"] == RunStatus.FAILED):
            event = WebhookEvent.RUN_FAILED if outcome["status"] == RunStatus.FAILED else WebhookEvent.RUN_FINISHED
            emit(event, run.collection, [{"run": run.uuid}])


def _claim(tenant_id: int, run_id: int) -> ConsolidationRun | None:
    with tenant_scope(tenant_id):
        runs = ConsolidationRun.objects.filter(tenant_id=tenant_id, pk=run_id)
        due = runs.filter(status__in=UNFINISHED, due_at__lte=timezone.now())
        if not due.update(status=RunStatus.RUNNING, lease=uuid4(), due_at=lease_end(), attempts=F("attempts") + 1):
            return None
        return runs.select_related("collection__agent", "collection__user", "session").get()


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
    with tenant_scope(run.tenant_id):
        name = type(extractor).__name__.removesuffix("Extractor").lower()
        held(run).update(
            extractor=Extraction.RULES if by_reader else name, model="" if by_reader else memory_model(agent)
        )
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
                Session.objects.filter(pk=run.session_id or 0).update(summary=transcript.summary)
                held(run).update(reached=transcript.messages[-1].position + 1, due_at=lease_end())
        for decision in decisions:
            metrics.verdicts.labels(decision.verdict).inc()
        if batch is not batches[-1] and time.monotonic() - began > PIECE_SECONDS:
            return False
    return True


def _undecided(run: ConsolidationRun, transcript: Transcript, candidates: list[Candidate]) -> list[Candidate]:
    """Leaves out those that an earlier attempt has committed."""
    with tenant_scope(run.tenant_id):
        logged = Decision.objects.filter(run=run, message__in=transcript.messages)
        decided = set(logged.values_list("message", "start", "text"))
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
