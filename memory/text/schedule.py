"""Reads what a statement says about time ahead: the day that it is for, and whether it opens or closes something."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from memory.text.dates import COUNTS, Period, find_periods
from memory.text.english import WEEKDAYS
from memory.text.sentences import Span

DAY = timedelta(days=1)
# Ways to name a day that are safe to read only in what is known to lie ahead.
CASUAL = re.compile(
    rf"""\b(?:
      (?<!every\ )(?<!each\ )(?<!last\ )(?P<weekday>{"|".join(WEEKDAYS)}|tues?|weds?|thurs?|fri|mon|sat(?=\ \d))\b
    | (?P<tomorrow>tmrw?|tmw|tomoz|tomo|2moro|tomm?orr?ow)\b
    | the\ (?P<nth>\d\d?)(?:st|nd|rd|th)\b(?!\ (?:floor|time|birthday|anniversary|grade|edition))
    | in\ (?:a\ (?=few|couple))?(?P<count>\d{{1,3}}|{"|".join(COUNTS)})\ (?:of\ )?(?P<unit>day|week|month)s?\b
    | (?:the|at)\ (?P<weekend>weekend)\b
    )""",
    re.I | re.X | re.A,
)
MOVED = re.compile(r"\b(?:moved?|pushed|shifted|reschedul\w*|postponed|brought forward|changed|rebooked|now)\b", re.I)
OLD_DATE = re.compile(r"\b(?:from|not|instead of|was|were)(?: (?:on|for|in|the))* $", re.I)
NOT_YET = re.compile(
    r"\b(?:still|yet|need to|needs to|have to|got to|must|should|if|until|unless|hope|remind)\b"
    r"|(?:\bnot|n['’]?t|\bnever) (?:been )?(?:done|finished|closed|resolved|fixed|sorted|cancell?ed|paid|sent)\b",
    re.I,
)
CALLED_OFF = re.compile(
    r"\b(?:cancell?ed|called (?:it |\w+ )?off|(?:is|are|['’]s|its) off(?! (?:to|work|on|sick|for)\b)|scrapped"
    r"|fell through|not (?:going|happening|doing)|no longer|never ?mind|pulled out|binned|dropped(?! off))\b",
    re.I,
)
FINISHED = re.compile(
    r"\b(?:done|finished|completed?|closed|resolved|fixed|sorted|settled|handled|took care of|taken care of"
    r"|(?:cross|tick|check|take|took)(?:ed)? (?:\S+ ){0,5}?off|wrapped up|refunded|no need to|don['’]?t need to)\b",
    re.I,
)
TICKET = r"(?:ticket|complaint|claim|support (?:case|request)|bug report|dispute)s?"
REFERENCE = re.compile(r"\b(?:[a-z]{1,6}-?)?\d{3,}\b", re.I)
OPENS_A_TICKET = re.compile(
    rf"\b(?:opened|raised|logged|filed|submitted|lodged|reported|created|put in|open|new) (?:\S+ ){{0,3}}?{TICKET}\b"
    rf"|\b{TICKET}\b.{{0,40}}\b(?:open|opened|pending|unresolved|waiting|outstanding)\b"
    rf"|\b{TICKET} (?:number |no\.? |ref\w* |is )*#?(?:[a-z]{{1,6}}-?)?\d{{3,}}\b",
    re.I,
)
# Said to an assistant, these are the user's own tasks.
ASKS_FOR_A_REMINDER = re.compile(
    r"(?:\w+,? ){0,3}?(?:remind me (?:\w+ ){0,3}?to \w"
    r"|(?:add|put|stick) .{2,80} (?:to|on) (?:my|our|the) (?:to-? ?do|task|shopping|list\b))",
    re.I,
)


def day_for(text: str, said_at: datetime) -> Period | None:
    """The period that a plan or a task is for, read forward from when it was said, in the speaker's time zone."""
    periods = list(find_periods(text, said_at, ahead=True))
    named = [period.phrase for period in periods]
    if not any(period.end - period.start <= DAY < period.end - said_at for period in periods):
        week = next((period.start for period in periods if period.start > said_at), said_at)
        periods += [period for period in _casual(text, week) if not any(map(period.phrase.overlaps, named))]
    periods = [period for period in periods if period.end > said_at and not _is_the_old_date(text, period)] or [
        period for period in periods if period.start > said_at
    ]
    if moved := MOVED.search(text):
        periods = [period for period in periods if period.phrase.start > moved.start()] or periods
    # "On 5 June I booked it for the 20th": the day on which it is said counts least.
    return min(periods, key=lambda one: (one.start <= said_at, one.end - one.start > 1.5 * DAY), default=None)


def _is_the_old_date(text: str, period: Period) -> bool:
    if MOVED.search(text) and period.phrase.of(text).lower().startswith("from "):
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
            start = today + relativedelta(months=int(found["nth"]) < today.day, day=int(found["nth"]))
        elif found["count"]:
            count = COUNTS.get(found["count"].casefold()) or int(found["count"])
            start = today + relativedelta(**{f"{found['unit'].casefold()}s": count})
        elif found["weekend"]:
            start, days = today + relativedelta(days=-1, weekday=5), 2
        else:
            start = today + DAY
        yield Period(start, start + days * DAY, Span(*found.span()), relative=True)


def is_called_off(text: str) -> bool:
    return bool(CALLED_OFF.search(text)) and not NOT_YET.search(text) and not MOVED.search(text)


def closes_something(text: str) -> bool:
    """It says that something is done or dropped."""
    return bool(CALLED_OFF.search(text) or FINISHED.search(text)) and not NOT_YET.search(text)


def opens_a_ticket(text: str) -> bool:
    return bool(OPENS_A_TICKET.search(text)) and not closes_something(text)


def references(text: str) -> set[str]:
    """Such as a ticket's number. A year is none."""
    return {found.casefold() for found in REFERENCE.findall(text) if not re.fullmatch(r"20\d\d", found)}
