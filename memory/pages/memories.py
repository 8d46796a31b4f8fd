"""The list of memories, and what can be done to many at once."""

from typing import Any

from django import forms
from django.http import HttpResponse

from agents.access.directory import access_agent
from agents.base.validation import check_limit
from agents.errors import Invalid, RecalleryError
from agents.pages.visits import EITHER, WRITE, Visit, page
from memory.demo import sample
from memory.editing.adding import add_memory
from memory.editing.revising import restore_memory, revise_memory
from memory.forgetting import forget
from memory.models import LEARNED_KINDS, Kind, Status
from memory.pages import words
from memory.pages.paging import SIZE, Page, paged
from memory.recall import recall
from memory.store.filters import Filters
from memory.store.reads import list_memories


class FilterForm(forms.Form):
    q = forms.CharField(required=False)
    kind = forms.ChoiceField(choices={"": "All kinds"} | words.KINDS, required=False)
    status = forms.ChoiceField(
        choices={"": "Current", "pinned": "Pinned", "superseded": "Replaced", "archived": "Archived"}, required=False
    )


def _find(visit: Visit, chosen: dict[str, Any]) -> Page:
    query, kind, status = (chosen.get(name, "") for name in ("q", "kind", "status"))
    # A list of every sentence ever said would bury the facts. A search should find them.
    kinds = [kind] if kind else Kind.values if query or status == "pinned" else LEARNED_KINDS
    filters = Filters(kinds, [status] if status in Status.values else [], pinned=True if status == "pinned" else None)
    if not query:
        return paged(visit, list_memories(visit.actor, **visit.owner, filters=filters).order_by("-pk"))
    least = access_agent(visit.actor, visit.agent).min_score / 2
    found = recall(
        visit.actor, **visit.owner, query=query, limit=SIZE, filters=filters, min_score=least, hops=0, touch=False
    )
    return Page([hit.memory for hit in found.hits if hit.memory.user])


@page(EITHER)
def memories(visit: Visit) -> HttpResponse:
    problem, status, draft = "", 200, visit.request.POST.get("text", "").replace("\r\n", "\n")
    if visit.request.method == "POST":
        try:
            _, is_new = add_memory(visit.actor, **visit.owner, text=draft, explicit=True)
            return visit.go("memories", notice="Remembered." if is_new else "That was already remembered.")
        except RecalleryError as error:
            problem, status = str(error).removeprefix("text: "), error.status
    form = FilterForm(visit.request.GET)
    form.is_valid()
    found = _find(visit, form.cleaned_data)
    is_filtered = any(form.cleaned_data.values()) or bool(found.previous)
    context = {"form": form, "found": found, "is_filtered": is_filtered, "problem": problem, "draft": draft}
    return visit.render("memory/list.html", context | {"sample": sample.state(visit.actor, **visit.owner)}, status)


@page(WRITE)
def change_many(visit: Visit) -> HttpResponse:
    action, _, single = visit.request.POST.get("do", "").partition(":")
    ids = [single] if single else visit.request.POST.getlist("id")
    if not ids:
        raise Invalid("Select some memories first.")
    check_limit(len(ids))
    if action == "forget":
        return confirm_forgetting(visit, [("do", "forget"), *(("id", key) for key in ids)], ids=ids)
    if action not in ("pin", "unpin", "restore"):
        raise Invalid("Choose what to do with them.")
    for key in ids:
        if action == "restore":
            restore_memory(visit.actor, key)
        else:
            revise_memory(visit.actor, key, pinned=action == "pin")
    return visit.go_back({"pin": "Pinned.", "unpin": "Unpinned.", "restore": "Restored."}[action])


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
    return visit.go("memories", notice="The sample history is loaded. It is invented, and one click removes it.")
