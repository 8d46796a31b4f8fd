"""A person's chats: the latest in the menu, and all of them on a page."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from agents.pages.visits import READ, Visit, page
from memory.conversations.sessions import list_sessions_everywhere
from memory.models import Session
from memory.pages.paging import paged

IN_THE_MENU = 20


@page(READ)
def chats(visit: Visit) -> HttpResponse:
    return visit.render("chat/history.html", {"found": paged(visit, _matching(visit))})


def latest_chats(visit: Visit) -> dict[str, Any]:
    with visit.actor.transaction():
        found = list(_matching(visit)[: IN_THE_MENU + 1])
    return {"sessions": found[:IN_THE_MENU], "has_older": len(found) > IN_THE_MENU}


def _matching(visit: Visit) -> QuerySet[Session]:
    sessions = list_sessions_everywhere(visit.actor, **visit.owner, containing=visit.request.GET.get("find", ""))
    return sessions.order_by("-active_at", "-pk")
