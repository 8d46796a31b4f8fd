"""What can be done to a conversation or to one of its messages."""

from django.http import HttpResponse

from agents.base.validation import check_id
from agents.errors import NotFound
from agents.pages.visits import WRITE, Visit, page
from memory.consolidation.runs import consolidate_session
from memory.conversations.sessions import find_message, read_session
from memory.editing.adding import remember_words
from memory.models import RunStatus
from memory.pages.memories import confirm_forgetting


@page(WRITE)
def end(visit: Visit, session: str) -> HttpResponse:
    found = read_session(visit.actor, **visit.owner, session=session)
    run = consolidate_session(visit.actor, **visit.owner, session=session, end=True, wait=True)
    if found.incognito:
        return visit.go("chat", notice="The incognito chat is deleted.")
    done = run.status == RunStatus.SUCCEEDED
    return visit.go(
        "conversation", session, notice="" if done else "Learning from this chat has not finished. See Activity."
    )


@page(WRITE)
def remember(visit: Visit, session: str) -> HttpResponse:
    read_session(visit.actor, **visit.owner, session=session)
    message = find_message(
        visit.actor, **visit.owner, session=session, id=check_id(visit.request.POST.get("message", ""), "message")
    )
    if message is None:
        raise NotFound("No such message.")
    remember_words(visit.actor, **visit.owner, said_in=message, text=message.content)
    return visit.go_back("Remembered.")


@page(WRITE)
def forget(visit: Visit, session: str) -> HttpResponse:
    what = {"agent": visit.agent, "session": session}
    if message := visit.request.POST.get("message"):
        return confirm_forgetting(visit, [("message", message)], **what, message=message)
    return confirm_forgetting(visit, [], then=visit.url("chat"), **what)
