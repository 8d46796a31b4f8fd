"""People and things, drawn on the server as SVG links, and listed with every connection between them."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from agents.base.validation import storable
from agents.pages.visits import READ, Visit, page
from memory.models import Memory
from memory.pages.drawing import SHEETS, draw
from memory.pages.network import Edge, Thing, outline
from memory.pages.paging import MOST_PAGES, Page
from memory.pages.selection import Selection, selection_of
from memory.store.filters import Filters
from memory.store.graph.fragments import USER
from memory.store.graph.merged import list_mentions, list_names, list_triples
from memory.store.graph.store import LONGEST_NAME, name_key

TIES_ON_A_PAGE, NAMES_ON_A_PAGE, MEMORIES_ON_A_PAGE = 100, 60, 30


@page(READ)
def graph(visit: Visit) -> HttpResponse:
    selection = selection_of(visit)
    sought = storable(visit.request.GET.get("entity", "")).strip()[:LONGEST_NAME]
    with visit.actor.transaction():
        context = _search(selection, sought) if sought else _everything(selection)
    chosen, ties = context.get("chosen"), context["ties"].rows
    others = [] if sought else context["names"].rows
    drawings = [draw(sheet, ties, others, chosen) for sheet in SHEETS] if ties or others else []
    return visit.render(
        "memory/graph.html",
        context | {"selection": selection, "sought": sought, "drawings": drawings, "trees": outline(ties)},
    )


def _everything(selection: Selection) -> dict[str, Any]:
    return {
        "ties": _ties(selection),
        "names": _names(selection, list_names(selection.actor, **selection.owner, unrelated=True)),
    }


def _search(selection: Selection, sought: str) -> dict[str, Any]:
    """The one that has this very name, or else the only one that fits, and whichever others fit."""
    key = name_key(sought := USER if sought.lower() in ("you", "me") else sought)
    fitting = list_names(selection.actor, **selection.owner, containing=sought)
    found = list(fitting.filter(entity_key=key)) or list(fitting[:2])
    if not key or len(found) != 1:
        return {"ties": Page([]), "names": _names(selection, fitting if key else fitting.none())}
    chosen = _thing(found[0], "entity")
    naming = list_mentions(selection.actor, **selection.owner).filter(entity_key=chosen.key).values("memory")
    about = selection.memories(Filters()).filter(pk__in=naming).order_by("-pk")
    return {
        "chosen": chosen,
        "ties": _ties(selection, chosen.key),
        "names": _names(selection, fitting.exclude(entity_key=chosen.key)),
        "about": _page_of(selection, about, "memories", MEMORIES_ON_A_PAGE),
    }


def _ties(selection: Selection, key: str | None = None) -> Page:
    found = _page_of(selection, list_triples(selection.actor, **selection.owner, key=key), "page", TIES_ON_A_PAGE)
    ids = dict(Memory.objects.filter(pk__in=[row["latest"] for row in found.rows]).values_list("pk", "uuid"))
    ties = [
        Edge(_thing(row, "subject"), row["predicate"], _thing(row, "object"), ids.get(row["latest"]))
        for row in found.rows
    ]
    return Page(ties, found.previous, found.next)


def _thing(row: dict[str, Any], side: str) -> Thing:
    return Thing(row[f"{side}_key"], row[f"{side}_title"], row[f"{side}_type"])


def _names(selection: Selection, names: QuerySet) -> Page:
    found = _page_of(selection, names, "names", NAMES_ON_A_PAGE)
    return Page([_thing(row, "entity") for row in found.rows], found.previous, found.next)


def _page_of(selection: Selection, rows: QuerySet, parameter: str, size: int) -> Page:
    """Each of this page's lists is paged by a parameter of its own."""
    wanted = selection.visit.request.GET.get(parameter, "")
    number = min(max(int(wanted[:9]), 1), MOST_PAGES) if wanted.isdecimal() else 1
    found = list(rows[(number - 1) * size : number * size + 1])
    return Page(found[:size], number - 1 or None, number + 1 if len(found) > size else None)
