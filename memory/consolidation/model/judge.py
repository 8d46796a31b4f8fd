"""Asks a model, in one call, how the candidates stand to what is known."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents.errors import PromptTooLong
from agents.scope import tenant_scope
from memory.consolidation.candidates import Candidate, Judge, Judgement, Neighbour, Transcript
from memory.consolidation.model import prompts
from memory.consolidation.model.asking import CutShort, ask, index_of, list_in, text_in
from memory.consolidation.model.background import may_be_shown, standing_facts
from memory.consolidation.neighbours import find_neighbours
from memory.models import Collection, Memory, Status, Verdict
from memory.store.vectors import Vectors, vectors_for
from memory.text.grammar.content import content
from memory.text.secrets import MASK, mask_secrets
from memory.text.sentences import gist
from memory.text.wording import Wording

Opinions = dict[Candidate, tuple[Judgement, list[Memory]]]  # each with the memories that the model was shown

NEAREST = 10  # known memories that are pointed out for each candidate
VERDICTS = {"ADD": Verdict.ADD, "NOOP": Verdict.REPEAT, "UPDATE": Verdict.UPDATE, "DELETE": Verdict.SUPERSEDE}


class ModelJudge:
    """Follows the model for what it saw. The `fallback` judges whatever it passed over, or has changed since."""

    def __init__(self, transcript: Transcript, fallback: Judge) -> None:
        self._transcript, self._fallback = transcript, fallback
        self._collection: Collection | None = None
        self._candidates: Sequence[Candidate] = ()
        self._opinions: Opinions = {}

    def study(self, collection: Collection | None, candidates: Sequence[Candidate], vectors: Vectors) -> None:
        self._fallback.study(collection, candidates, vectors)
        if collection:
            self._collection, self._candidates = collection, candidates
            peers = {one: self._suspects(one, candidates[:place]) for place, one in enumerate(candidates)}
            self._opinions = opinions_on(collection, self._transcript, candidates, vectors, peers)

    def _suspects(self, candidate: Candidate, before: Sequence[Candidate]) -> list[Memory]:
        """The candidates of earlier messages that it may end. They are not stored yet, so no search finds them."""
        earlier = [Neighbour(one.memory, 0) for one in before if one.memory.position != candidate.memory.position]
        judgement = self._fallback.judge(candidate, earlier)
        return [*judgement.doubted, *(judgement.targets if judgement.verdict == Verdict.SUPERSEDE else ())]

    def is_behind(self, collection: Collection) -> bool:
        return self._fallback.is_behind(collection)

    def catch_up(self, collection: Collection | None, candidates: Sequence[Candidate], vectors: Vectors) -> None:
        self._fallback.catch_up(collection, candidates, vectors)

    def judge(self, candidate: Candidate, neighbours: Sequence[Neighbour]) -> Judgement:
        # The model has said that the facts of one message are all true.
        together = {one.memory.pk for one in self._candidates if one.memory.position == candidate.memory.position}
        neighbours = [near for near in neighbours if near.memory.pk not in together]
        if candidate not in self._opinions:
            return self._fallback.judge(candidate, neighbours)
        opinion, shown = self._opinions[candidate]
        peers = self._collection.with_peers() if self._collection else []
        current = Memory.objects.filter(collection__in=peers, status=Status.ACTIVE)
        wordings = {old.pk: old.text for old in opinion.targets}
        targets = [old for old in current.filter(pk__in=filter(None, wordings)) if old.text == wordings[old.pk]]
        if targets and (len(targets) == len(wordings) or opinion.verdict == Verdict.SUPERSEDE):
            return replace(opinion, targets=targets)
        seen = {memory.pk for memory in shown} - wordings.keys()
        unseen = self._fallback.judge(candidate, [near for near in neighbours if near.memory.pk not in seen])
        return unseen if opinion.targets or unseen.verdict != Verdict.ADD else replace(opinion, doubted=unseen.doubted)


def opinions_on(
    collection: Collection,
    transcript: Transcript,
    candidates: Sequence[Candidate],
    vectors: Vectors,
    peers: Mapping[Candidate, list[Memory]],
) -> Opinions:
    """Ask the model about each candidate's neighbours. Any wording that it proposes is embedded into `vectors`."""
    with tenant_scope(collection.tenant_id, fixed_plans=True):
        neighbours = {
            candidate: find_neighbours(collection, candidate.memory, vectors.comparable(collection, candidate.memory))
            for candidate in candidates
        }
    standing = {
        labels: standing_facts(collection.tenant_id, collection.pk, list(labels))
        for labels in {tuple(candidate.memory.labels) for candidate in candidates}
    }
    offered = {
        candidate: known
        for candidate, near in neighbours.items()
        if may_be_shown(candidate.memory)
        and (known := peers.get(candidate, []) + _offered(candidate, near, standing[tuple(candidate.memory.labels)]))
    }
    opinions = ask_verdicts(transcript, offered)
    reworded = [
        Memory(text=opinion.text, speaker=opinion.targets[0].speaker)
        for opinion, _ in opinions.values()
        if opinion.text
    ]
    vectors.by_text.update(vectors_for(reworded).by_text)
    return opinions


def ask_verdicts(transcript: Transcript, offered: dict[Candidate, list[Memory]]) -> Opinions:
    """A candidate that the model passes over is left to the built-in judge."""
    if not offered:
        return {}
    known = list({memory.pk or -id(memory): memory for memories in offered.values() for memory in memories}.values())
    transcript.shown |= {memory.pk for memory in known if memory.pk}
    # Small numbers in place of ids: they are copied faithfully, and can name nothing that was not offered.
    material = {
        "known": [_shown(place, memory) for place, memory in enumerate(known)],
        "candidates": [
            _shown(place, candidate.memory) | {"nearest": list(map(known.index, memories[:NEAREST]))}
            for place, (candidate, memories) in enumerate(offered.items())
        ],
    }
    candidates = list(offered)
    try:
        answer = ask(transcript, prompts.JUDGE, material, prompts.verdicts_schema(len(candidates)))
    except (CutShort, PromptTooLong) as error:
        if len(candidates) == 1:
            if isinstance(error, CutShort) or len(known) == 1:
                raise
            return ask_verdicts(transcript, {candidates[0]: known[: len(known) // 2]})
        halves = candidates[::2], candidates[1::2]
        first, second = (
            ask_verdicts(transcript, {candidate: offered[candidate] for candidate in half}) for half in halves
        )
        return first | second
    opinions: Opinions = {}
    for record in answer["verdicts"]:
        place = (
            index_of(record.get("candidate", 0 if len(candidates) == 1 else None)) if isinstance(record, dict) else None
        )
        if place is not None and place < len(candidates):
            candidate = candidates[place]
            opinions.setdefault(candidate, _opinion(record, candidate, known, offered[candidate]))
    return opinions


def _offered(candidate: Candidate, neighbours: list[Neighbour], standing: list[Memory]) -> list[Memory]:
    """What it may repeat or end, the nearest first. A new job is often nothing like the old one in words."""
    nearest = [near.memory for near in neighbours if near.memory.status == Status.ACTIVE and may_be_shown(near.memory)]
    others = [memory for memory in standing if memory.pk != candidate.memory.pk]
    return list(dict.fromkeys(nearest + others))


def _shown(place: int, memory: Memory) -> dict[str, Any]:
    return {"n": place, "text": gist(memory.text), "said": memory.stated_at.date().isoformat()}


def _opinion(
    record: dict[str, Any], candidate: Candidate, known: list[Memory], offered: list[Memory]
) -> tuple[Judgement, list[Memory]]:
    verdict = VERDICTS.get(text_in(record, "verdict", 10).upper())
    reason = mask_secrets(text_in(record, "reason", 500)) or "The model gave no reason."
    if verdict == Verdict.ADD:
        return Judgement(verdict, reason), offered
    places = list(map(index_of, list_in(record, "known")))
    targets = [known[place] for place in places if place is not None and place < len(known) and known[place] in offered]
    if verdict is None or not targets or len(targets) < len(places):
        anomaly = (
            "The model's verdict was unknown or named a memory that it was not offered, so nothing known was changed."
        )
        return Judgement(Verdict.ADD, anomaly), offered
    text = text_in(record, "text", 2_000)
    if verdict == Verdict.UPDATE and (objection := _objection_to_merging(targets[0], candidate.memory, text)):
        return Judgement(Verdict.ADD, objection), []
    if verdict == Verdict.SUPERSEDE:
        rest = text if len(targets) == 1 and _is_a_part(text, targets[0], candidate.memory) else ""
        return Judgement(verdict, reason, targets, rest), offered
    merged = text if verdict == Verdict.UPDATE else ""
    return Judgement(verdict, reason, targets[:1], merged), offered


def _objection_to_merging(known: Memory, new: Memory, text: str) -> str:
    first, second = Wording(known.text), Wording(new.text)
    if any(one.others and one.others.isdisjoint(other.terms) for one, other in ((first, second), (second, first))):
        return "The model would have combined facts about different people, so both are kept."
    wording = content(text or new.text)
    # An update that drops what either of them said would lose it.
    keeps_both = all(len(wording & (own := content(memory.text))) >= len(own) / 2 for memory in (known, new))
    if not keeps_both or MASK in mask_secrets(text):
        return "The model's combined wording left too much out, so both are kept."
    return ""


def _is_a_part(text: str, known: Memory, new: Memory) -> bool:
    """Whether the text says some of what the known memory does, in its words, and more than the new fact."""
    return content(text) < content(known.text) and not content(text) <= content(new.text)
