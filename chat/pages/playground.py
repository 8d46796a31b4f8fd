"""An admin page that shows why a query recalls what it does, and the prompt that would follow."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.admin.site import actor_over, own_rows
from agents.errors import RecalleryError
from agents.models import DEFAULT_AGENT, ApiKey, EndUser
from chat.prompt import prompt_for_query
from memory.buffers.window import tokens_of
from memory.recall import Hit, recall

SHOWN, WIDTH = 15, 300
GROUPS = {
    "meaning": ["meaning", "its_facts", "reranker"],
    "words": ["keywords", "exact_code"],
    "conversation": ["keywords_nearby", "answers_match", "same_turn_of_talk"],
    "time and speaker": ["speaker", "in_period", "on_agenda", "tells_when", "dated", "currency"],
    "kind of statement": ["personal", "substance", "instruction", "assistant", "learned", "only_asks"],
}


class PlaygroundForm(forms.Form):
    # The admin's search for end users is reached through a field that points at them.
    user = forms.ModelChoiceField(EndUser.objects.none(), widget=AutocompleteSelect(ApiKey.end_user.field, admin.site))
    agent = forms.CharField(initial=DEFAULT_AGENT)
    session = forms.CharField(required=False, label="Session (optional)")
    query = forms.CharField()


def playground(request: HttpRequest) -> HttpResponse:
    """Posted, so that no query ends up in an address. Nothing counts as used."""
    site: Any = admin.site
    wanted = request.GET.get("user", "")
    form: Any = PlaygroundForm(request.POST or None, initial={"user": wanted if wanted.isdecimal() else None})
    form.fields["user"].queryset = own_rows(request, EndUser.objects.all())
    with site.scope(request):
        is_valid = form.is_valid()
    found: dict[str, Any] = {}
    try:
        found = _try(request, **form.cleaned_data) if is_valid else {}
    except RecalleryError as error:
        form.add_error(None, str(error))
    with site.scope(request):
        context = site.each_context(request) | {"title": "Recall playground", "form": form, "groups": GROUPS}
        return render(request, "admin/playground.html", context | found)


def _try(request: HttpRequest, user: EndUser, agent: str, session: str, query: str) -> dict[str, Any]:
    actor, asked = actor_over(request, user), {"user": user.external_id, "agent": agent, "query": query}
    prompt = prompt_for_query(actor, **asked, session=session or None, touch=False)  # type: ignore[arg-type]
    recalled = recall(actor, **asked, limit=SHOWN, touch=False, explain=True)  # type: ignore[arg-type]
    given, messages = {hit.memory.pk for hit in prompt.context.hits}, prompt.messages()
    results = [{"hit": hit, "is_given": hit.memory.pk in given} | _bar(hit) for hit in recalled.hits]
    return {"recalled": recalled, "results": results, "prompt": messages, "tokens": sum(map(tokens_of, messages))}


def _bar(hit: Hit) -> dict[str, Any]:
    """As long as the score, and shared among the signals that raised it."""
    signals = hit.contributions
    gains = [sum(max(signals.get(name, 0), 0) for name in names) for names in GROUPS.values()]
    widths = [round(gain / (sum(gains) or 1) * hit.score * WIDTH, 1) for gain in gains]
    parts = [
        {"x": round(sum(widths[:place]), 1), "width": width, "name": name}
        for place, (name, width) in enumerate(zip(GROUPS, widths, strict=True))
    ]
    return {
        "parts": parts,
        "signals": sorted(
            ((name, worth) for name, worth in signals.items() if abs(worth) >= 0.005), key=lambda item: -item[1]
        ),
    }
