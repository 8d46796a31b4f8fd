"""Replies that need no model: to explicit commands, and to everything when none is connected."""

from collections.abc import Sequence
from dataclasses import replace

from agents.access.directory import access_agent
from agents.errors import LearningPaused
from agents.models import Agent
from agents.providers.language import chat_model
from chat.commands import forgetting
from chat.commands.listing import listed
from chat.commands.recognition import HELP, Intent, MemoryCommand
from chat.dialogue import Answer
from chat.prompt import query_from
from chat.tools.execution import Toolbox
from chat.unaided import PAUSED, reply_unaided
from memory.buffers.window import Said
from memory.context import build_context, overview
from memory.editing.adding import remember_words
from memory.models import Message
from memory.recall import Hit
from memory.store.filters import Filters

NO_MODEL = "No language model is connected, so I can only learn from what you say and answer from memory."
INCOGNITO = "This chat is incognito, so I neither read nor change what I remember."
MOST_LISTED = 16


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
        hits = _about(toolbox, asked, command.subject)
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
    answer = Answer(INCOGNITO) if toolbox.incognito else reply_unaided(toolbox, agent, asked)
    return replace(answer, text=_joined(answer.text, NO_MODEL))


def _about(toolbox: Toolbox, asked: Message, subject: str) -> list[Hit]:
    context = build_context(
        toolbox.actor,
        user=toolbox.user,
        agent=access_agent(toolbox.actor, toolbox.agent),
        query=query_from(subject),
        filters=Filters(except_messages=[asked.pk]),
        session=asked.session,
        asked=Said.of(asked),
    )
    return [hit for hit in context.hits if hit.score][:MOST_LISTED]


def _list(heading: str, hits: Sequence[Hit]) -> str:
    return "\n".join([heading, *(f"- {listed(hit.memory)}" for hit in hits)]) if hits else ""


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
