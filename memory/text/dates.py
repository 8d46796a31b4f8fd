"""Finds the periods that a text names. Patterns only locate a phrase; dateutil reads it and does the arithmetic."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from dateutil import parser
from dateutil.relativedelta import relativedelta

from agents.base.validation import YEARS
from memory.text.english import MONTHS, WEEKDAYS
from memory.text.sentences import Span

NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
COUNTS = {word: count for count, word in enumerate(NUMBERS, 1)} | {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 4}
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # first month, northern hemisphere
DAYS_FROM_NOW = {
    "day before yesterday": -2,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
}
UNITS = ["day", "weekend", "week", "month", "year", *SEASONS, *WEEKDAYS, *MONTHS]

_MONTH = "(?:" + "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)]) + r")\b\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_YEAR = r"(?:19|20)\d\d\b"
_UNIT = "|".join(UNITS)
_COUNT = r"\d{1,3}|" + "|".join(COUNTS)
PHRASE = re.compile(
    rf"""(?<![\w./-])(?:
      (?P<numeric>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d)
      (?![./-]?\d)
    | (?P<written>(?:{_DAY}\ (?:of\ )?{_MONTH}|{_MONTH}\ {_DAY})(?:,?\ ?{_YEAR})?|{_MONTH},?\ (?:of\ )?{_YEAR})
    | (?P<season>{"|".join(SEASONS)})\ (?:of\ )?(?P<season_year>{_YEAR})
    | (?:the\ (?=day\ ))?(?P<named_day>{"|".join(DAYS_FROM_NOW).replace(" ", "[ ]")})\b
    | (?:a\ (?=few|couple))?(?P<count>{_COUNT})\ (?:of\ )?(?P<ago>{_UNIT})s?\ (?:ago|back)\b
    | (?:the\ (?:last|past)|past|last(?=\ \w+\ (?:day|week|month|year)s\b))\ (?:(?P<many>{_COUNT})\ )?
      (?P<recent>day|week|month|year)s?\b(?!\ (?:of|before))
    | (?<!the\ )(?P<which>last|this\ past|this|next)\ (?P<unit>{_UNIT})\b
    | (?:in|on|of|during|since|from|between|and|to|until|before|after|early|late|mid)[ -]
      (?P<alone>(?:{"|".join([*MONTHS, *WEEKDAYS])})\b(?!,?\ (?:of\ |the\ )?\d|\ (?:be|have|not)\b)
        |{_YEAR}(?![./-]\d))
    )""",
    re.I | re.X,
)
# "It got moved to 6 January" is in the past tense, and its date is still to come.
ARRANGED_FOR = re.compile(
    r"\b(?:(?:moved|pushed|put|shifted|rescheduled|postponed)(?: back| off| forward)? (?:to|until|till)"
    r"|(?:booked|scheduled|planned|set) for)(?: the)? $",
    re.I,
)
EVERY_WEEK = re.compile(r" (?:morning|afternoon|evening|night)s\b", re.I)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    phrase: Span
    relative: bool  # its words mean something else on another day


def local_time(moment: datetime, zone: tzinfo) -> datetime:
    """An offset says where the user is. UTC says nothing, so their time zone decides."""
    return moment if moment.utcoffset() else moment.astimezone(zone)


def find_periods(text: str, now: datetime, *, ahead: bool = False) -> Iterator[Period]:
    """`now` is in the speaker's time zone. A bare "Monday" or "3 May" is the last one, or with `ahead` the next.

    A date such as 03/04/2023 gives both of its readings.
    """
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for match in PHRASE.finditer(text):
        with suppress(
            ValueError, OverflowError, KeyError
        ):  # 31 February; 999 years ago; a letter that only folds to ASCII
            relative = any(match[group] for group in ("named_day", "ago", "recent", "unit"))
            for start, end in _read(match, today, ahead or _is_arranged_for(text, match.start())):
                if start.year in YEARS:
                    yield Period(start, end, Span(*match.span()), relative)


def is_arranged(text: str, now: datetime) -> bool:
    """Whether it says that something is set for a date. "Moved to Thursdays" names none."""
    return any(_is_arranged_for(text, period.phrase.start) for period in find_periods(text, now))


def _is_arranged_for(text: str, start: int) -> bool:
    return bool(ARRANGED_FOR.search(text, max(start - 30, 0), start))


def _read(match: re.Match[str], today: datetime, ahead: bool) -> list[tuple[datetime, datetime]]:
    found = {group: value.lower() for group, value in match.groupdict().items() if value}
    if "numeric" in found:
        return [_step("day", day, 0) for day in _numeric_dates(found["numeric"], today)]
    if "written" in found:
        return [_written_date(found["written"], today, ahead)]
    if "season" in found:
        return [_step(found["season"], today.replace(int(found["season_year"]), 12, 31), 0)]
    if "named_day" in found:
        return [_step("day", today, DAYS_FROM_NOW[found["named_day"]])]
    if "ago" in found:
        return [_ago(found["ago"], today, _count(found["count"]))]
    if "recent" in found:
        tomorrow = today + timedelta(1)
        return [(tomorrow - _delta(found["recent"], _count(found.get("many", "1"))), tomorrow)]
    if "unit" in found:
        return [_neighbour(found["which"], found["unit"], today, ahead)]
    if found["alone"].isdigit():
        return [_step("year", today.replace(int(found["alone"]), 1, 1), 0)]
    start, end = _step(found["alone"], today, 0)
    return [_step(found["alone"], today, 1) if ahead and end <= today else (start, end)]


def _count(word: str) -> int:
    return COUNTS.get(word) or int(word)


def _delta(unit: str, count: int) -> relativedelta:
    return relativedelta(**{f"{unit}s": count})


def _step(unit: str, today: datetime, steps: int) -> tuple[datetime, datetime]:
    """The latest such period to have begun by today, moved by `steps` of its kind."""
    if unit in ("week", "weekend", *WEEKDAYS):
        weekday, days = {"week": (0, 7), "weekend": (5, 2)}.get(unit) or (WEEKDAYS.index(unit), 1)
        start = today + relativedelta(days=-6, weekday=weekday) + relativedelta(weeks=steps)
        return start, start + relativedelta(days=days)
    if unit in SEASONS or unit in MONTHS:
        start = today.replace(month=SEASONS.get(unit) or MONTHS.index(unit) + 1, day=1)
        start += relativedelta(years=steps - (start > today))
        return start, start + relativedelta(months=3 if unit in SEASONS else 1)
    start = {"day": today, "month": today.replace(day=1), "year": today.replace(month=1, day=1)}[unit]
    start += _delta(unit, steps)
    return start, start + _delta(unit, 1)


def _ago(unit: str, today: datetime, count: int) -> tuple[datetime, datetime]:
    """Counts finished periods: in July, one summer ago is last year's."""
    under_way = _step(unit, today, 0)[1] > today
    return _step(unit, today, -count if under_way else 1 - count)


def _neighbour(which: str, unit: str, today: datetime, ahead: bool) -> tuple[datetime, datetime]:
    if which == "next":
        return _step(unit, today, 1)
    if which != "this":
        return _ago(unit, today, 1)
    latest, coming = _step(unit, today, 0), _step(unit, today, 1)
    is_nearer = today - latest[1] < coming[0] - today
    return latest if today < latest[1] or (is_nearer and not ahead) else coming


def _numeric_dates(text: str, today: datetime) -> list[datetime]:
    orders = [False] if text[:4].isdigit() else [True] if "." in text else [False, True]
    days = {parser.parse(text, dayfirst=day_first).replace(tzinfo=today.tzinfo) for day_first in orders}
    return sorted(days)


def _written_date(text: str, today: datetime, ahead: bool) -> tuple[datetime, datetime]:
    year = re.search(_YEAR, text)
    rest = re.sub(rf"{_YEAR}|\bof\b|[,.]", " ", text)
    unit = "day" if re.search(r"\d", rest) else "month"
    # The leap year lets 29 February parse.
    read = parser.parse(rest, default=today.replace(2000, 1, 1), yearfirst=False)
    if year:
        return _step(unit, read.replace(year=int(year[0])), 0)
    if read.year != 2000:
        raise ValueError("The number is not a day.")
    day = read + relativedelta(year=today.year)
    shift = (day < today) if ahead else -(day > today)
    return _step(unit, day + relativedelta(years=shift), 0)


def spell_out(text: str, now: datetime, *, ahead: bool = False, weekdays: bool = True) -> str:
    """Replace "yesterday" and the like with dates that stay true. With `weekdays` also "on Monday"."""
    parts, done = [], 0
    for period in find_periods(text, now, ahead=ahead):
        start, end = period.phrase
        weekday = re.fullmatch(rf"on (?:{'|'.join(WEEKDAYS)})", period.phrase.of(text), re.I)
        is_one_day = weekday and weekdays and not EVERY_WEEK.match(text, end)
        if (period.relative or is_one_day) and not text.startswith(("'s", "’s"), end):
            preposition, date = _spelt(period)
            led = re.search(
                r"\b(?:since|from|until|till|by|of|for|to|before|after|in|on|over|during) $",
                text[max(start - 8, 0) : start],
                re.I,
            )
            if preposition:
                parts += [text[done:start], date if led else f"{preposition} {date}"]
                done = end
    return "".join(parts) + text[done:]


def _spelt(period: Period) -> tuple[str, str]:
    start, days = period.start, round((period.end - period.start) / timedelta(1))
    day = f"{start.day} {start:%B %Y}"
    if days == 1:
        return "on", day
    if days == 2 and start.weekday() == 5:
        return "on", f"the weekend of {day}"
    if days == 7:
        return "in", f"the week of {day}"
    if start.day != 1 or period.end.day != 1:
        return "", ""  # a stretch up to today, which reads best as it was said
    if days > 360:
        return "in", str(start.year)
    season = next((name for name, month in SEASONS.items() if month == start.month and days > 80), None)
    return "in", f"{season or start.strftime('%B')} {start.year}"
