"""The consolidation log in plain words."""

from django.http import HttpResponse

from agents.pages.visits import READ, WRITE, Visit, page
from memory.consolidation.runs import list_decisions, list_runs, retry_run
from memory.consolidation.undo import undo_decision
from memory.models import UNFINISHED, RunStatus
from memory.pages import words
from memory.pages.changes import show_changes
from memory.pages.paging import paged
from memory.pages.selection import selection_of

SHOWN_RUNS = 5


@page(READ)
def activity(visit: Visit) -> HttpResponse:
    selection, verdict = selection_of(visit), visit.request.GET.get("verdict", "")
    actor, owner = selection.actor, selection.owner
    decisions = list_decisions(actor, **owner).select_related("run__collection__agent", "run__collection__space")
    found = paged(
        visit, (decisions.filter(verdict=verdict) if verdict in words.VERDICTS else decisions).order_by("-pk")
    )
    with actor.transaction():
        failed = list(list_runs(actor, **owner, statuses=[RunStatus.FAILED]).order_by("-pk")[:SHOWN_RUNS])
        waiting = list_runs(actor, **owner, statuses=list(UNFINISHED)).count()
    context = {"found": found, "failed": failed, "waiting": waiting, "verdict": verdict, "verdicts": words.VERDICTS}
    context |= {"selection": selection, "changes": show_changes(visit, found.rows)}
    return visit.render("memory/activity.html", context)


@page(WRITE)
def undo(visit: Visit, id: str) -> HttpResponse:
    undo_decision(visit.actor, id)
    return visit.go_back("Undone.")


@page(WRITE)
def retry(visit: Visit, id: str) -> HttpResponse:
    retry_run(visit.actor, id)
    return visit.go_back("It will be tried again in a moment.")
