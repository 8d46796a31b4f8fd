"""One exchange: record the message, recall, reply, record the reply."""

import hashlib
from dataclasses import dataclass
from uuid import uuid4

from django.conf import settings

from agents.actor import Actor
from agents.directory import access_agent
from agents.errors import Conflict, ProviderError
from agents.models import Agent, Scope
from agents.providers.language import chat_model, complete
from agents.validation import check_id, clean_text
from chat.commands import asks_for_overview, fact_to_remember
from chat.offline import MOST_LISTED, offline_reply
from chat.prompt import build_prompt, history_before
from memory.context import Context, build_context, overview
from memory.models import Memory, Message, Role
from memory.recall import Hit
from memory.replies import given_to, record_reply
from memory.sessions import NewMessage, find_message, record_messages
from memory.text.secrets import mask_secrets
from memory.text.sentences import Span
from memory.writes import add_memory, clean_fields

ASKED_FOR_IMPORTANCE = 0.8


@dataclass(frozen=True)
class Turn:
    session: str
    message: Message
    reply: Message
    memories: list[Hit]
    degraded: list[str]


def take_turn(
    actor: Actor, *, user: str, agent: str, message: str, session: str | None = None, id: str | None = None
) -> Turn:
    """With an `id`, a repeat returns the same reply, or makes it if the first attempt failed."""
    actor.require(Scope.READ, Scope.WRITE)
    text = clean_text(message, "message", limit=settings.MAX_MESSAGE_CHARS)
    message_id = uuid4().hex if id is None else check_id(id, "id")
    digest = hashlib.sha256(message_id.encode()).hexdigest()[:24]
    session = digest if session is None else session
    where = {"user": user, "agent": agent, "session": session}
    if fact := fact_to_remember(text):
        clean_fields({"text": fact})

    # The memory holds all that a command says, so an excerpt would only double it.
    record_messages(actor, **where, messages=[NewMessage(Role.USER, text, message_id, recallable=not fact)])
    asked = find_message(actor, **where, id=message_id)
    if known := find_message(actor, **where, id=f"reply-{digest}"):
        return Turn(session, asked or known, known, given_to(actor, [known])[known.pk], [])
    if asked is None or asked.content not in (text, mask_secrets(text)):
        raise Conflict("This id belongs to another message.", field="id")

    agent_settings = access_agent(actor, agent)
    reply, context = _answer(actor, user, agent_settings, asked, _remember(actor, user, agent, asked, fact))
    new_reply = NewMessage(Role.ASSISTANT, reply, f"reply-{digest}", recallable=bool(chat_model(agent_settings)))
    stored = record_reply(actor, to=asked, reply=new_reply, given=context.hits, mask=agent_settings.mask_secrets)
    return Turn(session, asked, stored, given_to(actor, [stored])[stored.pk], context.degraded)


def _remember(actor: Actor, user: str, agent: str, asked: Message, fact: str | None) -> Memory | None:
    if fact is None:
        return None
    said_in = [(asked, Span(0, len(asked.content)))]
    return add_memory(
        actor,
        user=user,
        agent=agent,
        text=fact,
        explicit=True,
        importance=ASKED_FOR_IMPORTANCE,
        said_in=said_in,
    )[0]


def _answer(actor: Actor, user: str, agent: Agent, asked: Message, remembered: Memory | None) -> tuple[str, Context]:
    model = chat_model(agent)
    if remembered and not model:
        return offline_reply([], remembered), Context("", 0, [Hit(remembered, 1.0)], [])
    with actor.scope():
        history = history_before(asked) if model else []
    if asks_for_overview(asked.content):
        context = overview(actor, user=user, agent=agent.name)
    else:
        context = build_context(
            actor,
            user=user,
            agent=agent.name,
            query=_query_from(asked.content),
            most=None if model else MOST_LISTED,
            except_messages=[message.pk for message in (*history, asked)],
        )
    if not model:
        return offline_reply(context.hits, None), context
    reply = complete(model, build_prompt(agent, context, history, asked)).text
    if not reply.strip():
        raise ProviderError("The language model's reply was empty.")
    return reply[: settings.MAX_MESSAGE_CHARS], context


def _query_from(text: str) -> str:
    text, half = text.strip(), (settings.MAX_QUERY_CHARS - 1) // 2
    return text if len(text) <= settings.MAX_QUERY_CHARS else f"{text[:half]} {text[-half:]}"
