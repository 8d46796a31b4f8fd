"""Compares candidates with what is known. The networks run in `study`; `judge` only reads what they said."""

from collections.abc import Sequence

import numpy as np

from agents.scope import release_connection, tenant_scope
from memory.consolidation.builtin.verdicts import POSSIBLE, Comparison, may_be_related, verdict_on
from memory.consolidation.candidates import Candidate, Judgement, Neighbour
from memory.consolidation.chronology import in_order
from memory.consolidation.neighbours import NARROW, find_neighbours, has_facts_after, latest_id, topic_of
from memory.consolidation.sorts import corrected_sort
from memory.models import Collection, Kind, Memory, Sort
from memory.reader.relations import Chances, compare
from memory.reader.statements import Overview, overview
from memory.store.vectors import Vectors, embedded_text
from memory.text.parts import parts
from memory.text.traits import Trait

LOOKED_BACK = 200
PEERS = 5  # of the candidates before it, which are not stored yet, how many each is compared with


class ReaderJudge:
    def __init__(self) -> None:
        self._chances: dict[tuple[str, str], Chances] = {}
        self._overviews: dict[str, Overview] = {}
        self._seen_until = 0

    def study(self, collection: Collection | None, candidates: Sequence[Candidate], vectors: Vectors) -> None:
        for candidate in candidates:
            self.classify(candidate.memory)
        found: list[list[Neighbour]] = [[] for _ in candidates]
        if collection and candidates:
            with tenant_scope(collection.tenant_id, fixed_plans=True):
                self._seen_until = latest_id(collection)
                found = [
                    find_neighbours(collection, one.memory, vectors.comparable(collection, one.memory), NARROW)
                    for one in candidates
                ]
        memories = [candidate.memory for candidate in candidates]
        for place, neighbours in enumerate(found):
            peers = _peers(memories[place], memories[max(place - LOOKED_BACK, 0) : place], neighbours, vectors)
            self.compare(memories[place], [*(near.memory for near in neighbours), *peers])

    catch_up = study

    def is_behind(self, collection: Collection) -> bool:
        return has_facts_after(collection, self._seen_until)

    def compare(self, memory: Memory, others: Sequence[Memory]) -> None:
        """Have the networks look at each pair that they have not seen."""
        release_connection(brief=True)
        for other in others:
            earlier, later = in_order(memory, other)
            pair = _words(earlier), _words(later)
            if pair not in self._chances and may_be_related(earlier, later):
                self._chances[pair] = chances = compare(
                    earlier.in_full(pair[0]), later.in_full(pair[1]), strict=bool(later.speaker)
                )
                for side in (earlier, later):
                    if chances.new < 1 - POSSIBLE and not side.is_one_statement:
                        self._overview(side)

    def judge(self, candidate: Candidate, neighbours: Sequence[Neighbour]) -> Judgement:
        comparisons = []
        for near in neighbours:
            earlier, later = in_order(candidate.memory, near.memory)
            pair = _words(earlier), _words(later)
            first, second = (self._overviews.get(words) for words in pair)
            if pair in self._chances and not any(side and side.is_foreign for side in (first, second)):
                has_more = bool(first and first.says_several_things) and not earlier.is_one_statement
                has_more |= bool(earlier.traits & Trait.VITAL) and _lists_several(pair[0])
                comparisons.append(Comparison(near.memory, earlier, later, self._chances[pair], has_more))
        return verdict_on(comparisons)

    def _overview(self, memory: Memory) -> Overview:
        if (words := _words(memory)) not in self._overviews:
            self._overviews[words] = overview(words)
        return self._overviews[words]

    def classify(self, memory: Memory) -> None:
        """For a text that the reader did not find itself. Its writer's kind and category stand."""
        if memory.pk or memory.topic or memory.by_agent:
            return
        read = self._overview(memory)
        memory.topic = topic_of(read.category)
        is_an_episode = memory.kind == Kind.EPISODIC and read.sort in (Sort.FACT, Sort.INSTRUCTION)
        sort = Sort.EVENT if is_an_episode else read.sort
        memory.sort = memory.sort or corrected_sort(memory.text, sort, memory.stated_at)


def _lists_several(text: str) -> bool:
    return " and " in text and len(list(parts(text))) > 2


def _words(memory: Memory) -> str:
    return (
        memory.text.partition(": ")[2] or memory.text
        if memory.by_agent
        else memory.text.removeprefix(f"{memory.speaker}: ")
    )


def _peers(memory: Memory, before: Sequence[Memory], neighbours: Sequence[Neighbour], vectors: Vectors) -> list[Memory]:
    """The earlier candidates that would be among its nearest, were they stored, and the nearest on its topic."""
    before = [other for other in before if other.speaker == memory.speaker]
    if (own := vectors.by_text.get(embedded_text(memory))) is None:
        return before[-PEERS:]
    cosines = [float(np.dot(own, vectors.by_text[embedded_text(other)])) for other in before]
    nearest = sorted(map(Neighbour, before, cosines), key=lambda peer: -peer.similarity)
    bar = min(sorted((near.similarity for near in [*neighbours, *nearest]), reverse=True)[:PEERS], default=0)
    on_topic = [peer for peer in nearest if peer.memory.topic == memory.topic][:1]
    return [peer.memory for peer in nearest if peer.similarity >= bar or peer in on_topic]
