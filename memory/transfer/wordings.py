"""Finds memories by their words and their day, which is all that some of our exports give."""

from datetime import UTC, date, datetime, time, timedelta

from django.db.models import QuerySet

from memory.models import Decision, Kind, Memory
from memory.transfer.records import tidy


class Wordings:
    """What some memories say or once said, whatever their status. Each day is read when it is first asked for."""

    def __init__(self, memories: QuerySet[Memory]) -> None:
        self._memories = memories.exclude(kind=Kind.EXCERPT)
        self._by_day: dict[date, set[int]] = {}

    def has(self, text: str, at: datetime) -> bool:
        """Whether one from the same day in UTC has said this. The caller is in the tenant's scope."""
        day = at.astimezone(UTC).date()
        if day not in self._by_day:
            start = datetime.combine(day, time(), UTC)
            memories = self._memories.filter(occurred_at__gte=start, occurred_at__lt=start + timedelta(days=1))
            revisions = Decision.objects.filter(memory__in=memories).values_list("text", "before__fields__text")
            self._by_day[day] = {
                _key(str(said))
                for rows in (memories.values_list("text"), revisions)
                for row in rows.iterator()
                for said in row
                if said is not None
            }
        return _key(text) in self._by_day[day]


def _key(text: str) -> int:
    return hash(" ".join(tidy(text).split()))
