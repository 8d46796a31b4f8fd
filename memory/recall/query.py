"""Reads a query: its terms, the people it names and the time it is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from memory.text.dates import Period, find_periods
from memory.text.english import STOP_WORDS
from memory.text.terms import fold, terms
from memory.text.wishes import AgendaWish, agenda_wish

MOST_TERMS = 64
MOST_PERIODS = 6
NAME_WORD = re.compile(r"(\w+)(?:['’]s\b)?")
AMBIGUOUS_NAMES = STOP_WORDS | {"will", "may", "user", "assistant"}

ASKS_WHEN = re.compile(
    r"\b(when (did|was|is|were|are|will|do|does|has|have)|how long|(what|which) (year|month|date|day)"
    r"|how many (days|weeks|months|years))\b",
    re.I,
)
# The assistant's own words are wanted when the query asks what it said, or for an account of the whole exchange.
ASKS_ASSISTANT = re.compile(
    r"\b((did|have|had) you\b|you('ve| have| had)? (\w+ed|said|told|gave|wrote|made|sent|came up)\b"
    r"|your (\w+ )?(advice|answer|suggestion|recommendation|idea|list|explanation)s?\b|the assistant\b"
    r"|we (discussed|talked)|(previous|earlier|last) (chat|conversation)|summar|recap)",
    re.I,
)
ASKS_WHY = re.compile(r"\b(why|how come|reasons?|what (led|caused|made))\b", re.I)
LOOKS_BACK = re.compile(r"\b(did|was|were|had|happened|said|told|been|have i|have we)\b", re.I)
AROUND = timedelta(days=10)
LIFETIME = timedelta(days=36_500)


@dataclass(frozen=True)
class Query:
    text: str
    subject: str  # the text without the speakers' names, which say whose words to look at, not what about
    terms: list[str]
    speakers: list[str]
    name_terms: list[str]
    periods: list[tuple[datetime, datetime]]
    other_terms: int  # how many are not part of a date
    asks_when: bool
    asks_why: bool
    asks_assistant: bool
    agenda: AgendaWish | None


def read_query(text: str, *, speakers: Sequence[str], now: datetime) -> Query:
    """`now` is in the user's time zone."""
    found = list(islice(find_periods(text, now), MOST_PERIODS))
    periods, agenda = spans_of(text, found, now, looks_back=bool(LOOKS_BACK.search(text))), agenda_wish(text, now)
    named, subject = _take_names(text, speakers)
    words = subject
    for period in found if periods or agenda else ():
        if period.relative:
            # "Last week" in an old message means another week.
            words = words.replace(period.phrase.of(text), " ")
    distinct = list(dict.fromkeys(terms(words)))
    if named and not distinct:
        subject = text
    if len(distinct) > MOST_TERMS:
        # A long message tends to make its point at one end or the other.
        distinct = distinct[: MOST_TERMS // 2] + distinct[-MOST_TERMS // 2 :]
    dates = {term for period in found for term in terms(period.phrase.of(text))}
    name_terms = [term for term in dict.fromkeys(terms(" ".join(named))) if term not in distinct]
    return Query(
        text=text,
        subject=subject,
        terms=distinct or name_terms,
        speakers=named,
        name_terms=name_terms,
        periods=periods,
        other_terms=len(agenda.about if agenda else set(distinct) - dates),
        asks_when=bool(ASKS_WHEN.search(text)),
        asks_why=bool(ASKS_WHY.search(text)),
        asks_assistant=bool(ASKS_ASSISTANT.search(text)),
        agenda=agenda,
    )


def _take_names(text: str, speakers: Sequence[str]) -> tuple[list[str], str]:
    """A speaker is named by any word of their name."""
    by_word: dict[str, list[str]] = {}
    for speaker in speakers:
        for word in re.findall(r"[^\W_]{2,}", fold(speaker)):
            by_word.setdefault(word, []).append(speaker)
    named: dict[str, None] = {}

    def take(match: re.Match[str]) -> str:
        word = fold(match[1])
        if word not in by_word or (word in AMBIGUOUS_NAMES and not (match[1].istitle() and match.start())):
            return match[0]
        named.update(dict.fromkeys(by_word[word]))
        return ""

    subject = NAME_WORD.sub(take, text) if by_word else text
    return list(named), subject


def spans_of(text: str, periods: list[Period], now: datetime, *, looks_back: bool) -> list[tuple[datetime, datetime]]:
    """When the wanted words were said."""
    spans: list[tuple[datetime, datetime]] = []
    previous_end = 0
    for period in periods:
        start, end = period.start, period.end
        lead = text[max(period.phrase.start - 8, 0) : period.phrase.start + 7].lower().split()
        between = text[previous_end : period.phrase.start + 8]
        previous_end = period.phrase.end
        # "What should I cook tonight?" is not a question about what was said today.
        if start > now or (period.relative and end > now and not looks_back):
            continue
        if spans and re.match(r" ?(and|to|until|through|-|–)[ \d]", between):
            earlier = spans.pop()
            start, end = min(start, earlier[0]), max(end, earlier[1])
        elif "since" in lead:
            end = max(now, end)
        elif "before" in lead:
            # Before a day is the days before it. Before a month or a year is all earlier time.
            start, end = (start - AROUND, end) if end - start < AROUND else (start - LIFETIME, start)
        elif "after" in lead:
            start, end = (start, end + AROUND) if end - start < AROUND else (end, max(now, end + AROUND))
        elif "until" in lead:
            start -= LIFETIME
        spans.append((start, end))
    return spans
