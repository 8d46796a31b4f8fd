"""What can be done to a conversation or to one of its messages."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from agents.base.validation import check_id
from agents.errors import Invalid, NotFound
from agents.pages.visits import WRITE, Visit, page
from chat.pages.places import address_of, confined, placed, session_in
from memory.consolidation.runs import consolidate_session
from memory.conversations.sessions import find_message
from memory.conversations.titles import LONGEST_TITLE, rename_session
from memory.editing.adding import remember_words
from memory.models import RunStatus
from memory.pages.memories import confirm_forgetting


@page(WRITE)
def end(visit: Visit, session: str) -> HttpResponse:
    """Learn from a chat now, and end it unless the form says `go_on`."""
    visit = confined(visit, session)
    found, ends = session_in(visit, session), "go_on" not in visit.request.POST
    run = consolidate_session(visit.actor, **visit.owner, session=session, end=ends, wait=True)
    if found.incognito and ends:
        return visit.go("chat", notice="The incognito chat is deleted.")
    if run.status != RunStatus.SUCCEEDED:
        messages.warning(visit.request, "Learning from this chat has not finished. Activity says more.")
    return redirect(address_of(visit, session))


@page(WRITE)
def rename(visit: Visit, session: str) -> HttpResponse:
    visit = confined(visit, session)
    if len(title := visit.request.POST.get("title", "")) > LONGEST_TITLE:
        raise Invalid(f"A name can have up to {LONGEST_TITLE} characters.")
    rename_session(visit.actor, **visit.owner, session=session, title=title)
    return redirect(address_of(visit, session))


@page(WRITE)
def remember(visit: Visit, session: str) -> HttpResponse:
    visit = placed(visit, session)
    session_in(visit, session)
    message = find_message(
        visit.actor, **visit.owner, session=session, id=check_id(visit.request.POST.get("message", ""), "message")
    )
    if message is None:
        raise NotFound("No such message.")
    remember_words(visit.actor, **visit.owner, said_in=message, text=message.content)
    return visit.go_back("Remembered.")


@page(WRITE)
def forget(visit: Visit, session: str) -> HttpResponse:
    visit = confined(visit, session)
    what, fields = {"agent": visit.agent, "session": session}, [("space", visit.actor.space or "")]
    if message := visit.request.POST.get("message"):
        return confirm_forgetting(visit, [*fields, ("message", message)], **what, message=message)
    return confirm_forgetting(visit, fields, then=visit.url("chat"), **what)
