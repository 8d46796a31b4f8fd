"""One proxied request: store what is new, add the context, and store the reply that comes back."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from agents.actor import Actor
from agents.directory import access_agent
from agents.models import Agent, Scope
from agents.providers.language import Completion, chat_model
from chat import direct
from chat.commands import Intent, read_command
from chat.dialogue import Answer
from chat.prompt import query_from
from chat.proxy.history import catch_up, function_calls, read_messages, recognise, text_of
from chat.tools.execution import Toolbox
from chat.turn import OpenTurn, open_turn, read_message, store_reply
from memory.buffers.window import Said, latest
from memory.context import Context, build_context
from memory.models import Role
from memory.replies import Work
from memory.sessions import NewMessage, find_message, messages_in, record_messages
from memory.text.echoes import BLANK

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

    def finish(self, said: Completion) -> None:
        if self.opened and (said.text.strip() or said.tool_calls):
            work = Work(self.history, "", [], chat_model(self.agent), said.prompt_tokens, said.completion_tokens)
            known, calls = self.opened.known_reply, function_calls(said.tool_calls)
            # A regenerated reply follows the first. One to forgotten words must not bring them back.
            is_other = known and (calls or known.content != said.text) and BLANK not in self.opened.asked.content
            reply_id = f"reply-{uuid4().hex}" if is_other and self.opened.asked.content else None
            store_reply(self.opened, self.agent, Answer(said.text, self.context.hits, work=work), calls, id=reply_id)


def begin(actor: Actor, *, user: str, agent: str, sent: Any, session: str | None) -> Exchange:
    actor.require(Scope.READ, Scope.WRITE)
    actor.check_user(user)
    settings, messages = access_agent(actor, agent), read_messages(sent)
    question = next(said for said in reversed(messages) if said.role == Role.USER)
    if messages[-1] is question:
        read_message(question.content)  # before anything that came earlier is stored
    if question.content.startswith(HOUSEKEEPING):
        return Exchange(settings, sent, None if chat_model(settings) else direct.NO_MODEL)
    where: dict[str, Any] = {
        "user": user,
        "agent": agent,
        "session": session or recognise(actor, user, agent, messages),
    }
    catch_up(actor, messages=messages, **where)
    if messages[-1] is question:
        is_told_again = _is_told_again(actor, where, question)
        opened = open_turn(actor, **where, message=question.content, id=None if is_told_again else question.id)
    else:  # in the middle of the caller's own tool loop
        record_messages(actor, **where, messages=messages[-1:])
        last = find_message(actor, **where, id=messages[-1].id or "")
        assert last
        opened = OpenTurn(Toolbox(actor, **where, incognito=last.session.incognito), last, None, None)
    if opened.known_reply and opened.known_reply.listing and (opened.command or not chat_model(settings)):
        return Exchange(settings, sent, opened.known_reply.content)
    if answer := direct.answer(opened.toolbox, settings, opened.asked, opened.command):
        return Exchange(settings, sent, store_reply(opened, settings, answer).content)
    return _with_context(Exchange(settings, sent, opened=opened), question.content, len(messages))


def _is_told_again(actor: Actor, where: dict[str, Any], question: NewMessage) -> bool:
    """Whether known words are a new turn, and not a retry or a request for another reply. Forgotten ones stay so."""
    if (known := find_message(actor, **where, id=question.id or "")) is None:
        return False
    with actor.scope():
        later = list(messages_in(known.session).filter(position__gt=known.position).values_list("role", flat=True))
    command = read_command(question.content)
    if command and command.intent != Intent.REMEMBER:
        return bool(later)
    return Role.USER in later and bool(known.content) and BLANK not in known.content


def _with_context(exchange: Exchange, query: str, in_view: int) -> Exchange:
    assert exchange.opened
    toolbox, asked = exchange.opened.toolbox, exchange.opened.asked
    with toolbox.actor.scope():
        exchange.history = latest(asked.session, in_view - 1, asked.position)
    exchange.context = build_context(
        toolbox.actor,
        user=toolbox.user,
        agent=toolbox.agent,
        query=query_from(query),
        except_messages=[asked.pk, *(said.pk for said in exchange.history)],
        session=asked.session,
        history=exchange.history,
        asked=Said.of(asked),
    )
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
