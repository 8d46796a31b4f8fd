"""Import, export, settings and erasure."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_POST

from agents.access.directory import access_user, save_user
from agents.errors import Forbidden, Invalid
from agents.pages.visits import READ, WRITE, Visit, page
from memory.demo import sample
from memory.forgetting import erase_user
from memory.models import UNFINISHED
from memory.pages import memories
from memory.pages.paging import paged
from memory.pages.selection import selection_of
from memory.transfer.encoding import USUAL
from memory.transfer.export.download import FILES, download
from memory.transfer.jobs import access_import, cancel_import, list_imports, start_upload
from memory.transfer.outcome import learning_from
from memory.transfer.times import DAY_FIRST, MONTH_FIRST

SHOWN_IMPORTS = 5


@cache
def _time_zones() -> list[str]:
    return ["UTC", *sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))]


def _imports(visit: Visit, space: str | None) -> dict[str, Any]:
    """An import is not over for its user until what it stored has been learned from."""
    with visit.actor.transaction():
        found = list_imports(visit.actor.reading([space]) if space else visit.actor, user=visit.user, agent=None)
        jobs = [(job, learning_from(job)) for job in found.order_by("-pk")[:SHOWN_IMPORTS]]
    is_importing = any(job.status in UNFINISHED or learning.chats_to_read for job, learning in jobs)
    return {"imports": jobs, "is_importing": is_importing, "space": space}


def import_form(visit: Visit, space: str | None = None) -> dict[str, Any]:
    return {"encodings": USUAL} | _imports(visit, space)


@page(READ)
def data(visit: Visit) -> HttpResponse:
    person, state = access_user(visit.actor, visit.user), sample.state(visit.actor, **visit.owner)
    context = {
        "selection": selection_of(visit),
        "person": person,
        "time_zones": dict.fromkeys([*_time_zones(), person.time_zone]),
        "sample": "" if state == "offered" and visit.holders else state,
    }
    return visit.render("memory/data.html", context | import_form(visit))


@page(READ)
def progress(visit: Visit) -> HttpResponse:
    return visit.render("memory/imports.html", _imports(visit, visit.request.GET.get("space") or None))


@page(WRITE)
def upload(visit: Visit) -> HttpResponse:
    form = visit.request.POST
    if (file := visit.request.FILES.get("file")) is None or file.file is None:
        raise Invalid("Choose a file first.")
    space = form.get("space") or None
    if (space or visit.actor.space) and "shared" not in form:
        raise Invalid("Nothing was imported. Tick the box to say that the space’s members may read this file.")
    options = {
        "dates": form.get("dates") if form.get("dates") in (DAY_FIRST, MONTH_FIRST) else None,
        "encoding": form.get("encoding") or None,
        "owner": form.get("owner", "").strip() or None,
        "time_zone": access_user(visit.actor, visit.user).time_zone,
    }
    agent = selection_of(visit, space).receiver
    start_upload(visit.actor.within(space), file.file, user=visit.user, agent=agent, **options)  # type: ignore[arg-type]
    return visit.go("space", space) if space else visit.go("data")


@page(READ)
def skipped(visit: Visit, id: str) -> HttpResponse:
    return visit.render(
        "memory/skipped.html", {"found": paged(visit, access_import(visit.actor, id).skipped.order_by("pk"))}
    )


@page(WRITE)
def cancel(visit: Visit, id: str) -> HttpResponse:
    cancel_import(visit.actor, id)
    return visit.go_back("The import is stopped. What it had stored stays.")


@page(READ)
def export(visit: Visit) -> HttpResponseBase:
    wanted = visit.request.GET.get("format", "")
    return download(visit.actor, visit.user, wanted if wanted in FILES else "json")


@page(WRITE)
def save_settings(visit: Visit) -> HttpResponse:
    form = visit.request.POST
    paused = {"pause": True, "resume": False}.get(form.get("do", ""))
    save_user(visit.actor, visit.user, time_zone=form.get("time_zone"), learning_paused=paused)
    return visit.go_back({True: "Learning is paused.", False: "Learning is on again.", None: "Saved."}[paused])


@require_POST
def toggle_sample(request: HttpRequest, portal: str | None = None) -> HttpResponseBase:
    """A portal link's user is somebody's real customer, so it may remove the invented history but not load it."""
    is_refused = portal and request.POST.get("do") != "unload"
    return (_refuse_sample if is_refused else memories.toggle_sample)(request, portal=portal)


@page(WRITE)
def _refuse_sample(visit: Visit) -> HttpResponse:
    raise Forbidden("The sample history cannot be loaded through this link.")


@page(WRITE)
def erase(visit: Visit) -> HttpResponse:
    if visit.request.POST.get("confirmation", "").strip().lower() != "erase":
        raise Invalid("Nothing was erased. Type the word erase to confirm.")
    receipt = erase_user(visit.actor, visit.user).receipt
    return render(visit.request, "memory/erased.html", {"receipt": receipt, "has_account": not visit.portal})
