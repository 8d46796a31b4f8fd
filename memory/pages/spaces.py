"""The spaces that the visitor is in, and what each holds."""

from django.http import HttpResponse

from agents.access.spaces import access_space, list_spaces, member_names
from agents.models import Space
from agents.pages.visits import EITHER, READ, Visit, page
from memory.models import LEARNED_KINDS
from memory.pages import words
from memory.pages.data import import_form
from memory.pages.memories import added
from memory.pages.paging import paged
from memory.pages.selection import selection_of
from memory.store.filters import Filters
from memory.store.reads import list_left_behind

NAMED_IN_THE_LIST = 8


@page(READ)
def spaces(visit: Visit) -> HttpResponse:
    with visit.actor.transaction():
        found = [
            (space.name, _members(visit, space, NAMED_IN_THE_LIST), _size(visit, space))
            for space in list_spaces(visit.actor).order_by("name")
        ]
    left_behind = list_left_behind(visit.actor, user=visit.user).order_by("-pk")
    return visit.render("memory/spaces.html", {"spaces": found, "found": paged(visit, left_behind)})


@page(EITHER)
def space(visit: Visit, name: str) -> HttpResponse:
    found = access_space(visit.actor, name)
    selection = selection_of(visit, found.name)
    context, status = added(visit, selection, visit.actor.within(found.name))
    if visit.request.method == "POST" and not context["problem"]:
        return visit.go("space", found.name)
    context |= {
        "selection": selection,
        "space": found.name,
        "members": _members(visit, found),
        "found": paged(visit, selection.memories(Filters(LEARNED_KINDS)).order_by("-pk")),
    }
    return visit.render("memory/space.html", context | import_form(visit, found.name), status)


def _size(visit: Visit, space: Space) -> int:
    return selection_of(visit, space.name).memories(Filters(LEARNED_KINDS)).count()


def _members(visit: Visit, space: Space, most: int | None = None) -> str:
    others = [name for user, name in member_names(visit.actor, space).items() if user != visit.user]
    names = ["You", *sorted(filter(words.is_a_name, others), key=str.casefold)[:most]]
    if unnamed := len(others) + 1 - len(names):
        names.append(f"{unnamed} other{'s' * (unnamed > 1)}")
    return f"{', '.join(names[:-1])} and {names[-1]}" if others else "Only you"
