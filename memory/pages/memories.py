"""The list of memories, and what can be done to many at once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse

from agents.access.actor import Actor
from agents.base.validation import check_limit
from agents.errors import Invalid, RecalleryError
from agents.pages.visits import EITHER, WRITE, Visit, page
from agents.pages.wording import explain
from memory.demo import sample
from memory.editing.adding import add_memory
from memory.editing.revising import restore_memory, revise_memory
from memory.editing.validity import end_memory, reinstate_memory
from memory.forgetting import forget
from memory.models import LEARNED_KINDS, Kind, Status
from memory.pages import words
from memory.pages.changes import announce_change
from memory.pages.paging import Page, paged
from memory.pages.search import search
from memory.pages.selection import Selection, selection_of
from memory.store.filters import Filters
from memory.store.reads import ShownMemory

ADDED = {
    "add": "Remembered.",
    "supersede": "Remembered, and it replaces something.",
    "update": "Remembered, by rewording what was known.",
    "repeat": "That was already remembered.",
    "ignore": "That was already remembered.",
}
ACTIONS: dict[str, tuple[Callable[[Actor, str], ShownMemory], str]] = {
    "pin": (partial(revise_memory, pinned=True), "Pinned."),
    "unpin": (partial(revise_memory, pinned=False), "Unpinned."),
    "restore": (restore_memory, "Restored."),
    "end": (end_memory, "Marked as no longer true, and kept as history."),
    "reinstate": (reinstate_memory, "Current again."),
}


class FilterForm(forms.Form):
    q = forms.CharField(required=False)
    kind = forms.ChoiceField(choices={"": "All kinds"} | words.KINDS, required=False)
    status = forms.ChoiceField(
        choices={"": "Current", "pinned": "Pinned", "superseded": "No longer true", "archived": "Archived"},
        required=False,
    )


def _find(selection: Selection, chosen: dict[str, Any]) -> Page:
    query, kind, status = (chosen.get(name, "") for name in ("q", "kind", "status"))
    # A list of every sentence ever said would bury the facts. A search should find them.
    kinds = [kind] if kind else Kind.values if query or status == "pinned" else LEARNED_KINDS
    filters = Filters(kinds, [status] if status in Status.values else [], pinned=True if status == "pinned" else None)
    if query:
        return Page(search(selection, query, filters))
    return paged(selection.visit, selection.memories(filters).order_by("-pk"))


@page(EITHER)
def memories(visit: Visit) -> HttpResponse:
    selection = selection_of(visit)
    context, status = added(visit, selection, visit.actor)  # whichever space is shown, this adds to none
    if visit.request.method == "POST" and not context["problem"]:
        return visit.go("memories")
    form = FilterForm(visit.request.GET)
    form.is_valid()
    found = _find(selection, form.cleaned_data)
    is_filtered = any(form.cleaned_data.values()) or bool(found.previous) or selection.is_narrowed
    context |= {"selection": selection, "form": form, "found": found, "is_filtered": is_filtered}
    return visit.render("memory/list.html", context | {"sample": sample.state(visit.actor, **visit.owner)}, status)


def added(visit: Visit, selection: Selection, actor: Actor) -> tuple[dict[str, Any], int]:
    """Store what the form for adding has sent, if anything. Returns that form's context, and the page's status."""
    draft = visit.request.POST.get("text", "").replace("\r\n", "\n")
    if visit.request.method == "POST":
        try:
            memory, _ = add_memory(actor, user=visit.user, agent=selection.receiver, text=draft, explicit=True)
        except RecalleryError as error:
            return {"draft": draft, "problem": explain(error)}, error.status
        announce_change(visit, memory.pk, ADDED)
    return {"draft": "", "problem": ""}, 200


@page(WRITE)
def change_many(visit: Visit) -> HttpResponse:
    action, _, single = visit.request.POST.get("do", "").partition(":")
    ids = [single] if single else visit.request.POST.getlist("id")
    if not ids:
        raise Invalid("Select some memories first.")
    check_limit(len(ids))
    if action == "forget":
        return confirm_forgetting(visit, [("do", "forget"), *(("id", key) for key in ids)], ids=ids)
    if action not in ACTIONS:
        raise Invalid("Choose what to do with them.")
    change, notice = ACTIONS[action]
    changed = [change(visit.actor, key) for key in ids]
    if len(changed) > 1 or action in ("pin", "unpin"):
        return visit.go_back(notice)
    announce_change(visit, changed[0].pk, notice)
    return visit.go_back()


def confirm_forgetting(visit: Visit, fields: list[tuple[str, str]], then: str = "", **what: Any) -> HttpResponse:
    """Shows what would go, with a form that sends the same `fields` again. `then` is where to go afterwards."""
    is_confirmed = "confirmed" in visit.request.POST
    forgotten = forget(visit.actor, user=visit.user, dry_run=not is_confirmed, **what)
    if not forgotten.counts.total():
        raise Invalid("That has been forgotten already.")
    facts = [memory for memory in forgotten.memories if memory.kind != Kind.EXCERPT]
    if not is_confirmed:
        then = then or visit.request.POST.get("then", "")
        return visit.render(
            "memory/forget.html", {"forgotten": forgotten, "facts": facts, "fields": fields, "then": then}
        )
    return visit.go_back(forgotten.in_words)


@page(WRITE)
def toggle_sample(visit: Visit) -> HttpResponse:
    if visit.request.POST.get("do") == "unload":
        sample.unload(visit.actor, **visit.owner)
        return visit.go_back("The sample history is gone.")
    sample.load(visit.actor, **visit.owner)
    return visit.go("about", notice="The sample history is loaded. It is invented, and one click removes it.")
