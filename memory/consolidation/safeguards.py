"""What no judge may do, be it the reader or a model. No writes."""

from collections.abc import Collection as Ids
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from django.db.models import QuerySet

from agents.base.compiled import compiled
from memory.consolidation import changes
from memory.consolidation.candidates import Candidate, Judgement, Neighbour
from memory.consolidation.chronology import in_order, with_other_words
from memory.consolidation.sorts import OCCASIONS
from memory.models import Collection, Kind, Memory, Sort, Status, Verdict
from memory.text.amounts import UNITS, quantities
from memory.text.terms import terms
from memory.text.traits import Trait
from memory.text.wording import Wording

JUST_BEFORE = 4  # messages
CORRECTS_WITHIN = timedelta(days=2)


def same_wording(collection: Collection, memory: Memory) -> Memory | None:
    """Memories with the caller's own ids are left out: two ids mean two records, whatever they say."""
    if memory.external_id is not None:
        return None
    return next((other for other in _worded(collection.pk, memory.fingerprint) if other.pk != memory.pk), None)


@compiled
def _worded(collection: int, fingerprint: int) -> QuerySet[Memory]:
    current = Memory.objects.filter(collection=collection, status=Status.ACTIVE, external_id=None)
    return current.exclude(kind=Kind.EXCERPT).filter(fingerprint=fingerprint)


def corrected_by(collection: Collection, candidate: Candidate, neighbours: Sequence[Neighbour]) -> list[Memory]:
    """The one way in which an amount or an event ends another: "sorry, make that £54"."""
    new, known = candidate.memory, [near.memory for near in neighbours if candidate.is_correction]
    slips = [
        old
        for old in known
        if old.sort in OCCASIONS and old.status == Status.ACTIVE and not old.pinned and old.speaker == new.speaker
        if old.collection_id == collection.pk and not old.by_agent
        if _differs_in_one_word(old, new) or _is_the_same_amount(old, new)
    ]
    return sorted(slips, key=lambda old: (old.stated_at, old.pk))[-1:]


def _differs_in_one_word(old: Memory, new: Memory) -> bool:
    is_just_before = old.session_id == new.session_id and 0 < (new.position or 0) - (old.position or 0) <= JUST_BEFORE
    return is_just_before and len(set(old.text.split()) - set(new.text.split())) == 1


def _is_the_same_amount(old: Memory, new: Memory) -> bool:
    """It is in the same unit and for the same thing."""
    units = [{quantity.unit for quantity in quantities(one.text)} for one in (old, new)]
    things = [set(filter(str.isalpha, Wording(one.text).values)) - {*UNITS, *terms(one.speaker)} for one in (old, new)]
    is_recent = timedelta() <= new.stated_at - old.stated_at <= CORRECTS_WITHIN
    return old.sort == Sort.AMOUNT and is_recent and bool(units[0] & units[1] and things[0] & things[1])


def safeguarded(collection: Collection, memory: Memory, judgement: Judgement, spared: Ids[int] = ()) -> Judgement:
    """The `spared` memories are treated as pinned."""
    if any(not _may_affect(collection, memory, known) for known in judgement.targets):
        allowed = [known for known in judgement.targets if _may_affect(collection, memory, known)]
        if not allowed:
            return Judgement(Verdict.ADD, "What it bears on is someone else's, so both are kept.")
        judgement = replace(judgement, targets=allowed, text="")
    if judgement.verdict in (Verdict.REPEAT, Verdict.UPDATE):
        known = judgement.targets[0]
        if known.collection_id != collection.pk or known.by_agent != memory.by_agent:
            return Judgement(Verdict.ADD, "Someone else has said much the same. Each keeps their own words.")
        if judgement.verdict == Verdict.UPDATE and (known.pinned or known.pk in spared):
            return Judgement(Verdict.ADD, "What it adds to was pinned or edited, and keeps its words.")
        return _safe_merge(collection, memory, judgement)
    if memory.expires_at and (judgement.verdict == Verdict.SUPERSEDE or judgement.doubted):
        later = [known for known in judgement.targets if in_order(memory, known)[0] is memory]
        return Judgement(Verdict.SUPERSEDE if later else Verdict.ADD, "It will expire, so it replaces nothing.", later)
    if (
        judgement.verdict == Verdict.SUPERSEDE
        and judgement.text
        and judgement.targets[0].collection_id != collection.pk
    ):
        reason = "It ends a part of what another member said, so both are kept."
        return Judgement(Verdict.ADD, reason, doubted=judgement.targets)
    return _safe_ending(memory, judgement, spared) if judgement.verdict == Verdict.SUPERSEDE else judgement


def _may_affect(collection: Collection, memory: Memory, known: Memory) -> bool:
    """An agent's work never ends a person's words, and a member's "I" stays theirs."""
    earlier, later = in_order(memory, known)
    if later.by_agent and not earlier.by_agent:
        return False
    return known.collection_id in (None, collection.pk) or not (memory.traits | known.traits) & Trait.OF_ONESELF


def _safe_ending(memory: Memory, judgement: Judgement, spared: Ids[int]) -> Judgement:
    conflicts = [old for old in judgement.targets if not (memory.sort in OCCASIONS and old.sort in OCCASIONS)]
    kept = [old for old in conflicts if in_order(memory, old)[0].pinned or old.metadata != memory.metadata]
    kept += [old for old in conflicts if old.pk in spared and in_order(memory, old)[0] is old]
    doubted = [*judgement.doubted, *kept]
    if ended := [old for old in conflicts if old not in kept]:
        return replace(judgement, targets=ended, doubted=doubted)
    if kept:
        reason = "It conflicts with a memory that is pinned, edited or has other metadata, so both are kept."
        return Judgement(Verdict.ADD, reason, doubted=doubted)
    return Judgement(Verdict.ADD, "Events and amounts never end one another.", doubted=doubted)


def _safe_merge(collection: Collection, memory: Memory, judgement: Judgement) -> Judgement:
    known = judgement.targets[0]
    if memory.kind == Kind.EPISODIC and memory.metadata and memory.metadata != known.metadata:
        return Judgement(Verdict.ADD, "Its metadata marks it as another event.")
    if any(known.metadata.get(key, value) != value for key, value in memory.metadata.items()):
        return Judgement(Verdict.ADD, "It has other metadata, so both are kept.")
    if changes.would_outlast(memory, known):
        return Judgement(Verdict.ADD, "It is a standing fact, and was known only as an event.")
    if memory.external_id is not None or (judgement.verdict == Verdict.UPDATE and known.external_id is not None):
        return Judgement(Verdict.ADD, "A record with the caller's own id is not merged with another.")
    reworded = with_other_words(known, judgement.text or memory.text)
    reworded.pk = known.pk
    if judgement.verdict == Verdict.UPDATE and same_wording(collection, reworded):
        return replace(judgement, verdict=Verdict.REPEAT)
    return judgement
