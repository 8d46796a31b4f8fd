"""A model's second look at a direct write."""

from dataclasses import replace

from django.utils import timezone

from agents.providers.language import memory_model
from agents.scope import tenant_scope
from memory.consolidation.candidates import Candidate, Transcript
from memory.consolidation.chronology import is_older
from memory.consolidation.leases import held, locked, record_use
from memory.consolidation.model.judge import opinions_on
from memory.consolidation.reconcile import settle_conflicts
from memory.consolidation.safeguards import safeguarded
from memory.models import (
    ConsolidationRun,
    Decision,
    Memory,
    Status,
    Verdict,
)
from memory.store.vectors import vectors_for


def review(run: ConsolidationRun) -> None:
    """It looks for a conflict that the built-in judge missed or was unsure of."""
    agent = run.collection.agent
    assert agent
    with tenant_scope(run.tenant_id):
        held(run).update(extractor="model", model=memory_model(agent))
        memory = Memory.objects.filter(pk=run.memory_id or 0, status=Status.ACTIVE).first()
    if memory is None:
        return
    candidate, vectors = Candidate(memory), vectors_for([memory])
    transcript = Transcript(agent, [], [], "", timezone.get_current_timezone(), shown={memory.pk})
    try:
        opinions = opinions_on(run.collection, transcript, [candidate], vectors, {})
    finally:
        record_use(run, transcript)
    if candidate not in opinions:
        return
    opinion, shown = opinions[candidate]
    with locked(run, transcript) as collection:
        active = Memory.objects.filter(status=Status.ACTIVE)
        conflicts = [old.pk for old in opinion.targets] if opinion.verdict == Verdict.SUPERSEDE else []
        stands = active.filter(pk=memory.pk, text=memory.text).exists()
        older = [old for old in active.filter(pk__in=conflicts) if stands and not is_older(memory, old)]
        allowed = safeguarded(collection, memory, replace(opinion, verdict=Verdict.SUPERSEDE, targets=older))
        Decision.objects.create(
            tenant_id=run.tenant_id,
            run=run,
            verdict=Verdict.SUPERSEDE if allowed.targets else Verdict.IGNORE,
            text=memory.text,
            importance=memory.importance,
            reason=allowed.reason if older else opinion.reason,
            memory=memory,
            compared=sorted(known.pk for known in shown),
            before=settle_conflicts(collection, memory, allowed),
        )
