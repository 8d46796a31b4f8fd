"""Finds the current memories that answer a question, as opposed to those that are only on its subject."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from agents.access.actor import Actor
from agents.models import Agent
from agents.scope import release_connection
from memory.context.items import has_ended
from memory.context.selection import is_beside_the_point, is_worth_a_line
from memory.models import LEARNED_KINDS, Kind, Memory, Status
from memory.reader.relations import chance_of_answering
from memory.reader.statements import overview
from memory.recall import Hit, ask, search_reach
from memory.recall.reach import Reach
from memory.store.filters import Filters
from memory.store.reads import told_to
from memory.text.names import with_the_name_alike
from memory.text.quoting import is_code
from memory.text.sentences import sentences
from memory.text.terms import terms
from memory.text.terse import without_shorthand
from memory.text.traits import Trait, is_question
from memory.text.wishes import asks_what_was

MOST_FACTS, MOST_EXCERPTS = 16, 4  # that the answerer reads
ANSWERS = 0.47  # the least chance
SAID_IN_PASSING = 0.7  # of its chance, for a sentence that the reader did not keep
AS_GOOD, AS_SURE = 0.62, 0.8  # of the best one's chance
SUPPOSES = re.compile(r"\b(?:if|wish|imagine|suppose|pretend)\b", re.I)
WHAT_IS_MY = re.compile(r"wh(?:at|o)(?:['’]?s| is| are) ((?:my|our) [^?]{1,80})\?*", re.I)
WHEN_IS_THE = re.compile(r"when(?:['’]?s| is| was) (?:the|my|our) ", re.I)
SAME_OCCASION = 0.35  # cosine
UNREAD_ANSWERS = 0.6  # the recall score that stands in for it where it cannot read the language


@dataclass(frozen=True)
class Clue:
    hit: Hit
    words: str
    chance: float = 0

    @property
    def memory(self) -> Memory:
        return self.hit.memory


@dataclass(frozen=True)
class Evidence:
    answering: list[Clue]  # in the order in which to tell them
    near: list[Clue]  # all that was looked at and still holds, the likeliest first
    degraded: list[str]


def find_evidence(actor: Actor, reach: Reach, agent: Agent, question: str, now: datetime, filters: Filters) -> Evidence:
    user, asked = reach.user, ask(reach, question, now)

    def search(limit: int, **narrowed: object) -> tuple[list[Hit], list[str], bool]:
        wanted = replace(filters, **narrowed)  # type: ignore[arg-type]
        found = search_reach(actor, reach, asked, limit=limit, filters=wanted)
        hits = [hit for hit in found.hits if not is_beside_the_point(hit.memory, user, question)]
        return [hit for hit in hits if is_worth_a_line(hit.memory)], found.degraded, found.query.asks_assistant

    facts, degraded, asks_assistant = search(
        MOST_FACTS, kinds=LEARNED_KINDS, statuses=[Status.ACTIVE, Status.SUPERSEDED]
    )
    said = [
        hit
        for hit in search(4 * MOST_EXCERPTS, kinds=[Kind.EXCERPT])[0]
        if not (hit.memory.outdated or is_code(hit.memory.text))
        and (asks_assistant or not hit.memory.traits & Trait.BY_ASSISTANT)
    ]
    release_connection()
    clues = [Clue(hit, hit.memory.summary or hit.memory.text) for hit in facts]
    clues += [clue for hit in said[:MOST_EXCERPTS] if (clue := _best_sentence(hit, question, facts))]
    if clues and overview(question).is_foreign:
        clues = [replace(clue, chance=float(clue.hit.score >= UNREAD_ANSWERS) * clue.hit.score) for clue in clues]
    else:
        clues = [replace(clue, chance=_chance(clue, question, user)) for clue in clues]
    wants_ended = asks_what_was(question)
    near = sorted(clues if wants_ended else _current(clues), key=lambda clue: -clue.chance)
    return Evidence(_answering(near, wants_ended=wants_ended), near, degraded)


def _best_sentence(hit: Hit, question: str, facts: list[Hit]) -> Clue | None:
    """Unless a fact was learned from that message, and says it better."""
    memory, wanted = hit.memory, set(terms(question))
    told = [span.of(memory.text) for span in sentences(memory.text) if _asserts(span.of(memory.text))]
    best = max(told, key=lambda sentence: len(wanted.intersection(terms(sentence))), default="")
    own = [
        fact.memory
        for fact in facts
        if (fact.memory.session_id, fact.memory.position) == (memory.session_id, memory.position)
    ]
    is_covered = any(wanted.intersection(terms(best)) <= set(terms(fact.text)) for fact in own)
    return None if is_covered or not best else Clue(hit, best)


def _asserts(sentence: str) -> bool:
    return not (is_question(sentence) or SUPPOSES.search(sentence))


def _chance(clue: Clue, question: str, user: str) -> float:
    """The answerer learned from near misses, and can be fooled by what is far off. Recall's score rules that out."""
    most = clue.hit.score**0.25 * (SAID_IN_PASSING if clue.memory.kind == Kind.EXCERPT else 1)
    words, asked = clue.memory.in_full(clue.words), WHAT_IS_MY.fullmatch(question.strip())
    is_literal = asked and re.match(rf"{re.escape(asked[1])} (?:is|are) ", words, re.I)
    if is_literal and words != clue.words:  # "Marek here" has no word of "what's my name", so it scores low
        return max(most, ANSWERS)
    if most < ANSWERS:  # whatever the answerer says, and reading one takes longer than the recall
        return 0
    if _is_the_date_of_something_else(clue, question):
        return 0
    is_theirs = clue.memory.traits & Trait.OF_ONESELF
    words = told_to(user, clue.hit.memory, words) if is_theirs else clue.memory.attributed(words)
    words, question = with_the_name_alike(words, question)
    chance = 1 if is_literal else chance_of_answering(words, without_shorthand(question))
    return chance * most


def _is_the_date_of_something_else(clue: Clue, question: str) -> bool:
    """To the answerer, nearly any date answers "When is the party?"."""
    is_far = clue.hit.similarity is not None and clue.hit.similarity < SAME_OCCASION
    return bool(is_far and WHEN_IS_THE.match(question.strip())) and not set(terms(question)) & set(terms(clue.words))


def _current(clues: list[Clue]) -> list[Clue]:
    """What replaced the best answer is the answer now, even if it is only "sold it"."""
    by_id = {clue.memory.pk: clue for clue in clues}
    best = max(clues, key=lambda clue: clue.chance, default=None)
    for _ in clues:
        if not (best and has_ended(best.memory) and (later := by_id.get(best.memory.replaced_by_id or 0))):
            break
        best = by_id[later.memory.pk] = replace(later, chance=best.chance)
    return [clue for clue in by_id.values() if not has_ended(clue.memory)]


def _answering(near: list[Clue], *, wants_ended: bool) -> list[Clue]:
    """The latest first, since it may have replaced another unnoticed."""
    good = [clue for clue in near if clue.chance >= max(ANSWERS, AS_GOOD * near[0].chance)]
    good = [clue for clue in good if clue.memory.kind != Kind.EXCERPT] or good[:1]
    # A second answer is on the first one's topic, or nearly as sure.
    good = [one for one in good if one.memory.topic == good[0].memory.topic or one.chance >= AS_SURE * good[0].chance]
    return sorted(
        good[:4], key=lambda clue: (has_ended(clue.memory) == wants_ended, clue.memory.stated_at), reverse=True
    )
