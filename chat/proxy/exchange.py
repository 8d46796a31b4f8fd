"""One proxied request: store what is new, add the context, and store the reply that comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any
from uuid import uuid4

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.errors import DeletedMeanwhile
from agents.models import Agent, Permission
from agents.providers.language import Completion, chat_model
from chat import direct
from chat.dialogue import Answer
from chat.prompt import query_from
from chat.proxy.history import function_calls, read_messages, text_of
from chat.proxy.resuming import Headers, Resumed, resume
from chat.tools.execution import Toolbox
from chat.turn import OpenTurn, open_turn, read_message, store_reply
from memory.buffers.window import Said, latest
from memory.context import Context, build_context
from memory.conversations.drafts import NewMessage, draft_message
from memory.conversations.replays import same_words, was_forgotten
from memory.conversations.resent_words import Unkept, screen_history
from memory.conversations.sessions import LOOKED_BACK, check_message_count, find_message, record_messages
from memory.models import Role
from memory.replies import Work
from memory.store.filters import Filters
from memory.text.secrets import mask_conversation

# Open WebUI asks for titles, tags and follow-ups with prompts of its own, sent as if by the user.
HOUSEKEEPING = "### Task:"


@dataclass
class Exchange:
    agent: Agent
    messages: list[dict[str, Any]]  # for the provider
    answer: str | None = None  # if no model is needed
    opened: OpenTurn | None = None
    context: Context = field(default_factory=Context)
    history: list[Said] = field(default_factory=list)
    unkept: Unkept = field(default_factory=Unkept)

    def finish(self, said: Completion) -> None:
        opened = self.opened
        if not opened or not (said.text.strip() or said.tool_calls):
            return
        work = Work(self.history, "", [], chat_model(self.agent), said.prompt_tokens, said.completion_tokens)
        text, calls = self.unkept.blanked(said.text, function_calls(said.tool_calls))
        known = opened.known_reply
        is_regenerated = known and (calls or not same_words(known.content, text))
        reply_id = f"reply-{uuid4().hex}" if is_regenerated else None
        if self.agent.mask_secrets:  # the model read the client's own history, so it may repeat a secret from there
            seen = [text_of(one.get("content")) for one in self.messages[-LOOKED_BACK:]]
            text = mask_conversation([*seen, text])[-1]
        store_reply(opened, self.agent, Answer(text, self.context.hits, work=work), calls, id=reply_id)


def begin(actor: Actor, *, user: str, agent: str, sent: Any, headers: Headers) -> Exchange:
    """Store what is new in a client's history, and add memory to the messages for the provider."""
    actor.require(Permission.READ, Permission.WRITE)
    actor.check_user(user)
    settings, messages = access_agent(actor, agent), read_messages(sent)
    question = next(said for said in reversed(messages) if said.role == Role.USER)
    # If the last message will be refused, nothing before it may be stored.
    draft_message(messages[-1], len(messages) - 1)
    if messages[-1] is question:
        read_message(question.content)
    if question.content.startswith(HOUSEKEEPING):
        return Exchange(settings, sent, None if chat_model(settings) else direct.NO_MODEL)
    resumed = resume(actor, user, agent, messages, headers)
    where: dict[str, Any] = {"user": user, "agent": agent, "session": resumed.session}
    incognito = headers.incognito or None
    exchange = Exchange(settings, sent, unkept=resumed.unkept)
    if not resumed.stores_last:
        if not chat_model(settings):
            return Exchange(settings, sent, direct.NO_MODEL)
        query = query_from(question.content)
        return _with_context(exchange, build_context(actor, user=user, agent=agent, query=query, incognito=incognito))
    if resumed.missed:
        _catch_up(actor, where, resumed, incognito, after=_said_before(resumed.missed[0], messages))
    if messages[-1] is question:
        turn_id = None if resumed.is_said_again else question.id
        after = _said_before(question, messages)
        opened = open_turn(actor, **where, message=question.content, id=turn_id, incognito=incognito, after=after)
    else:
        opened = _carry_on(actor, where, resumed.unkept.from_replies(messages[-1:])[0], incognito)
    if opened.known_reply and opened.known_reply.listing and (opened.command or not chat_model(settings)):
        return Exchange(settings, sent, opened.known_reply.content)
    if answer := direct.answer(opened.toolbox, settings, opened.asked, opened.command):
        return Exchange(settings, sent, store_reply(opened, settings, answer).content)
    # A reply to forgotten words is not stored, since it could bring them back.
    is_forgotten = was_forgotten(opened.asked, opened.asked.session) and opened.asked.content != messages[-1].content
    exchange.opened = None if is_forgotten else opened
    with actor.transaction():
        exchange.history = latest(opened.asked.session, len(messages) - 1, opened.asked.position)
    return _with_context(exchange, _context_of(opened, question.content, exchange.history))


def _said_before(message: NewMessage, history: Sequence[NewMessage]) -> str:
    """For masking, since the question that a secret answers may be in a history that is not stored."""
    return next((before.content for before, said in pairwise(history) if said.id == message.id), "")


def _catch_up(actor: Actor, where: dict[str, Any], resumed: Resumed, incognito: bool | None, *, after: str) -> None:
    """Only what is new counts towards the limit on messages, or a long conversation could not go on."""
    check_message_count(len(resumed.missed) + 1)
    for place, said in enumerate(resumed.missed):
        draft_message(said, place)
    screened = resumed.unkept.from_replies(screen_history(actor, where["user"], resumed.missed))
    record_messages(actor, **where, messages=screened, incognito=incognito, after=after)


def _carry_on(actor: Actor, where: dict[str, Any], last: NewMessage, incognito: bool | None) -> OpenTurn:
    """Open a turn in the middle of the caller's own tool loop."""
    record_messages(actor, **where, messages=[last], incognito=incognito)
    if (stored := find_message(actor, **where, id=last.id or "")) is None:
        raise DeletedMeanwhile
    return OpenTurn(Toolbox(actor, **where, incognito=stored.session.incognito), stored, None, None)


def _context_of(opened: OpenTurn, query: str, history: list[Said]) -> Context:
    toolbox, asked = opened.toolbox, opened.asked
    return build_context(
        toolbox.actor,
        user=toolbox.user,
        agent=toolbox.agent,
        query=query_from(query),
        filters=Filters(except_messages=[asked.pk, *(said.pk for said in history)]),
        session=asked.session,
        history=history,
        asked=Said.of(asked),
    )


def _with_context(exchange: Exchange, context: Context) -> Exchange:
    exchange.context = context
    # Joined to the caller's own system message, since some chat templates take only one.
    first, *rest = exchange.messages
    if first["role"] not in ("system", "developer"):
        first, rest = {"role": "system", "content": exchange.agent.system_prompt}, exchange.messages
    content, text = first.get("content"), exchange.context.text
    if isinstance(content, list):
        content = content + [{"type": "text", "text": text}] * bool(text)
    else:
        content = "\n\n".join(filter(None, [text_of(content), text]))
    exchange.messages = [first | {"content": content}, *rest] if content else rest
    return exchange
