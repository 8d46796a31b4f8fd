"""One exchange: record the message, answer it, record the reply."""

import hashlib
from collections.abc import Generator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from django.conf import settings

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.base.validation import check_id, clean_text
from agents.errors import Conflict, DeletedMeanwhile, RecalleryError
from agents.models import Agent, Permission
from agents.providers.completions import ToolCall
from chat import direct
from chat.commands.forgetting import is_asking
from chat.commands.recognition import Intent, MemoryCommand, read_command
from chat.dialogue import Answer, StreamEvent, converse
from chat.tools.execution import Toolbox
from memory.conversations.drafts import NewMessage
from memory.conversations.replays import was_forgotten
from memory.conversations.sessions import find_message, find_session, messages_in, record_messages
from memory.editing.fields import clean_fields
from memory.models import Message, Role
from memory.recall import Hit
from memory.replies import given_to, record_failure, record_reply
from memory.text.secrets import mask_secrets

DROPPED = "The connection was dropped before the reply was complete."


@dataclass(frozen=True)
class Turn:
    session: str
    message: Message
    reply: Message
    memories: list[Hit]
    degraded: list[str]
    is_shown_once: bool = False  # the reply names what was forgotten, and is stored without that


@dataclass(frozen=True)
class OpenTurn:
    """A message that is stored, and may have no reply yet."""

    toolbox: Toolbox
    asked: Message
    command: MemoryCommand | None
    known_reply: Message | None

    @property
    def retry(self) -> dict[str, str]:
        return {"session": self.asked.session.external_id, "id": self.asked.external_id}


def take_turn(
    actor: Actor,
    *,
    user: str,
    agent: str,
    message: str,
    session: str | None = None,
    id: str | None = None,
    incognito: bool | None = None,
) -> Turn:
    """Store a message and answer it.

    With an `id`, a repeat returns the same reply, or makes it if the first attempt failed.
    """
    opened = open_turn(actor, user=user, agent=agent, message=message, session=session, id=id, incognito=incognito)
    events = finish_turn(opened, streaming=False)
    while True:
        try:
            next(events)
        except StopIteration as end:
            return end.value


def open_turn(
    actor: Actor,
    *,
    user: str,
    agent: str,
    message: str,
    session: str | None = None,
    id: str | None = None,
    incognito: bool | None = None,
    after: str = "",
    provider_fields: dict[str, Any] | None = None,
) -> OpenTurn:
    """Store the user's message, and read any command in it. `finish_turn` then answers."""
    actor.require(Permission.READ, Permission.WRITE)
    actor = replace(actor, is_browsing=False)
    text, command = read_message(message)
    if id is None:
        id = (session is not None and _unanswered(actor, user, agent, session, text)) or uuid4().hex
    session = _digest(check_id(id, "id")) if session is None else session
    where: dict[str, Any] = {"user": user, "agent": agent, "session": session}

    # A memory holds all that "remember" says, so an excerpt would only double it. Other commands tell nothing.
    is_talk = command is None or (command.intent == Intent.CHOOSE and not is_asking(actor, **where))
    is_told = is_talk or bool(command and command.intent == Intent.REMEMBER)
    new = NewMessage(
        Role.USER,
        text,
        check_id(id, "id"),
        recallable=is_talk,
        off_record=not is_told,
        provider_fields=provider_fields or {},
    )
    record_messages(actor, **where, messages=[new], incognito=incognito, after=after)
    asked = find_message(actor, **where, id=id)
    known = find_message(actor, **where, id=id_of_reply_to(id))
    if asked is None:
        raise DeletedMeanwhile
    if not known and asked.content != text and was_forgotten(asked, asked.session):
        raise Conflict("This id belongs to a message that was forgotten.", field="id")
    return OpenTurn(Toolbox(actor, user, agent, session, asked.session.incognito), asked, command, known)


def read_message(message: str) -> tuple[str, MemoryCommand | None]:
    """Its text as it is stored, and any command in it. Raises if either is past a limit."""
    text = clean_text(message, "message", limit=settings.MAX_MESSAGE_CHARS)
    command = read_command(text)
    if command and command.intent == Intent.REMEMBER:
        clean_fields({"text": command.subject})
    return text, command


def id_of_reply_to(message_id: str) -> str:
    return f"reply-{_digest(message_id)}"


def _digest(message_id: str) -> str:
    return hashlib.sha256(message_id.encode()).hexdigest()[:24]


def _unanswered(actor: Actor, user: str, agent: str, session: str, text: str) -> str | None:
    """The same words straight after their reply failed are a retry, even from a caller who gives no ids."""
    with actor.transaction():
        found = find_session(actor, user=user, agent=agent, session=session)
        newest = list(messages_in(found).order_by("-position")[:2]) if found else []
    if not newest or newest[0].role != Role.USER:
        return None
    last, *before = newest
    masked = mask_secrets(text, after=before[0].content if before else "")
    return last.external_id if last.content in (text, masked) else None


def finish_turn(opened: OpenTurn, *, streaming: bool) -> Generator[StreamEvent, None, Turn]:
    """Answer an open turn, yielding events, and store the reply. Closing it early stops the model and stores none."""
    actor, asked = opened.toolbox.actor, opened.asked
    reply, answer = opened.known_reply, Answer("")
    try:
        if reply is None:
            reply, answer = yield from _make_reply(opened, streaming)
    except GeneratorExit:
        record_failure(actor, asked, DROPPED)
        raise
    except RecalleryError as error:
        record_failure(actor, asked, str(error))
        error.retry = opened.retry
        raise
    if opened.known_reply or not reply.model:
        yield StreamEvent("token", {"text": reply.content})
    given = given_to(replace(actor, user=opened.toolbox.user), [reply])[reply.pk]
    degraded = [*answer.degraded, *filter(None, [reply.error])]
    return Turn(asked.session.external_id, asked, reply, given, degraded, bool(answer.unstored))


def _make_reply(opened: OpenTurn, streaming: bool) -> Generator[StreamEvent, None, tuple[Message, Answer]]:
    toolbox, asked = opened.toolbox, opened.asked
    agent = access_agent(toolbox.actor, toolbox.agent)
    answer = direct.answer(toolbox, agent, asked, opened.command)
    if answer is None:
        answer = yield from converse(toolbox, agent, asked, streaming=streaming)
    return store_reply(opened, agent, answer), answer


def store_reply(opened: OpenTurn, agent: Agent, answer: Answer, calls: Sequence[ToolCall] = ()) -> Message:
    asked, is_listing = opened.asked, not answer.work.model
    reply = NewMessage(
        Role.ASSISTANT,
        answer.text[: settings.MAX_MESSAGE_CHARS],
        id_of_reply_to(asked.external_id),
        recallable=not is_listing,
        off_record=asked.off_record,
        listing=is_listing,
        tool_calls=calls,
    )
    actor = opened.toolbox.actor
    stored = record_reply(actor, to=asked, reply=reply, given=answer.hits, mask=agent.mask_secrets, work=answer.work)
    if answer.unstored:
        stored = copy(stored)
        stored.content += f"\n\n{answer.unstored}"
    return stored
