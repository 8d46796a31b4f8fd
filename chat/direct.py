"""Replies that need no model: to explicit commands, and to everything when none is connected."""

from collections.abc import Sequence

from agents.errors import LearningPaused
from agents.models import Agent
from agents.providers.language import chat_model
from chat.commands import forgetting
from chat.commands.listing import listed
from chat.commands.recognition import HELP, Intent, MemoryCommand
from chat.dialogue import Answer
from chat.prompt import query_from
from chat.tools.execution import Toolbox
from memory.buffers.strategies import window_of
from memory.buffers.window import Said
from memory.context import Context, build_context, overview
from memory.conversations.sessions import is_paused
from memory.editing.adding import remember_words
from memory.models import Message
from memory.recall import Hit
from memory.text.sentences import sentences
from memory.text.traits import is_question

NO_MODEL = "No language model is connected, so I can only store what you say and list what I remember."
INCOGNITO = "This chat is incognito, so I neither read nor change what I remember."
PAUSED = "Learning is paused, so I will not remember that."
MOST_LISTED, MOST_STANDING = 8, 3


def answer(toolbox: Toolbox, agent: Agent, asked: Message, command: MemoryCommand | None) -> Answer | None:
    """None if the model should reply."""
    has_model = bool(chat_model(agent))
    obeyed = command and obey(toolbox, asked, command, has_model=has_model)
    return obeyed or (None if has_model else without_model(toolbox, agent, asked))


def obey(toolbox: Toolbox, asked: Message, command: MemoryCommand, *, has_model: bool) -> Answer | None:
    """None if the message should be answered as ordinary talk as well, or instead."""
    if command.intent == Intent.HELP:
        return Answer(HELP)
    if command.intent == Intent.CHOOSE:
        return None if toolbox.incognito else forgetting.answer_question(toolbox, asked, command)
    if toolbox.incognito:
        # "Don't forget to add tests" is also an instruction for the moment.
        is_talk = has_model and (command.intent == Intent.REMEMBER or not command.is_plain)
        return None if is_talk else Answer(INCOGNITO)
    if command.intent == Intent.FORGET:
        return forgetting.begin(toolbox, asked, command, has_model=has_model)
    if command.intent == Intent.REMEMBER:
        return _remember(toolbox, asked, command.subject, has_model)
    if command.subject:
        hits = [hit for hit in _context(toolbox, asked, command.subject).hits if hit.score]
    else:
        hits = overview(toolbox.actor, user=toolbox.user, agent=toolbox.agent).hits
    nothing = "I remember nothing about that." if command.subject else "I remember nothing about you yet."
    return Answer(_joined(_list("I remember:", hits) or nothing, "" if has_model else NO_MODEL), hits)


def _remember(toolbox: Toolbox, asked: Message, fact: str, has_model: bool) -> Answer | None:
    try:
        memory = remember_words(toolbox.actor, user=toolbox.user, agent=toolbox.agent, said_in=asked, text=fact)
    except LearningPaused:
        return Answer(PAUSED)
    if has_model:
        return None
    return Answer(_joined(f"I will remember this:\n- {memory.text}", NO_MODEL), [Hit(memory, 1.0)])


def without_model(toolbox: Toolbox, agent: Agent, asked: Message) -> Answer:
    if toolbox.incognito:
        return Answer(_joined(INCOGNITO, NO_MODEL))
    context = _context(toolbox, asked, asked.content, agent)
    related = [hit for hit in context.hits if hit.score][:MOST_LISTED]
    asks = any(is_question(span.of(asked.content)) for span in sentences(asked.content))
    standing = [hit for hit in context.hits if not hit.score and asks][:MOST_STANDING]
    nothing = (
        PAUSED
        if is_paused(toolbox.actor, toolbox.user)
        else "I have stored that. Nothing else that I remember is related to it."
    )
    text = _joined(_list("I remember:", related) or nothing, _list("I always keep in mind:", standing), NO_MODEL)
    return Answer(text, related + standing, context.degraded)


def _context(toolbox: Toolbox, asked: Message, query: str, agent: Agent | None = None) -> Context:
    """With the agent, the turns before help with a follow-up."""
    return build_context(
        toolbox.actor,
        user=toolbox.user,
        agent=toolbox.agent,
        query=query_from(query),
        most=2 * MOST_LISTED,
        except_messages=[asked.pk],
        session=asked.session,
        asked=Said.of(asked),
        history=window_of(agent, asked.session, asked.position).messages if agent else (),
    )


def _list(heading: str, hits: Sequence[Hit]) -> str:
    return "\n".join([heading, *(f"- {listed(hit.memory)}" for hit in hits)]) if hits else ""


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
