from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from agents.pages.visits import Visit

SIZE, MOST_PAGES = 50, 100_000


@dataclass(frozen=True)
class Page:
    """With no total, which would cost a count of everything."""

    rows: list[Any]
    previous: int | None = None
    next: int | None = None


def paged(visit: Visit, rows: QuerySet) -> Page:
    wanted = visit.request.GET.get("page", "")
    number = min(max(int(wanted[:9]), 1), MOST_PAGES) if wanted.isdecimal() else 1
    with visit.actor.transaction():
        # Ids first, so that only this page's rows pay for their extra columns.
        ids = list(rows.values_list("pk", flat=True)[(number - 1) * SIZE : number * SIZE + 1])
        found = list(rows.filter(pk__in=ids[:SIZE]))
    return Page(found, number - 1 or None, number + 1 if len(ids) > SIZE else None)
