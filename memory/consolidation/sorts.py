"""What follows from a statement's sort: its kind, its dates, its least importance and its expiry. For any extractor."""

import re
from datetime import datetime, timedelta

from agents.models.agents import CRITICAL
from memory.models import Kind, Memory, Sort
from memory.text.amounts import MEASURES, REPORTS, quantities
from memory.text.dates import find_periods, is_arranged, spell_out
from memory.text.schedule import (
    ASKS_FOR_A_REMINDER,
    BARE_NOTE,
    LEAVES_THE_LIST,
    day_for,
    day_surely_ahead,
    is_an_appointment,
    opens_a_ticket,
)
from memory.text.traits import is_vital

OCCASIONS = (Sort.EVENT, Sort.AMOUNT)
AHEAD = (Sort.PLAN, Sort.TASK, Sort.STATE)  # whose dates are read forward
STATE_LASTS = timedelta(days=10)  # unless it says for how long
LEAST_IMPORTANCE = {Sort.INSTRUCTION: CRITICAL, Sort.FACT: 0.5, Sort.TASK: 0.5, Sort.PLAN: 0.5}
PASSING = 0.4  # the importance from which anything is worth keeping
UNITS = {"day": 1, "week": 7, "fortnight": 14, "month": 31}
FOR_A_WHILE = re.compile(rf"\b(?:for|another|next) (?:the next )?(\w+ )?(?:more |of )?({'|'.join(UNITS)})s?\b", re.I)
NOON = 12  # at which a day is the same day in most time zones
UNCOUNTED = 6  # how many units "three", "a few" and the like are taken for


def is_occasion(memory: Memory) -> bool:
    """Something that happened once. Memories from before there were sorts go by their kind."""
    return memory.sort in OCCASIONS or (not memory.sort and memory.kind == Kind.EPISODIC)


def is_passing_state(memory: Memory) -> bool:
    """Its expiry is an extractor's guess, and no caller's wish."""
    return memory.sort == Sort.STATE and memory.position is not None and memory.kind == Kind.EPISODIC


def state_ends(text: str, said_at: datetime) -> datetime:
    named = [period.end for period in find_periods(text, said_at, ahead=True) if period.relative]
    return max([said_at + _duration(text), *named])


def corrected_sort(text: str, sort: str, now: datetime) -> str:
    """Some wordings settle it, whatever an extractor made of them."""
    if sort == Sort.STATE and is_vital(text):
        return Sort.FACT
    if LEAVES_THE_LIST.search(text):
        return Sort.EVENT
    if sort in (Sort.FACT, Sort.STATE, Sort.EVENT) and (opens_a_ticket(text) or ASKS_FOR_A_REMINDER.match(text)):
        return Sort.TASK
    if sort in (Sort.FACT, Sort.EVENT) and is_arranged(text, now):
        return Sort.PLAN
    is_measured = sort == Sort.EVENT and any(one.is_money or one.unit in MEASURES for one in quantities(text))
    if is_measured:
        return Sort.AMOUNT if REPORTS.search(text) else sort
    may_be_ahead = sort == Sort.EVENT or (sort == Sort.FACT and BARE_NOTE.fullmatch(text))
    return Sort.PLAN if may_be_ahead and is_an_appointment(text, now) else sort


def date_written(memory: Memory, now: datetime) -> None:
    """Give a text that was written directly the day that it is for, or an amount the day that it names."""
    if memory.sort == Sort.AMOUNT:
        period = next((period for period in find_periods(memory.text, now) if period.end <= now), None)
    else:
        period = (day_for if memory.sort in (Sort.PLAN, Sort.TASK) else day_surely_ahead)(memory.text, now)
    if period and not period.start <= now < period.end:
        memory.occurred_at = period.start.replace(hour=NOON)


def apply_sort(memory: Memory, sort: str, now: datetime) -> None:
    """`now` is when it was said, in the speaker's time zone."""
    sort = corrected_sort(memory.text, sort, now)
    period = day_for(memory.text, now) if sort in (Sort.PLAN, Sort.TASK) else None
    period = period or next(find_periods(memory.text, now, ahead=sort in AHEAD), None)
    is_dated = sort in OCCASIONS or (sort == Sort.PLAN and period is not None)
    memory.sort = sort
    memory.kind = Kind.PROCEDURAL if sort == Sort.INSTRUCTION else Kind.EPISODIC if is_dated else Kind.SEMANTIC
    if memory.importance >= PASSING:
        is_critical = sort == Sort.FACT and is_vital(memory.text)
        memory.importance = max(memory.importance, CRITICAL if is_critical else LEAST_IMPORTANCE.get(Sort(sort), 0))
    is_about_then = period and (is_dated or sort == Sort.TASK or (sort == Sort.FACT and period.relative))
    if period and is_about_then and not period.start <= now < period.end:
        memory.occurred_at = period.start.replace(hour=NOON)
    if sort == Sort.STATE:
        memory.kind = Kind.EPISODIC
        memory.expires_at = state_ends(memory.text, now)
    if sort != Sort.INSTRUCTION:
        spelt = spell_out(memory.text, now, ahead=sort in AHEAD, weekdays=sort != Sort.FACT)
        memory.text = spelt[0].upper() + spelt[1:] if memory.text[0].isupper() else spelt


def _duration(text: str) -> timedelta:
    if not (found := FOR_A_WHILE.search(text)):
        return STATE_LASTS
    count = (found[1] or "1").strip()
    units = int(count) if count.isdecimal() and len(count) < 4 else UNCOUNTED
    return max(timedelta(days=units * UNITS[found[2].casefold()]), STATE_LASTS)
