"""Compares candidates with what is known, carries out the verdicts and logs them.

The slow work (`Judge.study`) happens first. The verdicts are then reached again under the user's
lock, against whatever has been stored meanwhile.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from memory.consolidation import changes
from memory.consolidation.candidates import Candidate, Judge, Judgement, Neighbour
from memory.consolidation.choice import rule_judge
from memory.consolidation.neighbours import find_neighbours, ids_of, slot_of
from memory.models import Collection, ConsolidationRun, Decision, Kind, LinkType, Memory, Status, Verdict
from memory.store import index
from memory.store.graph import store as graph
from memory.store.graph.extraction import read_graph
from memory.store.vectors import Vectors
from memory.text.sentences import Span

RELATED, CLOSELY_RELATED = 0.5, 0.65  # cosines at which memories are linked, and share tags
FAR_AHEAD = timedelta(days=365)
MOST_RELATIVES = 3
LOGGED_NEIGHBOURS = 8
KEPT_BY_A_REMAINDER = """kind category tags labels metadata confidence pinned explicit speaker session_id position
    occurred_at stated_at valid_from expires_at""".split()


@dataclass
class Prepared:
    """What was worked out for some candidates before the lock was taken."""

    vectors: Vectors
    judge: Judge


def date_and_place(candidate: Candidate) -> None:
    """Fill in what follows from the candidate's text and its first message."""
    memory = candidate.memory
    if candidate.said_in:
        message = candidate.said_in[0][0]
        memory.session_id, memory.position, memory.speaker = message.session_id, message.position, message.name
        # A mistyped year must not outrank everything that is said from now on.
        memory.stated_at = memory.created_at if message.at > memory.created_at + FAR_AHEAD else message.at
    else:
        memory.stated_at = min(memory.occurred_at, memory.stated_at)
    memory.valid_from = min(memory.occurred_at, memory.stated_at)
    index.describe(memory)
    memory.slot = slot_of(memory)


def reconcile(
    collection: Collection, run: ConsolidationRun, candidates: Sequence[Candidate], prepared: Prepared
) -> list[Decision]:
    """Decide on each candidate, and log the decisions. The caller holds the collection's lock."""
    decisions = {candidate: decide(collection, run, candidate, prepared) for candidate in candidates}
    for rest in (candidate.remainder for candidate in candidates if candidate.remainder):
        decisions[rest] = decide(collection, run, rest, Prepared(prepared.vectors, rule_judge()), compare=False)
    for candidate, decision in decisions.items():
        cause = decisions.get(candidate.caused_by) if candidate.caused_by else None
        if decision.memory and cause and cause.memory:
            graph.link(decision.memory, [(LinkType.CAUSED_BY, cause.memory)])
    return Decision.objects.bulk_create(decisions.values())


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
    decision.verdict, decision.reason = judgement.verdict, judgement.reason
    decision.compared = list(
        dict.fromkeys([*(old.pk for old in judgement.targets), *ids_of(neighbours[:LOGGED_NEIGHBOURS])])
    )
    if judgement.verdict in (Verdict.REPEAT, Verdict.UPDATE):
        decision.memory = judgement.targets[0]
        decision.before = _merge(collection, candidate, judgement, prepared)
    elif judgement.verdict != Verdict.IGNORE:
        decision.memory = memory
        _add(collection, candidate, [near for near in neighbours if near.memory not in judgement.targets])
        if newer := next((old for old in judgement.targets if changes.is_older(memory, old)), None):
            decision.reason = "A later statement conflicts with it, so it is kept as history."
            changes.file_as_history(memory, newer)
        elif judgement.targets:
            decision.before = changes.supersede(judgement.targets, memory)
            candidate.remainder = _remainder(judgement.targets[0], judgement.text) if judgement.text else None
    return decision


def _remainder(old: Memory, text: str) -> Candidate:
    """What stays true of a memory that said two things, as a fact with that memory's dates and sources."""
    memory = Memory(text=text, **{name: getattr(old, name) for name in KEPT_BY_A_REMAINDER})
    memory.importance, memory.slot = old.full_importance or old.importance, slot_of(memory)
    cited = [(source.message, Span(source.start, source.end)) for source in old.sources.select_related("message")]
    return Candidate(index.describe(memory), cited, read_graph(text, old.speaker))


def same_wording(collection: Collection, memory: Memory) -> Memory | None:
    """Memories with the caller's own ids are left out: two ids mean two records, whatever they say."""
    if memory.external_id is not None:
        return None
    others = Memory.objects.filter(collection=collection, status=Status.ACTIVE, external_id=None).exclude(pk=memory.pk)
    return others.exclude(kind=Kind.EXCERPT).filter(fingerprint=memory.fingerprint).first()


def _judge(collection: Collection, candidate: Candidate, neighbours: list[Neighbour], prepared: Prepared) -> Judgement:
    memory = candidate.memory
    if twin := same_wording(collection, memory):
        return Judgement(Verdict.REPEAT, "It says what is already known.", [twin])
    judgement = prepared.judge.judge(candidate, neighbours)
    if judgement.verdict == Verdict.SUPERSEDE and memory.expires_at:
        return Judgement(Verdict.ADD, "It will expire, so it replaces nothing.")
    if judgement.verdict in (Verdict.REPEAT, Verdict.UPDATE):
        known = judgement.targets[0]
        if memory.kind == Kind.EPISODIC and memory.metadata and memory.metadata != known.metadata:
            return Judgement(Verdict.ADD, "Its metadata marks it as another event.")
        if changes.would_outlast(memory, known):
            return Judgement(Verdict.ADD, "It is a standing fact, and was known only as an event.")
        if memory.external_id is not None or (judgement.verdict == Verdict.UPDATE and known.external_id is not None):
            return Judgement(Verdict.ADD, "A record with the caller's own id is not merged with another.")
        if judgement.text and same_wording(collection, index.describe(_reworded(known, judgement.text))):
            return replace(judgement, verdict=Verdict.REPEAT)
    return judgement


def _reworded(memory: Memory, text: str) -> Memory:
    return Memory(
        pk=memory.pk,
        text=text,
        kind=memory.kind,
        metadata=memory.metadata,
        labels=memory.labels,
        speaker=memory.speaker,
        occurred_at=memory.occurred_at,
    )


def _merge(collection: Collection, candidate: Candidate, judgement: Judgement, prepared: Prepared) -> changes.Before:
    known, fields = judgement.targets[0], changes.reinforcement(judgement.targets[0], candidate.memory)
    facts = candidate.graph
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
