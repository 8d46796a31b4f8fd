"""The moment from which "tomorrow" and "last week" are read."""

from datetime import datetime

from django.utils import timezone

from agents.base.validation import check_time
from memory.recall.reach import Reach
from memory.text.dates import local_time


def moment_for(reach: Reach, now: datetime | None) -> datetime:
    return local_time(check_time(now, "now") if now else timezone.now(), reach.time_zone)
