"""One proxied request: store what is new, add the context, and store the reply that comes back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from agents.access.actor import Actor
from agents.base.validation import storable
from agents.errors import Invalid
from agents.models import Agent, Permission
from agents.providers.completions import Completion, PromptMessage
from agents.providers.language import chat_model
from agents.providers.own_fields import restored
from agents.providers.roles import INSTRUCTING, NOTHING_SAID, alternating, joined_content
from agents.scope import release_connection
from chat import direct
from chat.dialogue import Answer, fields_to_store
from chat.prompt import query_from
from chat.proxy.history import ROLES, check_shape, is_feedback, read_messages, without_feedback
from chat.proxy.open_webui import is_housekeeping
from chat.proxy.references import StoredHistory, new_token
from chat.proxy.requests import ClientRequest
from chat.proxy.resuming import Resumed
from chat.proxy.storing import find_place, is_partial, store_what_is_new
from chat.proxy.versions import replies_to
from chat.turn import OpenTurn, read_message, store_reply
from memory.buffers.window import Said, latest
from memory.context import Context, build_context
from memory.context.blocks import block
from memory.conversations.dialects.parts import text_of
from memory.conversations.drafts import NewMessage, draft_message
from memory.conversations.replays import same_words, was_forgotten
from memory.conversations.resent_words import Unkept
from memory.conversations.sessions import LOOKED_BACK
from memory.conversations.tool_calls import function_calls
from memory.forgetting.withdrawal import withdraw
from memory.models import Role, Session
from memory.replies import Work
from memory.store.filters import Filters
from memory.text.quoting import as_data
from memory.text.secrets import mask_conversation


@dataclass
class Exchange:
    agent: Agent
    messages: list[PromptMessage]  # for the provider
    answer: str | None = None  # if no model is needed
    token: str = field(default_factory=new_token)  # names the reply
    naming: dict[str, Any] = field(default_factory=dict)  # stored with a reply that may be named
    opened: OpenTurn | None = None
    context: Context = field(default_factory=Context)
    history: list[Said] = field(default_factory=list)
    unkept: Unkept = field(default_factory=Unkept)
    opening: Callable[[], OpenTurn] | None = None  # stores the message, if that has been left until it is sent

    def store_the_message(self) -> None:
        """Before anything of the reply is passed on."""
        if self.opening:
            self.opened = self.opening()
            release_connection()

    def finish(self, said: Completion) -> None:
        """Stores the reply, in place of any earlier one to the same message."""
        opened, model = self.opened, chat_model(self.agent)
        if not opened or not (said.text.strip() or said.tool_calls):
            return
        fields = fields_to_store(said, model) | self.naming
        work = Work(self.history, "", [], model, said.prompt_tokens, said.completion_tokens, said.shortfall, fields)
        text, calls = self.unkept.blanked(said.text, function_calls(said.tool_calls))
        actor = opened.toolbox.actor
        with actor.transaction():
            earlier = replies_to(opened.asked)
        if earlier and (calls or self.naming or len(earlier) > 1 or not same_words(earlier[0].content, text)):
            withdraw(actor, opened.asked.session, [reply.pk for reply in earlier])
        if self.agent.mask_secrets:  # the model read the client's own history, so it may repeat a secret from there
            seen = [text_of(one.get("content")) for one in self.messages[-LOOKED_BACK:]]
            text = mask_conversation([*seen, text])[-1]
        store_reply(opened, self.agent, Answer(text, self.context.hits, work=work), calls)


def begin(actor: Actor, request: ClientRequest) -> Exchange:
    """Store what is new in a client's history, and add memory to the messages for the provider."""
    actor.require(Permission.READ, Permission.WRITE)
    actor.check_user(request.user)
    check_shape(request.messages)
    agent, earlier = request.agent, request.earlier.messages if request.earlier else []
    if request.wants_structure and not chat_model(agent):
        raise Invalid("No language model is connected, so a reply cannot follow a schema or call a tool.")
    instructions = [{"role": "system", "content": request.instructions}] * bool(request.instructions)
    exchange = Exchange(agent, [*instructions, *earlier, *request.messages])
    if all(message["role"] in INSTRUCTING for message in request.messages):
        raise Invalid("There must be a message besides the system's.", field="messages")
    if is_feedback(request.messages[-1]):  # so it asks for another reply
        request = replace(request, headers=replace(request.headers, repeats=True))
    request = replace(request, messages=without_feedback(request.messages))
    messages = read_messages([*earlier, *request.messages])
    question = next((said for said in reversed(messages) if said.role == Role.USER), None)
    for last in messages[-1:]:  # if it will be refused, nothing before it may be stored
        draft_message(last, len(messages) - 1)
        if last is question:
            read_message(last.content)
    if question and is_housekeeping(question.content, exchange.messages):
        return replace(exchange, messages=alternating(exchange.messages), answer=_without_a_model(agent))
    if not (question and request.headers.stores and any(one["role"] in ROLES for one in request.messages)):
        return _unstored(actor, request, exchange, (question or messages[-1]).content if messages else "")
    resumed = find_place(actor, request, messages)
    if not resumed.stores_last:
        return _unstored(actor, request, exchange, question.content)
    exchange.unkept = resumed.unkept
    if _is_an_ordinary_turn(request, resumed, messages[-1]):
        exchange.opening = partial(store_what_is_new, actor, request, messages, resumed)
        return _before_it_is_stored(actor, request, exchange, resumed.stored, messages)
    opened = store_what_is_new(actor, request, messages, resumed)
    exchange.token = new_token(opened.asked)
    if request.may_be_named:
        exchange.naming = {"token": exchange.token, "is_partial": is_partial(request, resumed, messages)}
    if (answer := _answer_directly(exchange, opened)) is not None:
        if not request.wants_structure:
            return replace(exchange, answer=answer)
        # Its caller could not read our prose, so the model words the outcome. That is not stored.
        return _with_context(exchange, Context(block("memories", [f"- Done just now: {as_data(answer)}"])))
    # A reply to forgotten words is not stored, since it could bring them back.
    is_forgotten = was_forgotten(opened.asked, opened.asked.session) and opened.asked.content != messages[-1].content
    exchange.opened = None if is_forgotten else opened
    with actor.transaction():
        exchange.history = latest(opened.asked.session, len(messages) - 1, opened.asked.position)
    exchange.messages = _with_own_fields(exchange, request.earlier)
    asked = Said.of(opened.asked)
    return _with_context(
        exchange, _context_of(actor, request, opened.asked.session, asked, question.content, exchange.history)
    )


def _is_an_ordinary_turn(request: ClientRequest, resumed: Resumed, last: NewMessage) -> bool:
    """One new message for a model, on whose storing nothing in the prompt depends."""
    is_new = not (resumed.is_known or resumed.missed or resumed.replaced or resumed.may_hold_forgotten)
    # Only beginning a named session shows whether it is an incognito one that has lapsed.
    has_place = bool(resumed.stored or not request.headers.session) and not (request.earlier or request.may_be_named)
    is_talk = last.role == Role.USER and not read_message(last.content)[1]
    return is_new and has_place and is_talk and bool(chat_model(request.agent))


def _before_it_is_stored(
    actor: Actor, request: ClientRequest, exchange: Exchange, session: Session | None, messages: list[NewMessage]
) -> Exchange:
    if session:
        with actor.transaction():
            exchange.history = latest(session, len(messages) - 1)
    exchange.messages = _with_own_fields(exchange, None)
    asked = Said(0, "", session.message_count if session else 0, Role.USER, storable(messages[-1].content))
    return _with_context(exchange, _context_of(actor, request, session, asked, asked.content, exchange.history))


def _answer_directly(exchange: Exchange, opened: OpenTurn) -> str | None:
    """The reply to a command, or to anything if no model is connected."""
    if (known := opened.known_reply) and known.listing and (opened.command or not chat_model(exchange.agent)):
        exchange.token = known.provider_fields.get("token", exchange.token)
        return known.content
    if not (answer := direct.answer(opened.toolbox, exchange.agent, opened.asked, opened.command)):
        return None
    answer.work.provider_fields = exchange.naming
    return store_reply(opened, exchange.agent, answer).content


def _unstored(actor: Actor, request: ClientRequest, exchange: Exchange, query: str) -> Exchange:
    """The model is given memory, and nothing is kept."""
    if not chat_model(request.agent):
        return replace(exchange, answer=direct.NO_MODEL)
    where: dict[str, Any] = {"user": request.user, "agent": request.agent, "incognito": request.headers.incognito}
    return _with_context(exchange, build_context(actor, **where, query=query_from(query) or None))


def _without_a_model(agent: Agent) -> str | None:
    return None if chat_model(agent) else direct.NO_MODEL


def _context_of(
    actor: Actor, request: ClientRequest, session: Session | None, asked: Said, query: str, history: list[Said]
) -> Context:
    return build_context(
        actor,
        user=request.user,
        agent=request.agent,
        query=query_from(query),
        filters=Filters(except_messages=[asked.pk, *(said.pk for said in history)]),
        session=session,
        history=history,
        asked=asked,
        incognito=request.headers.incognito,
    )


def _with_own_fields(exchange: Exchange, earlier: StoredHistory | None) -> list[PromptMessage]:
    """Many clients drop what a provider wants back with its tool calls."""
    stored = [said.provider_fields for said in (earlier.history if earlier else exchange.history)]
    return restored(exchange.messages, [one for one in stored if one.get("model") == chat_model(exchange.agent)])


def _with_context(exchange: Exchange, context: Context) -> Exchange:
    """It goes with the user's newest message, so that providers can cache all that comes before."""
    messages = list(exchange.messages)
    if exchange.agent.system_prompt and messages[0]["role"] not in INSTRUCTING:
        messages.insert(0, {"role": "system", "content": exchange.agent.system_prompt})
    if all(message["role"] != "user" for message in messages):  # as after a handoff between agents
        messages.insert(0, {"role": "user", "content": NOTHING_SAID})
    newest = max(place for place, message in enumerate(messages) if message["role"] == "user")
    if context.text:
        messages[newest] = messages[newest] | {"content": joined_content(context.text, messages[newest].get("content"))}
    return replace(exchange, context=context, messages=alternating(messages))
