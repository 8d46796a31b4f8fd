"""One memory: where it came from, what became of it, and how it is fading."""

from collections.abc import Container
from contextlib import suppress
from typing import Any

from django import forms
from django.http import HttpResponse

from agents.errors import Forbidden, NotFound, RecalleryError
from agents.pages.stale_forms import KeepsNewerValues
from agents.pages.visits import EITHER, Visit, page
from agents.pages.wording import explain
from memory.consolidation.history import history_of
from memory.context.sources import cited_words
from memory.context.surroundings import around
from memory.decay.forecast import forecast_for
from memory.editing.revising import revise_memory
from memory.models import LEARNED_KINDS, Kind, Message, Role, Source
from memory.pages import words
from memory.pages.changes import announce_change, own_decisions, show_changes
from memory.store.reads import ShownMemory


class EditForm(KeepsNewerValues):
    text = forms.CharField(label="What is remembered", widget=forms.Textarea({"rows": 2}))
    kind = forms.ChoiceField(label="Type", choices={kind: words.KINDS[kind] for kind in LEARNED_KINDS})
    category = forms.CharField(label="Topic", required=False)

    def clean_text(self) -> str:
        return self.cleaned_data["text"].replace("\r\n", "\n")


def edit_form(visit: Visit, memory: ShownMemory, sent: Any = None) -> EditForm | None:
    """None for what cannot be reworded: a message, or another member's memory."""
    if memory.kind == Kind.EXCERPT or memory.user != visit.user:
        return None
    return EditForm(
        sent, initial={name: getattr(memory, name) for name in ("text", "kind", "category")}, label_suffix=""
    )


@page(EITHER)
def detail(visit: Visit, id: str) -> HttpResponse:
    history = history_of(visit.actor, id)
    memory = history.memory
    form, status = edit_form(visit, memory, visit.request.POST or None), 200
    if visit.request.method == "POST" and form is None:
        raise Forbidden("Only your own memories can be corrected, and not the words of a chat.")
    if form and form.is_valid():
        try:
            return _correct(visit, memory, form)
        except RecalleryError as error:
            form.add_error(None, explain(error))
            status = error.status
    context = {"memory": memory, "history": history, "form": form}
    if memory.user == visit.user:
        context |= _source(visit, memory) | _past_and_future(visit, memory)
    else:
        context["cited"] = cited_words(visit.actor, [memory]).get(memory.pk)
    return visit.render("memory/detail.html", context, 409 if form and form.has_conflict else status)


def _correct(visit: Visit, memory: ShownMemory, form: EditForm) -> HttpResponse:
    revised = revise_memory(visit.actor, memory.uuid, expected=form.replaced, **form.edits)
    is_changed = any(getattr(revised, name) != value for name, value in form.replaced.items())
    if is_changed:
        announce_change(visit, memory.pk, "Corrected.")
    notice = "" if is_changed else "Nothing was changed."
    return visit.go_back(notice) if "back" in visit.request.POST else visit.go("memory", memory.uuid, notice=notice)


def _past_and_future(visit: Visit, memory: ShownMemory) -> dict[str, Any]:
    with visit.actor.transaction():
        decisions = list(own_decisions(visit).filter(memory=memory).order_by("-pk"))
    return {
        "changes": show_changes(visit, decisions),
        "details": list(memory.metadata.items()),
        "fading": forecast_for(visit.actor, memory),
    }


def _is_worth_showing(message: Message, cited: Container[int]) -> bool:
    """What a tool returned is for the assistant, unless the memory came from it."""
    return bool(message.content) and (message.role != Role.TOOL or message.pk in cited)


def _source(visit: Visit, memory: ShownMemory) -> dict[str, Any]:
    """Each message in three parts, of which the middle one is what the memory came from."""
    with suppress(NotFound), visit.actor.transaction():
        messages = around(visit.actor, memory, 0).messages
        spans = {source.message_id: (source.start, source.end) for source in Source.objects.filter(memory=memory)}
        parts = []
        for message in (message for message in messages if _is_worth_showing(message, spans)):
            start, end = spans.get(message.pk, (0, 0))
            parts.append((message, message.content[:start][-300:], message.content[start:end], message.content[end:]))
        return {"said": parts, "session": memory.cited[0]["session"]}
    return {}
