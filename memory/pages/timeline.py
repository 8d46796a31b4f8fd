from collections import defaultdict
from datetime import datetime, time

from django import forms
from django.http import HttpResponse
from django.utils import timezone

from agents.base.validation import check_time
from agents.pages.visits import READ, Visit, page
from memory.models import LEARNED_KINDS, Memory, Status
from memory.pages.paging import paged
from memory.pages.selection import selection_of
from memory.store.filters import Filters


class AsOfForm(forms.Form):
    as_of = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}))


@page(READ)
def timeline(visit: Visit) -> HttpResponse:
    form = AsOfForm(visit.request.GET)
    day = form.cleaned_data["as_of"] if form.is_valid() else None
    as_of = day and check_time(datetime.combine(day, time.max, timezone.get_current_timezone()), "as_of")
    filters = Filters(LEARNED_KINDS, [Status.ACTIVE, Status.SUPERSEDED], as_of=as_of)
    selection = selection_of(visit)
    found = paged(visit, selection.memories(filters).order_by("-occurred_at", "-pk"))
    replaced = defaultdict(list)
    with visit.actor.transaction():
        for old in Memory.objects.filter(replaced_by__in=found.rows, status=Status.SUPERSEDED):
            replaced[old.replaced_by_id].append(old)
    entries = [(memory, replaced[memory.pk]) for memory in found.rows]
    context = {"selection": selection, "form": form, "day": day, "found": found, "entries": entries}
    return visit.render("memory/timeline.html", context)
