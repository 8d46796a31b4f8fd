"""Reads a user's whole history again, for what an earlier extractor missed.

Forgotten words are blank, so they cannot come back. Words that gave a memory once give no other, whatever became of it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agents.jobs.slices import TimeSlice
from agents.models import Extraction
from agents.scope import tenant_scope
from memory.consolidation.candidates import Candidate, Transcript
from memory.consolidation.choice import built_in_extractor, built_in_judge
from memory.consolidation.chronology import is_older, with_other_words
from memory.consolidation.learning import learn
from memory.consolidation.leases import held, locked
from memory.consolidation.neighbours import find_neighbours
from memory.consolidation.reconcile import Prepared, reconcile, settle_conflicts, studied_lock
from memory.consolidation.safeguards import safeguarded
from memory.consolidation.transcripts import transcripts
from memory.models import (
    Collection,
    ConsolidationRun,
    Decision,
    Kind,
    Memory,
    Session,
    Source,
    Status,
    Trigger,
    Verdict,
)
from memory.models.memories import EPISODES
from memory.store.vectors import vectors_for
from memory.text.sentences import Span

SORTED_AT_ONCE = 50


def reread(run: ConsolidationRun, time_slice: TimeSlice) -> bool:
    """`run.reached` counts messages across the sessions. False if it ran out of time."""
    with tenant_scope(run.tenant_id):
        held(run).update(extractor=Extraction.RULES)
        sessions = list(Session.objects.filter(collection=run.collection_id, incognito=False).order_by("pk"))
    before = 0
    for session in sessions:
        start = max(run.reached - before, session.forgotten_count)
        for transcript in transcripts(run.collection, session, start, session.claimed_count):
            if time_slice.is_over:
                return False
            _reread_piece(run, transcript, reached=before + transcript.messages[-1].position + 1)
        before += session.claimed_count
    return _sort_the_unsorted(run, time_slice)


def _sort_the_unsorted(run: ConsolidationRun, time_slice: TimeSlice) -> bool:
    """Memories from earlier releases join the agenda and the profile once they have a sort. Their words stay."""
    unsorted = Memory.objects.filter(collection=run.collection_id, status=Status.ACTIVE, sort="", topic__isnull=False)
    unsorted = unsorted.exclude(category=EPISODES)
    while not time_slice.is_over:
        with tenant_scope(run.tenant_id):
            batch = list(unsorted.order_by("pk")[:SORTED_AT_ONCE])
        if not batch:
            return True
        for memory in batch:
            read = with_other_words(memory, memory.text)
            read.topic = 0
            built_in_judge().classify(read)
            with tenant_scope(run.tenant_id):
                unsorted.filter(pk=memory.pk, text=memory.text).update(sort=read.sort, topic=read.topic)
    return False


def _reread_piece(run: ConsolidationRun, transcript: Transcript, *, reached: int) -> None:
    extractor = _Unlearned(run)
    candidates, prepared = learn(run.collection, transcript, extractor, with_own_work=False)
    with tenant_scope(run.tenant_id):
        known = list(
            map(Candidate, Memory.objects.filter(pk__in=extractor.learned, status=Status.ACTIVE).order_by("pk"))
        )
    vectors = vectors_for([one.memory for one in known])
    prepared.vectors = replace(prepared.vectors, by_text=prepared.vectors.by_text | vectors.by_text)
    prepared.judge.study(run.collection, [*known, *(one for one in candidates if not one.rejection)], prepared.vectors)
    with studied_lock(partial(locked, run, transcript), [*known, *candidates], prepared) as collection:
        prepared.spared = _settled_by_a_person(collection)
        reconcile(collection, run, candidates, prepared)
        for memory in Memory.objects.filter(pk__in=extractor.learned, status=Status.ACTIVE).order_by(
            "-stated_at", "-pk"
        ):
            _judge_again(collection, run, memory, prepared)
        held(run).update(reached=reached)


class _Unlearned:
    """An extractor of the statements that no memory has come from. It notes the memories that came from the rest."""

    def __init__(self, run: ConsolidationRun) -> None:
        self._tenant_id = run.tenant_id
        self.learned: set[int] = set()

    def extract(self, transcript: Transcript) -> list[Candidate]:
        origins = self._origins(transcript)
        self.learned = {key for spans in origins.values() for _, key in spans}
        return [
            candidate
            for candidate in built_in_extractor().extract(transcript)
            for message, span in candidate.said_in[:1]
            if not any(span.overlaps(known) for known, _ in origins[message.pk])
        ]

    def _origins(self, transcript: Transcript) -> dict[int, Sequence[tuple[Span, int]]]:
        said, columns = [message.pk for message in transcript.messages], ("message", "start", "end", "memory")
        cited = Source.objects.filter(message__in=said).exclude(memory__kind=Kind.EXCERPT)
        decided = Decision.objects.filter(message__in=said, memory__isnull=False)  # an undo drops a repeat's citation
        origins: dict[int, Sequence[tuple[Span, int]]] = defaultdict(list)
        with tenant_scope(self._tenant_id):
            for message, start, end, memory in [*cited.values_list(*columns), *decided.values_list(*columns)]:
                origins[message] = [*origins[message], (Span(start, end), memory)]
        return origins


def _settled_by_a_person(collection: Collection) -> frozenset[int]:
    """The memories that were edited or confirmed, or that an undo made current again."""
    decisions = Decision.objects.filter(run__collection=collection)
    edited = decisions.filter(run__trigger=Trigger.EDIT, undone_at=None).values_list("memory", flat=True)
    undone = decisions.filter(undone_at__isnull=False).exclude(run__trigger=Trigger.AGAIN)
    reopened = [key for before in undone.values_list("before", flat=True) for key in before.get("retired", ())]
    return frozenset([*edited, *reopened])


def _judge_again(collection: Collection, run: ConsolidationRun, memory: Memory, prepared: Prepared) -> None:
    """A memory that was learned before may end an older one that was left beside it."""
    memory.refresh_from_db(fields=["status"])
    neighbours = find_neighbours(collection, memory, prepared.vectors.comparable(collection, memory))
    older = [near for near in neighbours if near.memory.status == Status.ACTIVE and _is_before(near.memory, memory)]
    judgement = safeguarded(collection, memory, prepared.judge.judge(Candidate(memory), older), prepared.spared)
    if memory.status == Status.ACTIVE and judgement.verdict == Verdict.SUPERSEDE:
        Decision.objects.create(
            tenant_id=run.tenant_id,
            run=run,
            verdict=Verdict.SUPERSEDE,
            text=memory.text,
            importance=memory.importance,
            reason=judgement.reason,
            memory=memory,
            compared=[old.pk for old in judgement.targets],
            before=settle_conflicts(collection, memory, replace(judgement, doubted=())) | {"reviewed": [memory.pk]},
        )


def _is_before(other: Memory, memory: Memory) -> bool:
    return not is_older(memory, other) and (other.stated_at, other.pk) < (memory.stated_at, memory.pk)
