"""Compares candidates with what is known, carries out the verdicts and logs them.

The slow work (`Judge.study`) happens first. The verdicts are then reached again under the user's
lock, against whatever has been stored meanwhile.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta

from agents.base.rows import insert
from memory.consolidation import changes
from memory.consolidation.candidates import Candidate, Judge, Judgement, Neighbour
from memory.consolidation.choice import built_in_judge
from memory.consolidation.chronology import file_as_history, in_order, is_older, with_other_words
from memory.consolidation.neighbours import find_neighbours, ids_of
from memory.consolidation.safeguards import corrected_by, safeguarded, same_wording
from memory.models import Collection, ConsolidationRun, Decision, LinkType, Memory, Status, Verdict
from memory.store import excerpts, index
from memory.store.graph import store as graph
from memory.store.graph.extraction import read_graph
from memory.store.vectors import Vectors
from memory.text.sentences import Span

RELATED, CLOSELY_RELATED = 0.5, 0.65  # cosines at which memories are linked, and share tags
FAR_AHEAD = timedelta(days=365)
MOST_RELATIVES = 3
LOGGED_NEIGHBOURS = 8
MOST_STUDIES = 5  # after which a write goes ahead, though others keep getting in before it


@dataclass
class Prepared:
    """What was worked out for some candidates before the lock was taken."""

    vectors: Vectors
    judge: Judge
    spared: frozenset[int] = frozenset()  # ids of memories that must stay as they are


def date_and_place(candidate: Candidate) -> None:
    """Fill in what follows from the candidate's text and its first message."""
    memory = candidate.memory
    if candidate.said_in:
        message = candidate.said_in[0][0]
        memory.session_id, memory.position, memory.speaker = message.session_id, message.position, message.name
        memory.speaker = "" if memory.by_agent else memory.speaker
        # A mistyped year must not outrank everything that is said from now on.
        memory.stated_at = memory.created_at if message.at > memory.created_at + FAR_AHEAD else message.at
    else:
        memory.stated_at = min(memory.occurred_at, memory.stated_at)
    memory.valid_from = min(memory.occurred_at, memory.stated_at)
    index.describe(memory)
    memory.topic = memory.topic or 0


@contextmanager
def studied_lock(
    lock: Callable[[], AbstractContextManager[Collection]], candidates: Sequence[Candidate], prepared: Prepared
) -> Iterator[Collection]:
    """Holds the lock at a moment when the judge has studied all that is stored, since it may not do so under it."""
    kept = [candidate for candidate in candidates if not candidate.rejection]
    for studies in range(1, MOST_STUDIES + 1):
        with lock() as collection:
            if not kept or studies == MOST_STUDIES or not prepared.judge.is_behind(collection):
                yield collection
                return
        prepared.judge.catch_up(collection, kept, prepared.vectors)


def reconcile(
    collection: Collection, run: ConsolidationRun, candidates: Sequence[Candidate], prepared: Prepared
) -> list[Decision]:
    """Decide on each candidate, and log the decisions. The caller holds the collection's lock."""
    decisions = {candidate: decide(collection, run, candidate, prepared) for candidate in candidates}
    for rest in (candidate.remainder for candidate in candidates if candidate.remainder):
        decisions[rest] = decide(collection, run, rest, Prepared(prepared.vectors, built_in_judge()), compare=False)
    for candidate, decision in decisions.items():
        cause = decisions.get(candidate.caused_by) if candidate.caused_by else None
        if decision.memory and cause and cause.memory:
            graph.link(decision.memory, [(LinkType.CAUSED_BY, cause.memory)])
    excerpts.mark_borrowed([candidate.said_in[0] for candidate in candidates if candidate.is_borrowed])
    return list(insert(list(decisions.values())))


def decide(
    collection: Collection, run: ConsolidationRun, candidate: Candidate, prepared: Prepared, *, compare: bool = True
) -> Decision:
    """Judge one candidate and carry out the verdict. Returns the decision for the log, unsaved."""
    memory = candidate.memory
    decision = Decision(tenant_id=run.tenant_id, run=run, text=memory.text, importance=memory.importance)
    if candidate.said_in:
        decision.message, (decision.start, decision.end) = candidate.said_in[0]
    if candidate.rejection:
        decision.verdict, decision.reason = Verdict.IGNORE, candidate.rejection
        return decision

    prepared.vectors.attach(collection, [memory])
    neighbours = find_neighbours(collection, memory, prepared.vectors.comparable(collection, memory)) if compare else []
    judgement = _judge(collection, candidate, neighbours, prepared)
    if candidate.only_ends and judgement.verdict != Verdict.SUPERSEDE:
        judgement = Judgement(Verdict.IGNORE, "It is small talk.")
    decision.verdict, decision.reason = judgement.verdict, judgement.reason
    decision.compared = list(
        dict.fromkeys([*(old.pk for old in judgement.targets), *ids_of(neighbours[:LOGGED_NEIGHBOURS])])
    )
    if judgement.verdict in (Verdict.REPEAT, Verdict.UPDATE):
        decision.memory = judgement.targets[0]
        decision.before = _merge(collection, candidate, judgement, prepared)
    elif judgement.verdict != Verdict.IGNORE:
        decision.memory = memory
        if any(is_older(memory, old) for old in judgement.targets):
            memory.status = Status.SUPERSEDED
            decision.reason = "A later statement conflicts with it, so it is kept as history."
        scaled = [Neighbour(near.memory, prepared.vectors.scale.usual(near.similarity)) for near in neighbours]
        own = [near for near in scaled if near.memory.collection_id == collection.pk]
        current = [near for near in own if near.memory.status == Status.ACTIVE]
        _add(collection, candidate, [near for near in current if near.memory not in judgement.targets])
        decision.before = settle_conflicts(collection, memory, judgement)
        if judgement.text and decision.before:
            candidate.remainder = _remainder(judgement.targets[0], judgement.text)
    return decision


def settle_conflicts(collection: Collection, memory: Memory, judgement: Judgement) -> changes.Before:
    """End what was said before a stored memory, let what was said since end it, and note the doubts."""
    newer = [known for known in judgement.targets if is_older(memory, known)]
    older = [known for known in judgement.targets if known not in newer and known.status == Status.ACTIVE]
    before = changes.supersede(older, memory) if older else {}
    if newer:
        file_as_history(memory, min(newer, key=lambda known: known.stated_at))
    for earlier, later in (in_order(memory, known) for known in judgement.doubted):
        Memory.objects.filter(pk=earlier.pk, status=Status.ACTIVE).update(doubted_by=later)
    return before


def _remainder(old: Memory, text: str) -> Candidate:
    """What stays true of a memory that said two things, as a fact with that memory's dates and sources."""
    memory = with_other_words(old, text)
    memory.importance = old.full_importance or old.importance
    cited = [(source.message, Span(source.start, source.end)) for source in old.sources.select_related("message")]
    return Candidate(memory, cited, read_graph(text, old.speaker))


def _judge(collection: Collection, candidate: Candidate, neighbours: list[Neighbour], prepared: Prepared) -> Judgement:
    memory, twin = candidate.memory, same_wording(collection, candidate.memory)
    if not twin and (slips := corrected_by(collection, candidate, neighbours)):
        memory.sort, memory.kind, memory.occurred_at = slips[0].sort, slips[0].kind, slips[0].occurred_at
        index.describe(memory)
        return Judgement(Verdict.SUPERSEDE, "It corrects what had just been said.", slips)
    if not twin or memory.stated_at < twin.valid_from:
        judgement = safeguarded(collection, memory, prepared.judge.judge(candidate, neighbours), prepared.spared)
        # The same words, said long before, may be of an earlier time that had ended.
        is_history = judgement.verdict == Verdict.SUPERSEDE and any(is_older(memory, old) for old in judgement.targets)
        if not twin or is_history:
            return judgement
    return Judgement(Verdict.REPEAT, "It says what is already known.", [twin])


def _merge(collection: Collection, candidate: Candidate, judgement: Judgement, prepared: Prepared) -> changes.Before:
    known, fields = judgement.targets[0], changes.reinforcement(judgement.targets[0], candidate.memory)
    facts = candidate.graph
    if known.doubted_by and known.doubted_by.stated_at <= candidate.memory.stated_at:
        known.doubted_by = None
    if judgement.verdict == Verdict.UPDATE:
        fields["text"] = judgement.text or candidate.memory.text
        facts = read_graph(judgement.text, known.speaker) if judgement.text else facts
    before = changes.rewrite(collection, known, fields, prepared.vectors, facts)
    return before | {"sources": changes.cite(known, candidate.said_in)}


def _add(collection: Collection, candidate: Candidate, neighbours: list[Neighbour]) -> None:
    memory = candidate.memory
    index.add(collection, [memory])
    changes.cite(memory, candidate.said_in, is_new=True)
    graph.attach(collection, memory, candidate.graph)
    relatives = [near for near in neighbours[:MOST_RELATIVES] if near.similarity >= RELATED]
    graph.link(memory, [(LinkType.RELATED_TO, near.memory) for near in relatives])
    for relative in (near.memory for near in relatives if near.similarity >= CLOSELY_RELATED):
        # Tags that a caller set are what their filters rely on, so only what came from a conversation takes any.
        for giver, taker in ((relative, memory), (memory, relative)):
            if taker.session_id:
                graph.share_tags(giver, taker)
