"""Stores the part of a client's history that is new, and opens the turn that it ends with."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any
from uuid import uuid4

from agents.access.actor import Actor
from agents.errors import DeletedMeanwhile
from agents.providers.roles import INSTRUCTING
from chat.proxy.history import ROLES
from chat.proxy.references import resume_after, with_ids_after
from chat.proxy.requests import ClientRequest
from chat.proxy.resuming import Resumed, resume
from chat.tools.execution import Toolbox
from chat.turn import OpenTurn, open_turn
from memory.conversations.dialects.parts import has_attachment, text_of
from memory.conversations.drafts import NewMessage, draft_message
from memory.conversations.resent_words import screen_history, turn_start
from memory.conversations.sessions import check_message_count, find_message, record_messages
from memory.forgetting.withdrawal import withdraw
from memory.models import Role


def find_place(actor: Actor, request: ClientRequest, messages: list[NewMessage]) -> Resumed:
    if not request.earlier:
        return resume(actor, request.user, request.agent.name, messages, request.headers)
    count = sum(message["role"] in ROLES for message in request.messages)
    messages[-count:] = new = with_ids_after(request.earlier, messages[-count:])
    return resume_after(actor, request.user, request.agent.name, request.earlier, new, is_retry=request.headers.repeats)


def is_partial(request: ClientRequest, resumed: Resumed, messages: Sequence[NewMessage]) -> bool:
    """Whether the model is shown more than is stored."""
    has_other_history = resumed.unkept.unrecorded or (resumed.is_new and not request.earlier and turn_start(messages))
    return bool(has_other_history) or any(has_attachment(message.get("content")) for message in request.messages)


def store_what_is_new(actor: Actor, request: ClientRequest, messages: list[NewMessage], resumed: Resumed) -> OpenTurn:
    where: dict[str, Any] = {"user": request.user, "agent": request.agent.name, "session": resumed.session}
    incognito = request.headers.incognito or (request.earlier and request.earlier.reply.session.incognito) or None
    last, missed = messages[-1], resumed.missed
    if request.may_be_named and resumed.is_new:
        system = (text_of(one.get("content")) for one in request.messages if one["role"] in INSTRUCTING)
        missed = [*(NewMessage(Role.SYSTEM, text, uuid4().hex) for text in system), *missed]
    # Only what is new counts towards the limit on messages, or a long conversation could not go on.
    check_message_count(len(missed) + 1)
    for place, said in enumerate(missed):
        draft_message(said, place)
    if resumed.replaced:
        withdraw(actor, resumed.replaced[0].session, [message.pk for message in resumed.replaced])
    if missed:
        screened = resumed.unkept.from_replies(screen_history(actor, request.user, missed))
        after = _said_before(resumed.missed[0], messages) if resumed.missed else ""
        record_messages(actor, **where, messages=screened, incognito=incognito, after=after)
    if last.role != Role.USER:
        return _carry_on(actor, where, resumed.unkept.from_replies([last])[0], incognito)
    turn_id = None if resumed.is_said_again and not resumed.replaced else last.id
    text = (screen_history(actor, request.user, [last])[0] if resumed.may_hold_forgotten else last).content
    where |= {"incognito": incognito, "after": _said_before(last, messages), "provider_fields": last.provider_fields}
    return open_turn(actor, **where, message=text, id=turn_id)


def _said_before(message: NewMessage, history: Sequence[NewMessage]) -> str:
    """For masking, since the question that a secret answers may be in a history that is not stored."""
    return next((before.content for before, said in pairwise(history) if said.id == message.id), "")


def _carry_on(actor: Actor, where: dict[str, Any], last: NewMessage, incognito: bool | None) -> OpenTurn:
    """Open a turn in the middle of the caller's own tool loop."""
    record_messages(actor, **where, messages=[last], incognito=incognito)
    if (stored := find_message(actor, **where, id=last.id or "")) is None:
        raise DeletedMeanwhile
    return OpenTurn(Toolbox(actor, **where, incognito=stored.session.incognito), stored, None, None)
