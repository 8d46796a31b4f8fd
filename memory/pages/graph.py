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
from memory.store.filters import Filters
from memory.store.graph.fragments import USER
from memory.store.graph.reads import list_mentions, list_names, list_triples
from memory.store.graph.store import LONGEST_NAME, name_key
from memory.store.reads import list_memories

TIES_ON_A_PAGE, NAMES_ON_A_PAGE, MEMORIES_ON_A_PAGE = 100, 60, 30


@page(READ)
def graph(visit: Visit) -> HttpResponse:
    owner: dict[str, Any] = {"user": visit.user, "agent": visit.request.GET.get("agent") or None}
    sought = storable(visit.request.GET.get("entity", "")).strip()[:LONGEST_NAME]
    with visit.actor.transaction():
        context = _search(visit, owner, sought) if sought else _everything(visit, owner)
    chosen, ties = context.get("chosen"), context["ties"].rows
    others = [] if sought else context["names"].rows
    drawings = [draw(sheet, ties, others, chosen) for sheet in SHEETS] if ties or others else []
    return visit.render("memory/graph.html", context | {"sought": sought, "drawings": drawings, "trees": outline(ties)})


def _everything(visit: Visit, owner: dict[str, Any]) -> dict[str, Any]:
    return {"ties": _ties(visit, owner), "names": _names(visit, list_names(visit.actor, **owner, unrelated=True))}


def _search(visit: Visit, owner: dict[str, Any], sought: str) -> dict[str, Any]:
    """The one that has this very name, or else the only one that fits, and whichever others fit."""
    key = name_key(USER if sought.lower() in ("you", "me") else sought)
    fitting = list_names(visit.actor, **owner, containing=key)
    found = list(fitting.filter(entity__key=key)) or list(fitting[:2])
    if not key or len(found) != 1:
        return {"ties": Page([]), "names": _names(visit, fitting if key else fitting.none())}
    chosen = Thing(found[0]["known_as"], found[0]["title"], found[0]["type"])
    naming = list_mentions(visit.actor, **owner).filter(entity__key=chosen.key).values("memory")
    about = list_memories(visit.actor, **owner, filters=Filters()).filter(pk__in=naming).order_by("-pk")
    return {
        "chosen": chosen,
        "ties": _ties(visit, owner, chosen.key),
        "names": _names(visit, fitting.exclude(entity__key=chosen.key)),
        "about": _page_of(visit, about, "memories", MEMORIES_ON_A_PAGE),
    }


def _ties(visit: Visit, owner: dict[str, Any], key: str | None = None) -> Page:
    found = _page_of(visit, list_triples(visit.actor, **owner, key=key), "page", TIES_ON_A_PAGE)
    ids = dict(Memory.objects.filter(pk__in=[row["latest"] for row in found.rows]).values_list("pk", "uuid"))
    ties = [
        Edge(_end(row, "subject"), row["predicate"], _end(row, "object"), ids.get(row["latest"])) for row in found.rows
    ]
    return Page(ties, found.previous, found.next)


def _end(triple: dict[str, Any], side: str) -> Thing:
    return Thing(triple[f"{side}__key"], triple[f"{side}_title"], triple[f"{side}_type"])


def _names(visit: Visit, names: QuerySet) -> Page:
    found = _page_of(visit, names, "names", NAMES_ON_A_PAGE)
    return Page([Thing(row["known_as"], row["title"], row["type"]) for row in found.rows], found.previous, found.next)


def _page_of(visit: Visit, rows: QuerySet, parameter: str, size: int) -> Page:
    """Each of this page's lists is paged by a parameter of its own."""
    wanted = visit.request.GET.get(parameter, "")
    number = min(max(int(wanted[:9]), 1), MOST_PAGES) if wanted.isdecimal() else 1
    found = list(rows[(number - 1) * size : number * size + 1])
    return Page(found[:size], number - 1 or None, number + 1 if len(found) > size else None)
