"""Reads what a statement says about time ahead: the day that it is for, and whether it opens or closes something."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from memory.text.dates import COUNTS, Period, find_periods
from memory.text.english import WEEKDAYS
from memory.text.grammar.lexicon import PAST_VERB
from memory.text.sentences import Span

DAY = timedelta(days=1)
LONGEST = 600  # characters in which a day is sought
_COUNT = rf"\d{{1,3}}|{'|'.join(COUNTS)}"
_NTH = r"(?:st|nd|rd|th)\b(?!\ (?:floor|time|birthday|anniversary|grade|edition|year|place|street|ave))"
# Ways to name a day that are safe to read only in what is known to lie ahead.
CASUAL = re.compile(
    rf"""\b(?:
      (?<!every\ )(?<!each\ )(?<!last\ )
      (?P<weekday>{"|".join(WEEKDAYS)}|tues?|weds?|thurs?|fri|mon|sat(?=\ \d|\ at\ \d|$)|(?<=on\ )(?:sat|sun))\b
      (?!,?\ (?:the\ )?\d\d?{_NTH})
    | (?P<tomorrow>tmrw?|tmw|tomoz|tomo|2moro|tomm?orr?ow)\b
    | (?:(?<=the\ )|(?<=on\ )|(?<=day\ )|(?<=mon\ )|(?<=fri\ )|(?<=sat\ )|(?<=by\ ))(?P<nth>[12]?\d|3[01]){_NTH}
    | in\ (?:a\ (?=few|couple))?(?P<count>{_COUNT})\ (?:of\ )?(?P<unit>day|week|fortnight|month)s?\b
    | (?:the|at)\ (?P<weekend>weekend)\b
    | end\ of\ (?:the\ )?(?P<month_end>month)\b
    )""",
    re.I | re.X | re.A,
)
LATER_BY = re.compile(rf"\b(?:(?P<count>{_COUNT}) weeks? (?:on |from )?|day after )$", re.I | re.A)
RANGE_FROM = re.compile(r"\b([12]?\d|30)(?:st|nd|rd|th)? ?(?:to|-|–|until) ?$", re.I | re.A)
MOVED = re.compile(r"\b(?:moved?|pushed|shifted|reschedul\w*|postponed|brought forward|changed|rebooked)\b", re.I)
OLD_DATE = re.compile(r"\b(?:not|instead of|was|were|can['’]?t (?:do|make))(?: (?:on|for|in|the))* $", re.I)
LOOKS_BACK = re.compile(
    rf"\b(?:{PAST_VERB}|(?:was|were|did)n['’]?t|been|last|ago|since|yesterday|back from|beat|hit|let|cost|shut)\b", re.I
)
# As in a diary: a word or two with no subject, and one day.
BARE_NOTE = re.compile(rf"(?!(?:i|we|he|she|they)\b)(?:\w+ ){{1,2}}on (?:{'|'.join(WEEKDAYS)})(?: \w+)?\W*", re.I)
NOT_YET = re.compile(
    r"\b(?:still|yet|(?<!no )(?<!n't )(?<!nt )needs? to|have to|got to|must|should|if|until|unless|hope|remind|wants?"
    r"|will|gonna|(?<!not )going to|almost|nearly|half|might|may|maybe|trying)\b|['’]ll\b|\?"
    r"|\bget (?:\S+ ){1,4}?(?:done|fixed)"
    r"|(?:\bnot|n['’]?t|\bnever) (?:been )?(?:done|finished|closed|resolved|fixed|sorted|cancell?ed|paid|sent)\b",
    re.I,
)
CALLED_OFF = re.compile(
    r"\b(?:cancell?ed|had to cancel|called (?:it |\w+ )?off|(?:is|are|['’]s|its) off(?! (?:to|work|on|sick|for)\b)"
    r"|scrapped|fell through|not (?:going(?! to miss)|happening|doing)|no longer|never ?mind|pulled out|binned)\b",
    re.I,
)
FINISHED = re.compile(
    r"\b(?:done|finished|completed|closed|resolved|fixed|sorted|settled|handled|took care of|taken care of"
    r"|(?:cross|tick|check|take|took)(?:ed)? (?:\S+ ){0,5}?off|wrapped up|refunded|no need to|don['’]?t need to)\b",
    re.I,
)
TICKET = r"(?:ticket|complaint|claim|support (?:case|request)|bug report|dispute)s?"
REFERENCE = re.compile(r"(?<![$£€.,])\b(?:[a-z]{1,6}-?)?\d{3,}\b(?![.,]\d)", re.I)
RAISES_A_TICKET = re.compile(
    rf"(?<!n't )(?<!not )(?<!never )\b(?:opened|raised|logged|filed|submitted|lodged|created|put in|open) "
    rf"(?:\S+ ){{0,3}}?{TICKET}\b",
    re.I,
)
HAS_A_TICKET = re.compile(
    rf"\b{TICKET}\b.{{0,40}}\b(?:open|opened|pending|unresolved|waiting|outstanding)\b"
    rf"|\b{TICKET} (?:(?:number|no\.?|ref\w*) (?:is )?)?#?(?:[a-z]{{1,6}}-?)?\d{{3,}}\b",
    re.I,
)
OWES = re.compile(
    r"\b(?:(?:needs?|have|has|got|ought|supposed|promised|meaning|remember|forget) (?:to|2)|gotta|must|should|owe|due"
    r"|deadline|to-? ?dos?|remind\w*|(?:on|to) (?:my|our|the) (?:\w+ )?list|still need|overdue|haven['’]?t \w+.* yet)\b"
    r"|^(?:\w+: )?(?:buy|get|call|ring|phone|text|email|book|pay|send|renew|return|pick up|collect|order|fix"
    r"|clean|finish|cancel|submit|file|post|print|sign|water|feed|take|bring|ask|check|chase|reply)\b",
    re.I,
)
NOT_OWED = re.compile(
    r"^please\b|\b(?:to|gotta|must|should) (?:go|run|dash|sign off|log off|head off)(?: for now| now)?\W*$", re.I
)
LEAVES_THE_LIST = re.compile(
    r"\b(?:remove|drop|delete|take|cross|tick)\b.{1,80}\b(?:from|off) (?:my|the) (?:\S+ ){0,3}list\b", re.I
)
# Said to an assistant, these are the user's own tasks.
ASKS_FOR_A_REMINDER = re.compile(
    r"(?:\w+,? ){0,3}?(?:remind me (?:\w+ ){0,3}?to \w"
    r"|(?:add|put|stick) .{2,80} (?:to|on) (?:my|our|the) (?:to-? ?do|task|shopping|list\b))",
    re.I,
)


def day_for(text: str, said_at: datetime) -> Period | None:
    """The period that a plan or a task is for, read forward from when it was said, in the speaker's time zone."""
    text = text[:LONGEST]
    periods = list(find_periods(text, said_at, ahead=True))
    named = [period.phrase for period in periods]
    week = next((one.start for one in periods if one.start > said_at and one.end - one.start > 1.5 * DAY), said_at)
    periods += [period for period in _casual(text, week) if not any(map(period.phrase.overlaps, named))]
    periods = [_with_what_precedes(text, period) for period in periods]
    periods = [one for one in periods if one.end > said_at and not _is_the_old_date(text, one)] or [
        one for one in periods if one.start > said_at
    ]
    if moved := MOVED.search(text):
        periods = [period for period in periods if period.phrase.start > moved.start()] or periods

    def doubt(one: Period) -> tuple[bool, bool, bool, bool]:
        """ "Today I booked it for the 20th": the day on which it is said counts least, and a full date most."""
        is_for = re.search(r"\bfor (?:the )?$", text[: one.phrase.start], re.I)
        return one.start <= said_at, not is_for, one.end - one.start > 1.5 * DAY, one.phrase not in named

    return min(periods, key=doubt, default=None)


def is_an_appointment(text: str, said_at: datetime) -> bool:
    """A later day with no word of the past, as in "dentist on tuesday"."""
    period = None if LOOKS_BACK.search(text) else day_for(text, said_at)
    return bool(period and period.start > said_at and period.end - period.start < 2.5 * DAY)


def _with_what_precedes(text: str, period: Period) -> Period:
    """As in "a week on Friday" and "3 to 10 April"."""
    before = text[: period.phrase.start]
    if later := LATER_BY.search(before):
        by = 7 * _count(later["count"]) * DAY if later["count"] else DAY
        return replace(
            period, start=period.start + by, end=period.end + by, phrase=Span(later.start(), period.phrase.end)
        )
    if (first := RANGE_FROM.search(before)) and 0 < int(first[1]) < period.start.day and not MOVED.search(text):
        return replace(period, start=period.start.replace(day=int(first[1])))
    return period


def _count(word: str) -> int:
    return COUNTS.get(word.lower()) or int(word)


def _is_the_old_date(text: str, period: Period) -> bool:
    opening = text[max(period.phrase.start - 9, 0) : period.phrase.start + 5]
    if MOVED.search(text) and re.search(r"\bfrom ", opening, re.I):
        return True
    return bool(OLD_DATE.search(text, max(period.phrase.start - 24, 0), period.phrase.start))


def day_surely_ahead(text: str, said_at: datetime) -> Period | None:
    """For a text of unknown tense: a day that cannot be in the past, such as "tomorrow"."""
    ahead = (period for period in find_periods(text, said_at) if period.start > said_at)
    return next((period for period in ahead if period.relative or period.end - period.start < 1.5 * DAY), None)


def _casual(text: str, said_at: datetime) -> Iterator[Period]:
    today = said_at.replace(hour=0, minute=0, second=0, microsecond=0)
    for found in CASUAL.finditer(text):
        days = 1
        if found["weekday"]:
            start = today + relativedelta(weekday=[day[:3] for day in WEEKDAYS].index(found["weekday"][:3].casefold()))
        elif found["nth"]:
            days_ahead = (today + number * DAY for number in range(63))
            start = next((day for day in days_ahead if day.day == int(found["nth"])), None)
        elif found["count"]:
            unit, count = found["unit"].lower(), _count(found["count"])
            start = today + relativedelta(**({"weeks": 2 * count} if unit == "fortnight" else {f"{unit}s": count}))
        elif found["month_end"]:
            start = today + relativedelta(day=31)
        elif found["weekend"]:
            start, days = today + relativedelta(days=-1, weekday=5), 2
        else:
            start = today + DAY
        if start:
            yield Period(start, start + days * DAY, Span(*found.span()), relative=True)


def is_called_off(text: str) -> bool:
    return bool(CALLED_OFF.search(text)) and not NOT_YET.search(text) and not MOVED.search(text)


def closes_something(text: str) -> bool:
    """It says that something is done or dropped."""
    is_over = CALLED_OFF.search(text) or FINISHED.search(text)
    return bool(LEAVES_THE_LIST.search(text) or (is_over and not NOT_YET.search(text)))


def is_owed(text: str) -> bool:
    """It is worded as something to do, and is not just an item of some document."""
    return bool(OWES.search(text) or ASKS_FOR_A_REMINDER.match(text) or opens_a_ticket(text)) and not NOT_OWED.search(
        text
    )


def is_closed_already(task: str) -> bool:
    """The reader takes "no need to call the bank" for a task."""
    return closes_something(task) and not (opens_a_ticket(task) or ASKS_FOR_A_REMINDER.match(task))


def opens_a_ticket(text: str) -> bool:
    """What follows "because" or "about" is its reason, and may be about something else that was cancelled."""
    main = re.split(r"\b(?:because|about|as|since|for|re)\b", text)[0]
    return bool(RAISES_A_TICKET.search(text) or HAS_A_TICKET.search(text)) and not closes_something(main)


def references(text: str) -> set[str]:
    """Such as a ticket's number. A year is none."""
    return {found.casefold() for found in REFERENCE.findall(text) if not re.fullmatch(r"20\d\d", found)}
