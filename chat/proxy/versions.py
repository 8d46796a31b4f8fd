"""Finds the stored turn that a client's message takes the place of, because the user edited it.

Each message of the user's is stored with the id of the one that it `follows`. Two that follow the same are versions.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

from django.conf import settings

from chat.turn import id_of_reply_to
from memory.conversations.drafts import NewMessage
from memory.conversations.sessions import messages_in
from memory.models import Message, Role, Session
from memory.text.echoes import BLANK
from memory.text.sentences import sentences
from memory.text.terms import terms

ALIKE = 0.5  # the share of its content words that an edit leaves in place, at least
COMPARED = 2_000  # characters


def replies_to(asked: Message) -> list[Message]:
    """With the tool loop that they began. Overlapping requests may have put others' among them.

    The caller is in the tenant's scope, as for the rest of this module.
    """
    later = messages_in(asked.session).filter(position__gt=asked.position).order_by("position")
    replies: list[Message] = []
    answered, calls = {id_of_reply_to(asked.external_id)}, set[str]()
    for message in later.filter(role__in=[Role.ASSISTANT, Role.TOOL])[: settings.MAX_MESSAGES]:
        if message.external_id in answered or message.tool_call_id in calls:
            replies.append(message)
            answered.add(id_of_reply_to(message.external_id))
            calls = (calls - {message.tool_call_id}) | {call["id"] for call in message.tool_calls}
    return replies


def earlier_version(session: Session, messages: Sequence[NewMessage]) -> Message | None:
    """The latest stored message that stands where the last of these does, and that the client no longer has."""
    follows = messages[-1].provider_fields["follows"]
    versions = messages_in(session).filter(role=Role.USER, provider_fields__follows=follows).select_related("session")
    held = [message.id for message in messages if message.provider_fields.get("follows") == follows]
    return versions.exclude(external_id__in=held).order_by("-position").first()


def is_rewording(old: str, new: str) -> bool:
    """What is left of a message that lost words to a forget is compared with each sentence."""
    pieces = [span.of(new) for span in sentences(new[:COMPARED])] if BLANK in old else []
    return any(_are_alike(old.replace(BLANK, ""), piece) for piece in (new, *pieces))


def _are_alike(first: str, second: str) -> bool:
    old, new = first[:COMPARED].casefold().split(), second[:COMPARED].casefold().split()
    if len(old) == len(new) > 2 and sum(one != other for one, other in zip(old, new, strict=True)) == 1:
        return True
    return SequenceMatcher(None, terms(first[:COMPARED]), terms(second[:COMPARED]), autojunk=False).ratio() >= ALIKE
