"""Adds up what a user has reported, over every fact that matches."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice

from django.conf import settings
from django.db.models import Q

from memory.models import Memory, Sort
from memory.models.memories import EPISODES
from memory.recall import Hit
from memory.recall.query import MOST_PERIODS, spans_of
from memory.recall.reach import Reach
from memory.store.filters import Filters
from memory.store.reads import for_display
from memory.text.amounts import NO_CURRENCY, REPORTS, quantities, written
from memory.text.dates import find_periods
from memory.text.sums import Sum, sum_asked_for


@dataclass(frozen=True)
class Total:
    text: str  # such as "$12.50 in 3 items, from 1 June 2025 to 7 June 2025."
    hits: list[Hit]  # the latest first, and no more than a page
    parts: list[str]  # every amount, in that order


def total_for(reach: Reach, question: str, now: datetime, filters: Filters) -> Total | None:
    """None unless it asks for a total of which something is known. The caller is in the tenant's scope."""
    if (wanted := sum_asked_for(question)) is None:
        return None
    periods = list(islice(find_periods(question, now), MOST_PERIODS))
    spans = spans_of(question, periods, now, looks_back=True)
    counted = _counted(reach, wanted, spans, replace(filters, now=now)) if spans or not periods else []
    if not counted:
        return None
    by_unit = defaultdict(list)
    for _, value, unit in counted:
        by_unit[unit].append(value)
    if "hours" in by_unit and "minutes" in by_unit:
        by_unit["hours"] += [minutes / 60 for minutes in by_unit.pop("minutes")]
    if len(by_unit) == 2 and NO_CURRENCY in by_unit:  # a bare price is in the only currency that there is
        bare = by_unit.pop(NO_CURRENCY)
        next(iter(by_unit.values())).extend(bare)
    sums = [_worded(values, unit, with_mean="average" in question.lower()) for unit, values in by_unit.items()]
    shown = list(dict.fromkeys(key for key, _, _ in counted))[: settings.MAX_RESULTS]
    memories = for_display(Memory.objects.all()).in_bulk(shown)
    hits = [Hit(memories[key], 1, reasons=("total",)) for key in shown if key in memories]
    return Total(
        f"{' and '.join(sums)}{_when(spans, now)}.", hits, [written(value, unit) for _, value, unit in counted]
    )


def _counted(
    reach: Reach, wanted: Sum, spans: list[tuple[datetime, datetime]], filters: Filters
) -> list[tuple[int, Decimal, str]]:
    # Memories that were never read have no sort, and the reader takes some amounts for facts or events.
    reported = Q(sort=Sort.AMOUNT) | Q(
        sort__in=["", Sort.FACT, Sort.EVENT], text__iregex=REPORTS.pattern.replace("\\b", "\\y")
    )
    within = Q(*(Q(occurred_at__gte=start, occurred_at__lt=end) for start, end in spans), _connector=Q.OR)
    facts = Memory.objects.filter(
        reported, within, filters.condition(), collection__in=reach.own_ids, topic__isnull=False, by_agent=False
    )
    counted = []
    for key, text, speaker in (
        facts.exclude(category=EPISODES).order_by("-occurred_at", "-pk").values_list("pk", "text", "speaker")
    ):
        words = text.removeprefix(f"{speaker}: ")
        counted += [(key, one.value, one.unit) for one in quantities(words) if wanted.counts(one, words, speaker)]
    return counted


def _worded(values: list[Decimal], unit: str, *, with_mean: bool) -> str:
    total = sum(values, Decimal())
    mean = f" ({written(total / len(values), unit)} on average)" if with_mean else ""
    return f"{written(total, unit)} in {len(values)} item{'s' * (len(values) > 1)}{mean}"


def _when(spans: list[tuple[datetime, datetime]], now: datetime) -> str:
    if len(spans) != 1:
        return "" if spans else ", over all time"
    first, last = spans[0][0], min(spans[0][1] - timedelta(hours=12), max(now, spans[0][0]))
    days = [f"{day.day} {day:%B %Y}" for day in (first, last)]
    return f", on {days[0]}" if days[0] == days[1] else f", from {days[0]} to {days[1]}"
