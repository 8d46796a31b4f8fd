"""Where a conversation is: in the person's own memory, or in one of their spaces. Each may use the same id."""

from dataclasses import replace

from agents.access.spaces import check_member
from agents.pages.visits import Visit
from memory.conversations.sessions import access_session, in_its_place
from memory.models import Session


def placed(visit: Visit, session: str | None) -> Visit:
    """The visit within the conversation's space.

    Every form names it, blank for none. Otherwise words meant for a forgotten chat could land in its namesake.
    """
    named = visit.request.POST.get("space", visit.request.GET.get("space"))
    if named is None and session is not None:
        return replace(visit, actor=in_its_place(visit.actor, **visit.owner, session=session))
    actor = visit.actor.within(named or None)
    check_member(actor, visit.user, [actor.space])
    return replace(visit, actor=actor)


def confined(visit: Visit, session: str) -> Visit:
    """The same, and blind to every other place, for what would otherwise act on each session with this id."""
    visit = placed(visit, session)
    return replace(visit, actor=visit.actor.reading([visit.actor.space]))


def session_in(visit: Visit, session: str) -> Session:
    return access_session(visit.actor, **visit.owner, session=session)


def address_of(visit: Visit, session: str) -> str:
    return visit.url("conversation", session, space=visit.actor.space)
