"""An admin page that shows why a query recalls what it does, and the prompt that would follow."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.admin.site import actor_over, own_rows
from agents.base.weights import blend_weights
from agents.errors import RecalleryError
from agents.models import DEFAULT_AGENT, Agent, ApiKey, EndUser
from chat.pages.scores import TERMS, break_down
from chat.prompt import Prompt, prompt_for_query
from memory.buffers.window import tokens_of
from memory.context.follow_ups import queries_for
from memory.context.selection import considered_for
from memory.conversations.sessions import in_its_place
from memory.models import Status
from memory.recall import Hit, Recalled, recall
from memory.store.filters import Filters
from memory.text.wishes import looks_back

SHOWN = 15


class PlaygroundForm(forms.Form):
    # The admin's search for end users is reached through a field that points at them.
    user = forms.ModelChoiceField(EndUser.objects.none(), widget=AutocompleteSelect(ApiKey.end_user.field, admin.site))
    agent = forms.CharField(widget=forms.Select)
    session = forms.CharField(required=False, label="Session (optional)")
    query = forms.CharField()


def playground(request: HttpRequest) -> HttpResponse:
    """Posted, so that no query ends up in an address. Nothing counts as used."""
    site: Any = admin.site
    wanted = request.GET.get("user", "")
    initial = {"user": wanted if wanted.isdecimal() else None, "agent": request.GET.get("agent", DEFAULT_AGENT)}
    form: Any = PlaygroundForm(request.POST or None, initial=initial)
    form.fields["user"].queryset = own_rows(request, EndUser.objects.all())
    with site.scope(request):
        names = own_rows(request, Agent.objects.order_by("name")).values_list("name", flat=True).distinct()
        form.fields["agent"].widget.choices = [(name, name) for name in names]
        is_valid = form.is_valid()
    found: dict[str, Any] = {}
    try:
        found = _try(request, **form.cleaned_data) if is_valid else {}
    except RecalleryError as error:
        form.add_error(None, str(error))
    with site.scope(request):
        context = site.each_context(request) | {"title": "Recall playground", "form": form}
        return render(request, "admin/playground.html", context | found)


def _recall_as_for(prompt: Prompt, actor: Actor, user: str, agent: str, query: str) -> list[Recalled]:
    """Repeat the prompt's recalls with their explanations. A follow-up has several."""
    in_view = [said.pk for said in (*prompt.plan.history, prompt.plan.message) if said.pk and not said.shortened]
    statuses = [Status.ACTIVE, Status.SUPERSEDED] if looks_back(query, timezone.now()) else []
    options: dict[str, Any] = {"limit": considered_for(prompt.plan.memory_tokens), "touch": False, "explain": True}
    filters = Filters(statuses=statuses, except_messages=in_view)
    return [
        recall(actor, user=user, agent=agent, query=one, filters=filters, **options)
        for one in queries_for(query, prompt.plan.history)
    ]


def _try(request: HttpRequest, user: EndUser, agent: str, session: str, query: str) -> dict[str, Any]:
    actor = actor_over(request, user)
    asked: dict[str, Any] = {"user": user.external_id, "agent": agent, "query": query, "touch": False}
    prompt = prompt_for_query(actor, **asked, session=session or None)
    place = in_its_place(actor, user=user.external_id, agent=agent, session=session) if session else actor
    recalls = _recall_as_for(prompt, place, user.external_id, agent, query)
    best: dict[int, Hit] = {}
    for hit in sorted((hit for found in recalls for hit in found.hits), key=lambda hit: -hit.score):
        best.setdefault(hit.memory.pk, hit)
    given, messages = {hit.memory.pk: hit for hit in prompt.context.hits}, prompt.messages()
    tuned = access_agent(actor, agent)
    weights = blend_weights(tuned.ranking, tuned.weights)
    return {
        "recalled": recalls[0],
        "also_asked": [found.query.text for found in recalls[1:]],
        "agent": tuned,
        "end_user": user,
        "weights": [(name, meaning, weights[name], name in tuned.weights) for name, meaning in TERMS.items()],
        "results": [
            {"hit": hit, "given": given.get(hit.memory.pk), "breakdown": break_down(hit)}
            for hit in list(best.values())[:SHOWN]
        ],
        "prompt": messages,
        "tokens": sum(map(tokens_of, messages)),
    }
