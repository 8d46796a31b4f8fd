"""Dates as people and spreadsheets write them."""

import re
import warnings
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from dateutil import parser
from django.utils.dateparse import parse_datetime

from agents.base.validation import check_time
from agents.errors import Invalid

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?![\d:])")
NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
CJK = re.compile(r"(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2}) ?[日일]")
# Here "UTC+2" is two hours ahead, where dateutil follows POSIX and reads it as behind.
NAMED_OFFSET = re.compile(r"(?:UTC|GMT)(?=[+-]\d)| \([A-Za-z ]+\)$")
SPREADSHEET_EPOCH, SPREADSHEET_DAYS = datetime(1899, 12, 30), (20_000, 80_000)  # noqa: DTZ001
UNLIKE_DEFAULTS = datetime(2001, 1, 1), datetime(2002, 3, 3)  # noqa: DTZ001
# In hours. CST, BST and IST each name several zones, and are refused.
OFFSETS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}
ZONES = {name: hours * 3_600 for name, hours in OFFSETS.items()}
HAS_TIME = re.compile(r"\d:\d|\d ?[ap]\.?m|\dT\d", re.I)
# In UTC. No instant is on the same day everywhere, but the first is from Hawaii to Tonga. The others reach the rest.
TIMES_FOR_A_DAY = (time(10, 30), time(12), time(9))
UNREADABLE = "Write the date as ISO 8601, such as 2024-05-08T13:56:00Z."


@dataclass
class Clock:
    order: str | None = None
    zone: tzinfo = UTC  # of times that name none
    users_zone: tzinfo = UTC  # in which dates are shown
    orders_seen: set[str] = field(default_factory=set)
    ambiguous: str = ""  # the first date that could be read both ways, and where

    def read(self, value: Any, where: str = "", name: str = "at") -> datetime | None:
        """A plain date is read as its first moment."""
        moment = self._as_written(value, where, name)
        return moment and check_time(moment if moment.tzinfo else moment.replace(tzinfo=self.zone), name)

    def read_with_local(
        self, value: Any, where: str, name: str = "at", *, has_exact_times: bool = False
    ) -> tuple[datetime | None, datetime | None]:
        """The moment to store, and the time as written if it names no zone. A plain date stays on its own day.

        Spreadsheets write a plain date with 00:00 after it. With `has_exact_times`, that is midnight.
        """
        written = self._as_written(value, where, name)
        if written is None or written.tzinfo:
            return written and check_time(written, name), None
        moment = check_time(written.replace(tzinfo=self.zone), name)
        if written.time() != time() or (has_exact_times and HAS_TIME.search(str(value))):
            return moment, written
        return self._moment_within(written.date()), written

    def _moment_within(self, day: date) -> datetime:
        moments = [datetime.combine(day, clock, UTC) for clock in TIMES_FOR_A_DAY]
        zones, now = (self.users_zone, self.zone), datetime.now(UTC)
        moment = max(moments, key=lambda at: [at.astimezone(zone).date() == day for zone in zones])
        # Dated later today, it would pass for newer than what the user says next.
        return min(moment, now) if now.astimezone(self.users_zone).date() == day else moment

    def _as_written(self, value: Any, where: str, name: str) -> datetime | None:
        if value is None or (isinstance(value, str) and not value.strip()):
            return None
        try:
            return self._read(value, where)
        except (ValueError, ArithmeticError, OSError, TypeError, parser.UnknownTimezoneWarning):
            raise Invalid(UNREADABLE, field=name) from None

    def read_if_possible(self, value: Any) -> datetime | None:
        try:
            return self.read(value or None)
        except Invalid:
            return None

    def _read(self, value: Any, where: str) -> datetime:
        if type(value) in (int, float):
            return _from_number(value)
        if not isinstance(value, str) or len(value) > 80:
            raise TypeError
        text = CJK.sub(r"\1-\2-\3 ", value).strip().lstrip("'")
        if NUMBER.fullmatch(text) and not re.fullmatch(r"(19|20)\d{6}(\d{6})?", text):
            return _from_number(float(text.replace(",", ".")), is_text=True)
        if moment := parse_datetime(text):
            return moment
        day_first = self._is_day_first(text, where)
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            readings = {
                parser.parse(NAMED_OFFSET.sub("", text), dayfirst=day_first, default=day, tzinfos=ZONES)
                for day in UNLIKE_DEFAULTS
            }
        if len(readings) > 1:  # it lacks a year, a month or a day
            raise ValueError
        moment = readings.pop()
        is_birth_year = str(moment.year) not in text and moment.year > datetime.now(UTC).year + 20  # 1/15/65
        return moment.replace(year=moment.year - 100) if is_birth_year else moment

    def _is_day_first(self, text: str, where: str) -> bool:
        if (match := NUMERIC.search(text)) is None:
            return False
        if re.fullmatch(r"\d\d-\d\d-\d\d", match[0]):  # the year may come first
            raise ValueError
        one, two = int(match[1]), int(match[3])
        if max(one, two) > 12 >= min(one, two):
            self.orders_seen.add(DAY_FIRST if one > 12 else MONTH_FIRST)
            return one > 12
        if one != two and max(one, two) <= 12:
            self.ambiguous = self.ambiguous or f"{match[0]} ({where})"
        return self.order == DAY_FIRST

    def settle_order(self) -> str | None:
        """After a whole file: its other dates may tell how to read the ambiguous ones."""
        if self.order or not self.ambiguous:
            return self.order
        if len(self.orders_seen) == 1:
            return next(iter(self.orders_seen))
        raise Invalid(
            f"The date {self.ambiguous} is ambiguous: day or month first? Set the option dates "
            f"(--dates in a shell) to {DAY_FIRST} or {MONTH_FIRST}, or write dates as ISO 8601."
        )


def _from_number(number: float, *, is_text: bool = False) -> datetime:
    if SPREADSHEET_DAYS[0] <= number <= SPREADSHEET_DAYS[1]:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if is_text and number < 1e8:  # a bare year, say
        raise ValueError
    while 1e11 < number < 1e20:  # milliseconds, or finer
        number /= 1000
    return datetime.fromtimestamp(number, UTC)
