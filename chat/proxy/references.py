"""Stored replies that a client names in place of sending them: Responses' `previous_response_id` and item references.

A reply's token is the hash in its message's id, by which it is found, and a random part that is stored with it.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from secrets import token_hex

from agents.access.actor import Actor
from agents.base.digests import digests
from agents.errors import Invalid, NotFound
from agents.providers.completions import PromptMessage
from chat.proxy.history import LONGEST_HISTORY
from chat.proxy.resuming import PREFIX, Resumed
from chat.proxy.versions import replies_to
from chat.turn import id_of_reply_to
from memory.buffers.window import Said
from memory.conversations.drafts import NewMessage
from memory.conversations.replays import was_forgotten
from memory.conversations.sessions import messages_in, sessions_of
from memory.models import Message

TOKEN = re.compile(r"[0-9a-f]{36}")
RANDOM = 12  # of its characters
BRANCH = re.compile(rf"{PREFIX}[0-9a-f]+-from-({TOKEN.pattern})")  # a session that goes on from another's reply
MOST_BRANCHINGS = 50
PARTIAL = (
    "That response's input had images, files or a history that Recallery does not store, so it cannot go on from "
    "there. Send the whole conversation as `input`."
)


@dataclass(frozen=True)
class StoredHistory:
    """A conversation as it is stored, up to a reply."""

    reply: Message
    history: list[Message]

    @property
    def messages(self) -> list[PromptMessage]:
        return [Said.of(message).for_prompt for message in self.history]


def new_token(asked: Message | None = None) -> str:
    """With nothing `asked`, one that names nothing."""
    return id_of_reply_to(asked.external_id if asked else token_hex()).removeprefix("reply-") + token_hex(RANDOM // 2)


def find_replies(actor: Actor, user: str, agent: str, tokens: Sequence[str]) -> dict[str, Message]:
    ids = [f"reply-{token[:-RANDOM]}" for token in tokens if TOKEN.fullmatch(token)]
    with actor.transaction():
        found = Message.objects.filter(session__in=sessions_of(actor, user, agent), external_id__in=ids)
        held = [one for one in found.select_related("session") if one.position >= one.session.forgotten_count]
    return {token: reply for reply in held if (token := reply.provider_fields.get("token")) in tokens}


def earlier_of(actor: Actor, user: str, agent: str, token: str, field: str) -> StoredHistory:
    history: list[Message] = []
    for _ in range(MOST_BRANCHINGS):
        if not (reply := find_replies(actor, user, agent, [token]).get(token)):
            error = NotFound("No such response. It was not stored, or has been replaced or forgotten.", field=field)
            error.code = "previous_response_not_found"
            raise error
        if reply.provider_fields.get("is_partial"):
            raise Invalid(PARTIAL, field=field)
        with actor.transaction():
            own = messages_in(reply.session).filter(position__lt=reply.position).order_by("-position")
            history[:0] = [*reversed(own[:LONGEST_HISTORY]), reply]
        if not (branch := BRANCH.fullmatch(reply.session.external_id)):
            return StoredHistory(history[-1], history)
        token = branch[1]
    raise Invalid(f"The conversation has branched over {MOST_BRANCHINGS} times. Send it as `input`.", field=field)


def with_ids_after(earlier: StoredHistory, new: Sequence[NewMessage]) -> list[NewMessage]:
    """The same messages after the same reply get the same ids, whatever has since been forgotten of the history."""
    token = earlier.reply.provider_fields["token"]
    written = json.dumps([token, *([said.role, said.content, said.tool_call_id] for said in new)])
    digest = digests("proxied message", written)[-1][:24]
    return [replace(said, id=f"{digest}-{place}", provider_fields={}) for place, said in enumerate(new)]


def resume_after(
    actor: Actor, user: str, agent: str, earlier: StoredHistory, new: Sequence[NewMessage], *, is_retry: bool
) -> Resumed:
    """If the session has moved on since that reply, the new messages branch off, so that every response stays valid."""
    reply = earlier.reply
    with actor.transaction():
        copies = Message.objects.filter(
            session__in=sessions_of(actor, user, agent), external_id__in=[one.id for one in new]
        )
        for known in copies.select_related("session").order_by("-pk"):
            is_unanswered = known.external_id == new[-1].id and not replies_to(known)
            if is_retry or is_unanswered or was_forgotten(known, known.session):
                return Resumed(known.session.external_id)
    has_moved_on = reply.position < reply.session.message_count - 1
    branch = f"{PREFIX}{token_hex(8)}-from-{reply.provider_fields['token']}"
    return Resumed(branch if has_moved_on else reply.session.external_id, new[:-1], is_new=True)
