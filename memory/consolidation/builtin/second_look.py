"""Finds what the tagger passed over and the profile, the agenda or a total would be wrong without."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory.consolidation.sorts import PASSING
from memory.models import Sort
from memory.reader.phrasing import standing_alone
from memory.reader.statements import LeftOut, Statement
from memory.text.amounts import MEASURES, quantities
from memory.text.echoes import BLANK
from memory.text.schedule import ASKS_FOR_A_REMINDER, closes_something
from memory.text.sentences import Span, trimmed
from memory.text.traits import REACTION, is_of_oneself, is_question
from memory.text.wording import Wording

LONGEST = 200  # characters
CONFIDENCE = 0.5
ALLERGY_IMPORTANCE = 0.9
I_DID = re.compile(
    r"\b(?:i|we|me)\b.*\b(?:spent|paid|bought|grabb(?:ed|ing)|picked up|treated myself|walked|ran|cycled|swam|slept)\b"
    r"|\bcost me\b|\bmy [$£€]\d.*\b(?:today|this morning|yesterday)\b",
    re.I,
)
SUPPOSES = re.compile(r"\b(?:if|say|suppose|imagine|wish|would)\b", re.I)
ONLY_IMAGINES = re.compile(r"\W*(?:(?:what )?if|say|suppose|imagine)\b", re.I)
CARRIES_A_REMEDY = re.compile(
    r"(?:i )?(?:always )?(?:carry|need|use) (?:an? |my )?(?:epi-?pen|inhaler|insulin)\b", re.I
)
JOINS = re.compile(r"[\s,;:.!–-]*(?:(?:and|but|so|btw|fyi),? )?")


def with_second_look(text: str, found: Sequence[Statement | LeftOut]) -> Iterator[Statement | LeftOut]:
    """Also looks at the rest of a sentence that has a statement."""
    for read, end in zip(found, [*(one.span.start for one in found[1:]), len(text)], strict=False):
        if isinstance(read, LeftOut):
            yield (read.reason in ("talk", "request") and _statement(text, read.span)) or read
            continue
        yield read
        joint = JOINS.match(text, read.span.end)
        rest = trimmed(text, joint.end(), end) if joint and joint.end() < end else None
        if rest and (more := _statement(text, rest)) and more.sort == Sort.AMOUNT:
            yield more
        elif rest and read.category == "health" and _is_their_remedy(read.text, rest.of(text)):
            yield replace(read, span=rest, text=standing_alone(rest.of(text)), sort=Sort.FACT)


def _is_their_remedy(condition: str, words: str) -> bool:
    """As in "nut allergy btw, carry an epipen"."""
    is_plain = len(words) <= LONGEST and BLANK not in words and not is_question(words)
    return is_plain and bool(CARRIES_A_REMEDY.match(words)) and not Wording(condition).others


def _statement(text: str, span: Span) -> Statement | None:
    words = span.of(text)
    if len(words) > LONGEST or BLANK in words or not (sort := _sort(words)):
        return None
    category, importance = ("health", ALLERGY_IMPORTANCE) if sort == Sort.FACT else ("activities", PASSING)
    return Statement(span, standing_alone(words), CONFIDENCE, sort, category, importance, only_ends=sort == Sort.EVENT)


def _sort(words: str) -> str:
    if ASKS_FOR_A_REMINDER.match(words):
        return Sort.TASK
    if is_question(words):
        return ""
    if REACTION.search(words) and is_of_oneself(words) and not ONLY_IMAGINES.match(words):
        return Sort.FACT
    is_measured = any(one.is_money or one.unit in MEASURES for one in quantities(words))
    if is_measured and I_DID.search(words) and not SUPPOSES.search(words):
        return Sort.AMOUNT
    return Sort.EVENT if closes_something(words) else ""
