"""Chat with no language model: it says what it learned, answers from memory, and admits what it does not know."""

import re

from agents.models import Agent
from chat.dialogue import Answer
from chat.prompt import query_from
from chat.tools.execution import Toolbox
from memory.buffers.strategies import window_of
from memory.consolidation.runs import learn_now
from memory.context import answer_from_memory
from memory.context.answers import Reply
from memory.context.follow_ups import with_its_subject
from memory.conversations.sessions import is_paused
from memory.models import Decision, Memory, Message, Status, Verdict
from memory.recall import Hit
from memory.store.reads import for_display
from memory.text.sentences import sentences
from memory.text.small_talk import is_small_talk
from memory.text.traits import is_question

PAUSED = "Learning is paused, so I will not remember that."
INVITATION = "Tell me something about yourself, or ask me what I remember."
NOTHING_LEARNED = "I have stored that. So far I have learned no lasting fact from it."
MOST_LISTED = 8
# A question with no question mark, that does not look like one.
WANTS_TELLING = re.compile(
    r"(?:\w+,? )?(?:wh?ats?(?! an? )|wh(?:ere|en|o|y|ich)s?|hows?|any\w*"
    r"|tell|remind|show|list|give|read|total|do|does|did|am|is|are|have)\b",
    re.I,
)


def reply_unaided(toolbox: Toolbox, agent: Agent, asked: Message) -> Answer:
    answer = _what_was_learned(toolbox, learn_now(toolbox.actor, asked))
    questions = [span.of(asked.content) for span in sentences(asked.content) if is_question(span.of(asked.content))]
    if not (answer.hits or questions) and is_small_talk(asked.content):
        return Answer(INVITATION)
    if not questions and is_paused(toolbox.actor, toolbox.user):
        return Answer(PAUSED)
    if questions or (not answer.hits and WANTS_TELLING.match(asked.content)):
        reply = _ask(toolbox, agent, asked, " ".join(questions) or asked.content)
        text = f"I remember: {reply.text}" if reply.known else reply.text
        hits = {hit.memory.pk: hit for hit in (*reply.hits, *answer.hits)}
        return Answer(f"{answer.text}\n\n{text}".strip(), list(hits.values()), reply.degraded)
    return answer if answer.hits else Answer(NOTHING_LEARNED)


def _ask(toolbox: Toolbox, agent: Agent, asked: Message, question: str) -> Reply:
    query = with_its_subject(query_from(question), window_of(agent, asked.session, asked.position).messages)
    return answer_from_memory(
        toolbox.actor,
        user=toolbox.user,
        agent=toolbox.agent,
        query=query_from(query),
        except_messages=[asked.pk],
        for_the_user=True,
    )


def _what_was_learned(toolbox: Toolbox, decisions: list[Decision]) -> Answer:
    shown = decisions[:MOST_LISTED]
    ids = [key for decision in shown for key in (decision.memory_id, *decision.before.get("retired", ()))]
    with toolbox.actor.transaction():
        memories = for_display(Memory.objects.filter(toolbox.actor.reach(shared=True))).in_bulk(ids)
    lines = []
    for decision in shown:
        if memory := memories.get(decision.memory_id):
            ended = [f"“{_flat(memories[key])}”" for key in decision.before.get("retired", ()) if key in memories]
            if decision.verdict == Verdict.REPEAT:
                note = " (I knew that)"
            elif memory.status != Status.ACTIVE:
                note = " (as history)"
            else:
                note = f" (this replaces {' and '.join(ended)})" if ended else ""
            lines.append(f"- {_flat(memory)}{note}")
    lines += [f"- and {len(decisions) - len(shown)} more"] * (len(decisions) > len(shown))
    return (
        Answer("\n".join(["I learned:", *lines]), [Hit(memory, 1) for memory in memories.values()])
        if memories
        else Answer()
    )


def _flat(memory: Memory) -> str:
    return " ".join((memory.summary or memory.text).split())
