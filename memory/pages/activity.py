"""The consolidation log in plain words."""

from django.http import HttpResponse

from agents.pages.visits import READ, WRITE, Visit, page
from memory.consolidation.runs import list_decisions, list_runs, retry_run, with_comparisons
from memory.consolidation.undo import undo_decision
from memory.models import UNFINISHED, RunStatus
from memory.pages import words
from memory.pages.paging import paged

SHOWN_RUNS = 5


@page(READ)
def activity(visit: Visit) -> HttpResponse:
    verdict = visit.request.GET.get("verdict", "")
    decisions = list_decisions(visit.actor, **visit.owner)
    found = paged(
        visit, (decisions.filter(verdict=verdict) if verdict in words.VERDICTS else decisions).order_by("-pk")
    )
    with visit.actor.transaction():
        with_comparisons(found.rows)
        failed = list(list_runs(visit.actor, **visit.owner, statuses=[RunStatus.FAILED]).order_by("-pk")[:SHOWN_RUNS])
        waiting = list_runs(visit.actor, **visit.owner, statuses=list(UNFINISHED)).count()
    context = {"found": found, "failed": failed, "waiting": waiting, "verdict": verdict, "verdicts": words.VERDICTS}
    return visit.render("memory/activity.html", context)


@page(WRITE)
def undo(visit: Visit, id: str) -> HttpResponse:
    undo_decision(visit.actor, id)
    return visit.go_back("Undone.")


@page(WRITE)
def retry(visit: Visit, id: str) -> HttpResponse:
    retry_run(visit.actor, id)
    return visit.go_back("It will be tried again in a moment.")
