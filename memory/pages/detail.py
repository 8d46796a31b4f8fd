"""One memory: where it came from, what became of it, and how it is fading."""

from contextlib import suppress
from typing import Any

from django import forms
from django.http import HttpResponse

from agents.errors import NotFound, RecalleryError
from agents.pages.stale_forms import KeepsNewerValues
from agents.pages.visits import EITHER, Visit, page
from memory.consolidation.history import history_of
from memory.context.surroundings import around
from memory.decay.forecast import forecast_for
from memory.editing.revising import revise_memory
from memory.models import LEARNED_KINDS, Kind, Source
from memory.pages import words
from memory.store.reads import ShownMemory


class EditForm(KeepsNewerValues):
    text = forms.CharField(label="What is remembered", widget=forms.Textarea({"rows": 2}))
    kind = forms.ChoiceField(choices={kind: words.KINDS[kind] for kind in LEARNED_KINDS})
    category = forms.CharField(required=False)

    def clean_text(self) -> str:
        return self.cleaned_data["text"].replace("\r\n", "\n")


@page(EITHER)
def detail(visit: Visit, id: str) -> HttpResponse:
    history = history_of(visit.actor, id)
    memory = history.memory
    initial = {name: getattr(memory, name) for name in ("text", "kind", "category")}
    form = EditForm(visit.request.POST or None, initial=initial, label_suffix="")
    status = 409 if form.has_conflict else 200
    if form.is_valid():
        try:
            revise_memory(visit.actor, id, expected=form.replaced, **form.edits)
            return visit.go("memory", id, notice="Corrected. The earlier wording is in its history.")
        except RecalleryError as error:
            form.add_error(None, str(error))
            status = error.status
    context = {
        "memory": memory,
        "history": history,
        "details": list(memory.metadata.items()),
        "form": None if memory.kind == Kind.EXCERPT else form,
    }
    return visit.render(
        "memory/detail.html", context | _source(visit, memory) | {"fading": forecast_for(visit.actor, memory)}, status
    )


def _source(visit: Visit, memory: ShownMemory) -> dict[str, Any]:
    """Each message in three parts, of which the middle one is what the memory came from."""
    with suppress(NotFound), visit.actor.transaction():
        messages = around(visit.actor, memory, 0).messages
        spans = {source.message_id: (source.start, source.end) for source in Source.objects.filter(memory=memory)}
        parts = []
        for message in (message for message in messages if message.content):
            start, end = spans.get(message.pk, (0, 0))
            parts.append((message, message.content[:start][-300:], message.content[start:end], message.content[end:]))
        return {"said": parts, "session": memory.cited[0]["session"]}
    return {}
