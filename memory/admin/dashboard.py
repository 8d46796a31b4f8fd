"""The figures and charts on the admin's first page."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, F, Min, Q, Sum
from django.db.models.functions import TruncDate
from django.http import HttpRequest
from django.utils import timezone

from agents.admin.site import own_rows
from agents.models import DailyUse, EndUser
from memory.models import (
    UNFINISHED,
    Collection,
    ConsolidationRun,
    DecayRun,
    Decision,
    ImportJob,
    Kind,
    Memory,
    Message,
    RunStatus,
    Verdict,
)

DAYS, STEP, HEIGHT = 30, 14, 110


def dashboard(request: HttpRequest) -> dict[str, Any]:
    days = [timezone.now().date() - timedelta(days=back) for back in reversed(range(DAYS))]

    def own(model: Any) -> Any:
        return own_rows(request, model.objects.all())

    def by_day(model: Any) -> Any:
        return (
            own(model)
            .filter(created_at__gte=timezone.now() - timedelta(days=DAYS))
            .annotate(day=TruncDate("created_at"))
        )

    unfinished, failed = Q(status__in=UNFINISHED), Q(status=RunStatus.FAILED)
    chat = (
        by_day(Message)
        .exclude(model="")
        .values_list("day")
        .annotate(used=Sum(F("prompt_tokens") + F("completion_tokens")))
    )
    tokens = [(day, "chat", used) for day, used in chat]
    tokens += [
        (day, "memory work", used) for day, used in own(DailyUse).filter(day__gte=days[0]).values_list("day", "tokens")
    ]
    return {
        "users": own(EndUser).count(),
        "memories": own(Collection).aggregate(size=Sum("size", default=0))["size"],
        "waiting": own(ConsolidationRun).filter(unfinished).aggregate(count=Count("pk"), since=Min("created_at")),
        "failed": own(ConsolidationRun).filter(failed).count(),
        "imports": own(ImportJob).aggregate(waiting=Count("pk", filter=unfinished), failed=Count("pk", filter=failed)),
        "decay": own(DecayRun).exclude(finished_at=None).order_by("-pk").first(),
        "charts": [
            _chart("New memories", days, Kind.values, by_day(Memory).values_list("day", "kind").annotate(Count("pk"))),
            _chart(
                "Verdicts", days, Verdict.values, by_day(Decision).values_list("day", "verdict").annotate(Count("pk"))
            ),
            _chart("Tokens used", days, ["chat", "memory work"], tokens),
        ],
    }


def _chart(title: str, days: list[date], series: list[str], rows: Iterable[tuple[date, str, int]]) -> dict[str, Any]:
    """Stacked bars, one for each day."""
    amounts: dict[tuple[date, str], int] = defaultdict(int)
    for day, name, amount in rows:
        amounts[day, name] += amount
    most = max(sum(amounts[day, name] for name in series) for day in days)
    bars = []
    for place, day in enumerate(days):
        top = float(HEIGHT)
        for colour, name in enumerate(series):
            if amount := amounts[day, name]:
                top -= (height := amount / most * HEIGHT)
                label = f"{day.day} {day:%b}: {amount:,} {name}"
                bars.append(
                    {
                        "x": place * STEP,
                        "y": round(top, 1),
                        "height": round(height, 1),
                        "colour": colour,
                        "label": label,
                    }
                )
    totals = [(name, sum(amounts[day, name] for day in days)) for name in series]
    return {
        "title": title,
        "bars": bars,
        "totals": totals,
        "most": most,
        "since": days[0],
        "size": (DAYS * STEP, HEIGHT),
    }
