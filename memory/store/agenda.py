"""Finds the open tasks and the coming plans among some memories."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import F, Q

from memory.models import Memory, Sort
from memory.store.filters import Filters
from memory.store.reads import ShownMemory, for_display
from memory.text.schedule import day_for, is_called_off, is_closed_already
from memory.text.wishes import AgendaWish
from memory.text.wording import Wording

MOST = 1_000  # the latest said


@dataclass(frozen=True)
class Planned:
    memory: ShownMemory
    start: datetime | None = None  # of the day, week or month that it is for
    end: datetime | None = None


@dataclass(frozen=True)
class Agenda:
    tasks: list[Planned]  # those with a day first, then the latest said
    upcoming: list[Planned]  # in order of date

    def wished_for(self, wish: AgendaWish) -> "Agenda":
        """A list has the tasks with no day too. A day has only its own."""
        tasks, upcoming = self.tasks, self.upcoming if wish.plans else []
        if period := wish.period:
            tasks = [
                task
                for task in tasks
                if (task.start is None and wish.tasks)
                or (task.start and task.end and task.start < period.end and (wish.tasks or task.end > period.start))
            ]
            # "In June" is not on any one day of June.
            upcoming = [
                plan
                for plan in upcoming
                if plan.start and plan.end and plan.start < period.end and plan.end > period.start
                if plan.end - plan.start <= 7.5 * (period.end - period.start)
            ]
        elif not wish.tasks:
            tasks = []
        if wish.about:
            named = [entry for entry in (*tasks, *upcoming) if Wording(entry.memory.text).has_loosely(wish.about)]
            if named or not period:
                tasks, upcoming = ([entry for entry in part if entry in named] for part in (tasks, upcoming))
        return Agenda(tasks, upcoming)

    def answering(self, wish: AgendaWish) -> list[Planned]:
        """The entries that have all that the question names. "What should I cook tomorrow?" has none."""
        wished = self.wished_for(wish).entries
        return [entry for entry in wished if Wording(entry.memory.text).has_loosely(wish.about) == wish.about]

    @property
    def entries(self) -> list[Planned]:
        return [*self.upcoming, *self.tasks]


def agenda_of(whose: Q, now: datetime, filters: Filters = Filters()) -> Agenda:  # noqa: B008
    """`now` is in the user's time zone. The caller is in the tenant's scope."""
    ahead = Q(sort__in=[Sort.PLAN, Sort.TASK]) | Q(
        occurred_at__gt=F("stated_at"), occurred_at__gte=now - timedelta(days=1)
    )
    memories = Memory.objects.filter(ahead, whose, filters.condition(), topic__isnull=False)
    entries = [entry_for(memory, now) for memory in for_display(memories).order_by("-stated_at", "-pk")[:MOST]]
    tasks = [entry for entry in entries if entry.memory.sort == Sort.TASK and not is_closed_already(entry.memory.text)]
    upcoming = [
        entry
        for entry in entries
        if entry.memory.sort != Sort.TASK and entry.end and entry.end > now and not is_called_off(entry.memory.text)
    ]
    tasks.sort(key=lambda task: (task.start is None, task.start or now))
    return Agenda(tasks, sorted(upcoming, key=lambda plan: (plan.start, plan.memory.occurred_at)))


def entry_for(memory: ShownMemory, now: datetime) -> Planned:
    """The text says how long the period is. Where `occurred_at` lies outside it, a caller knew better."""
    occurred = memory.occurred_at.astimezone(now.tzinfo)
    named = day_for(memory.text, memory.stated_at.astimezone(now.tzinfo))
    if named and (named.start <= occurred < named.end or memory.occurred_at <= memory.stated_at):
        return Planned(memory, named.start, named.end)
    if memory.occurred_at <= memory.stated_at:
        return Planned(memory)
    day = occurred.replace(hour=0, minute=0, second=0, microsecond=0)
    return Planned(memory, day, day + timedelta(days=1))
