"""The titles that users give their sessions."""

from django.db.models import F, QuerySet

from agents.access.actor import Actor
from agents.base.validation import clean_text
from agents.errors import Conflict
from agents.models import Agent, Permission
from memory.conversations.sessions import access_session, in_its_place
from memory.models import Session
from memory.store.owners import open_collection
from memory.text.secrets import mask_secrets

LONGEST_TITLE = 200


def rename_session(actor: Actor, *, user: str, agent: str, session: str, title: str) -> Session:
    """Give a session a title. A blank one takes its title away."""
    actor.require(Permission.WRITE)
    actor = in_its_place(actor, user=user, agent=agent, session=session)
    access_session(actor, user=user, agent=agent, session=session)  # or an unknown user would be created
    with open_collection(actor, user, agent) as collection:
        assert collection.agent
        found = access_session(actor, user=user, agent=agent, session=session)
        if not found.message_count:  # retention takes a title with the last message, and would never reach this one
            raise Conflict("A session can be given a title once it has a message.")
        found.given_title = clean_title(title, collection.agent)
        found.save(update_fields=["given_title"])
    return found


def clean_title(title: str, agent: Agent) -> str:
    """On one line, with its secrets masked."""
    title = " ".join(clean_text(title, "title", limit=LONGEST_TITLE, allow_blank=True).split())
    return mask_secrets(title)[:LONGEST_TITLE] if agent.mask_secrets else title


def clear_titles_if_empty(sessions: QuerySet[Session]) -> int:
    """Clear the titles of those that have no message left, and count them."""
    return sessions.filter(forgotten_count__gte=F("message_count")).exclude(given_title="").update(given_title="")
