"""Executes runs. Any process may try any run at any time: a lease decides who does the work."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import uuid4

from django.db.models import F, QuerySet
from django.utils import timezone

from agents.base import metrics
from agents.errors import DeletedMeanwhile, ProviderError, Unavailable
from agents.jobs.slices import TimeSlice, keeping_lease, lease_end
from agents.models import WebhookEvent
from agents.providers.language import memory_model
from agents.runtime.outages import naming_outages
from agents.runtime.usage import OverTokenCap, start_of_tomorrow
from agents.scope import tenant_scope
from agents.webhooks.events import emit
from memory.consolidation import changes
from memory.consolidation.candidates import Candidate, Transcript
from memory.consolidation.choice import extractor_for, is_rule_based
from memory.consolidation.learning import learn, transcripts
from memory.consolidation.model.judge import opinions_on
from memory.consolidation.reconcile import Prepared, reconcile
from memory.conversations.run_queue import wake_worker
from memory.models import (
    UNFINISHED,
    Collection,
    ConsolidationRun,
    Decision,
    Memory,
    Message,
    RunStatus,
    Session,
    Status,
    Trigger,
    Verdict,
)
from memory.store.owners import locked_collection
from memory.store.vectors import vectors_for
from memory.text.secrets import mask_secrets

logger = logging.getLogger(__name__)

BACK_OFF = [1, 5, 20]  # seconds before each further attempt
SLICE_SECONDS = 20
BATCH = 100  # facts that are reconciled under one lock
PIECE_SECONDS = 120  # longer than a turn, because going on within a piece means extracting it again


class LostLease(Exception):
    """The run was taken over, or erased with its user."""


class InputForgotten(ProviderError):
    def __init__(self) -> None:
        super().__init__("Something that the run had read was forgotten while it ran.")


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
        with naming_outages(), keeping_lease(tenant_id, _held(run)):
            if run.trigger == Trigger.REVIEW:
                _review(run)
            elif not _consolidate(run, TimeSlice(SLICE_SECONDS)):
                outcome = {"status": RunStatus.QUEUED, "attempts": 0}
    except LostLease:
        return
    except OverTokenCap as error:
        outcome = {"status": RunStatus.RETRYING, "error": str(error), "due_at": start_of_tomorrow(), "attempts": 0}
    except Exception as error:
        outcome = _after_failure(run, error)
    with tenant_scope(tenant_id):
        finished = None if outcome["status"] in UNFINISHED else timezone.now()
        spent = F("duration_ms") + round((time.monotonic() - began) * 1000)
        is_ours = _held(run).update(
            **{"due_at": timezone.now(), "lease": None, "finished_at": finished, "duration_ms": spent} | outcome
        )
        if outcome["status"] == RunStatus.QUEUED:
            wake_worker(run)
        elif finished and is_ours:
            event = WebhookEvent.RUN_FAILED if outcome["status"] == RunStatus.FAILED else WebhookEvent.RUN_FINISHED
            emit(event, run.collection, [{"run": run.uuid}])


def _claim(tenant_id: int, run_id: int) -> ConsolidationRun | None:
    with tenant_scope(tenant_id):
        runs = ConsolidationRun.objects.filter(tenant_id=tenant_id, pk=run_id)
        due = runs.filter(status__in=UNFINISHED, due_at__lte=timezone.now())
        if not due.update(status=RunStatus.RUNNING, lease=uuid4(), due_at=lease_end(), attempts=F("attempts") + 1):
            return None
        return runs.select_related("collection__agent", "collection__user", "session").get()


def _held(run: ConsolidationRun) -> QuerySet[ConsolidationRun]:
    return ConsolidationRun.objects.filter(pk=run.pk, lease=run.lease)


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
    by_rules = is_rule_based(extractor)
    with tenant_scope(run.tenant_id):
        name = type(extractor).__name__.removesuffix("Extractor").lower()
        _held(run).update(extractor="rules" if by_rules else name, model="" if by_rules else memory_model(agent))
    for transcript in transcripts(run.collection, session, run.reached, run.end):
        if time_slice.is_over:
            return False
        try:
            with metrics.stage_seconds.labels("consolidation", "extract").time():
                candidates, prepared = learn(run.collection, transcript, extractor)
        finally:
            _record_use(run, transcript)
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
            _locked(run, transcript, fixed_plans=True) as collection,
        ):
            decisions = reconcile(collection, run, batch, prepared)
            if batch is batches[-1]:
                Session.objects.filter(pk=run.session_id or 0).update(summary=transcript.summary)
                _held(run).update(reached=transcript.messages[-1].position + 1, due_at=lease_end())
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


def _is_unforgotten(transcript: Transcript) -> bool:
    read = {message.pk: message.content for message in (*transcript.earlier, *transcript.messages)}
    stored = dict(Message.objects.filter(pk__in=read).values_list("pk", "content"))
    return stored == read and Memory.objects.filter(pk__in=transcript.shown).count() == len(transcript.shown)


@contextmanager
def _locked(run: ConsolidationRun, transcript: Transcript, *, fixed_plans: bool = False) -> Iterator[Collection]:
    with locked_collection(run.tenant_id, run.collection_id, fixed_plans=fixed_plans) as collection:
        if collection is None or not _held(run).select_for_update(no_key=True).exists():
            raise LostLease
        if not _is_unforgotten(transcript):
            raise InputForgotten
        yield collection


def _record_use(run: ConsolidationRun, transcript: Transcript) -> None:
    """Also after a failure, which is when the raw output is wanted most."""
    if not transcript.raw_output:
        return
    with locked_collection(run.tenant_id, run.collection_id) as collection:
        if collection and (stored := _held(run).first()):
            stored.prompt_tokens += transcript.prompt_tokens
            stored.completion_tokens += transcript.completion_tokens
            if _is_unforgotten(transcript):
                stored.raw_output += [mask_secrets(output) for output in transcript.raw_output]
                stored.shown = sorted({*stored.shown, *transcript.shown})
            stored.save()


def _review(run: ConsolidationRun) -> None:
    """A model's second look at a direct write, for a conflict that the rules missed."""
    agent = run.collection.agent
    assert agent
    with tenant_scope(run.tenant_id):
        _held(run).update(extractor="model", model=memory_model(agent))
        memory = Memory.objects.filter(pk=run.memory_id or 0, status=Status.ACTIVE).first()
    if memory is None:
        return
    candidate, vectors = Candidate(memory), vectors_for([memory])
    transcript = Transcript(agent, [], [], "", timezone.get_current_timezone(), shown={memory.pk})
    try:
        opinions = opinions_on(run.collection, transcript, [candidate], vectors)
    finally:
        _record_use(run, transcript)
    if candidate not in opinions:
        return
    opinion, shown = opinions[candidate]
    with _locked(run, transcript):
        active = Memory.objects.filter(status=Status.ACTIVE)
        conflicts = [old.pk for old in opinion.targets] if opinion.verdict == Verdict.SUPERSEDE else []
        stands = active.filter(pk=memory.pk, text=memory.text).exists()
        older = [old for old in active.filter(pk__in=conflicts) if stands and not changes.is_older(memory, old)]
        Decision.objects.create(
            tenant_id=run.tenant_id,
            run=run,
            verdict=Verdict.SUPERSEDE if older else Verdict.IGNORE,
            text=memory.text,
            importance=memory.importance,
            reason=opinion.reason,
            memory=memory,
            compared=sorted(shown),
            before=changes.supersede(older, memory) if older else {},
        )
