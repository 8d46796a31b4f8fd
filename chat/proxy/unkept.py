"""Compares a client's history with the stored session, to find the sentences that only the client still has."""

from collections.abc import Sequence

from django.conf import settings

from agents.base.validation import storable
from memory.conversations.drafts import NewMessage
from memory.conversations.replays import lost_from, was_forgotten
from memory.conversations.resent_words import Unkept
from memory.models import Message, Role, Session

MOST_CHARACTERS = 100_000  # of unrecorded history, counted from its end; reading it delays the reply


def unkept_in(messages: Sequence[NewMessage], arriving: int, session: Session | None) -> Unkept:
    """The last `arriving` messages are about to be stored. The caller is in the tenant's scope."""
    recent = messages[-settings.MAX_MESSAGES - 2 :]
    stored = _stored_forms(recent, arriving, session) if session else {}
    forgotten = [
        sentence
        for said in recent
        # The list of what a request forgot is shown in its reply, and is not stored with it.
        if session and (kept := stored.get(said.id)) and (was_forgotten(kept, session) or kept.listing)
        for sentence in lost_from(said.content, kept.content)
    ]
    unknown = [said.content for said in recent[:-arriving] if said.role == Role.USER and said.id not in stored]
    if session and unknown:  # the first message of a shortened history has another id
        same = Message.objects.filter(session=session, content__in=[storable(text) for text in unknown])
        known = set(same.values_list("content", flat=True))
        unknown = [text for text in unknown if text not in known]
    told_again = "\n".join(said.content for said in messages[-arriving:] if said.role == Role.USER)
    return Unkept(forgotten, lost_from("\n".join(unknown)[-MOST_CHARACTERS:], told_again[-MOST_CHARACTERS:]))


def _stored_forms(messages: Sequence[NewMessage], arriving: int, session: Session) -> dict[str | None, Message]:
    """By the id of what was sent. Our own replies have other ids, and are found by the message beside them."""
    stored = Message.objects.filter(session=session).only("external_id", "position", "content", "listing")
    found: dict[str | None, Message] = {
        one.external_id: one for one in stored.filter(external_id__in=[said.id for said in messages])
    }
    positions = {place: found[said.id].position for place, said in enumerate(messages) if said.id in found}
    positions.setdefault(len(messages) - arriving, session.message_count)
    ours = {
        positions[place - 1] + 1 if place - 1 in positions else positions[place + 1] - 1: said.id
        for place, said in enumerate(messages[:-arriving])
        if said.role == Role.ASSISTANT and said.id not in found and positions.keys() & {place - 1, place + 1}
    }
    replies = stored.filter(role=Role.ASSISTANT, position__in=list(ours))
    return found | {ours[reply.position]: reply for reply in replies}
