"""Entry points for django-q2. Their arguments are ids, never text: it keeps those of failed tasks."""

import time

from django_q.models import Schedule

from memory.vectors import fill_missing

SWEEP_SECONDS = 45


def install_schedules() -> None:
    Schedule.objects.update_or_create(
        name="sweep", defaults={"func": "memory.tasks.sweep", "schedule_type": Schedule.MINUTES, "minutes": 1}
    )


def sweep() -> None:
    """Pick up what an earlier failure left undone."""
    deadline = time.monotonic() + SWEEP_SECONDS
    for _ in fill_missing():
        if time.monotonic() > deadline:
            return
