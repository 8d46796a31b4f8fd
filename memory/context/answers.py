"""Answers a question from memory in a few words, with its sources, or says that it does not know."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.conf import settings

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.base.validation import clean_text
from agents.errors import ProviderError
from agents.models import Agent, Permission
from agents.providers.language import memory_model
from agents.runtime.usage import OverTokenCap
from memory.context.evidence import Clue, find_evidence
from memory.context.items import has_ended
from memory.context.moments import moment_for
from memory.context.rewording import reworded
from memory.context.totals import Total, total_for
from memory.models import Sort
from memory.recall import Hit
from memory.recall.reach import announce_shown, find_reach
from memory.store.agenda import Planned, agenda_of, entry_for
from memory.store.filters import Filters
from memory.store.reads import told_to
from memory.text.dates import find_periods
from memory.text.secrets import safe_for_prompt
from memory.text.sums import sum_asked_for
from memory.text.wishes import agenda_wish

LONGEST = 300  # characters
MOST_FOR_A_MODEL = 10
UNKNOWN = "I don't know."
NOTHING_REPORTED = "I know of no such amount in that time."
NOTHING_AHEAD = "I know of no such plan or task."


@dataclass(frozen=True)
class Reply:
    known: bool
    text: str
    hits: list[Hit] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)


def answer_from_memory(
    actor: Actor,
    *,
    user: str,
    agent: str,
    query: str,
    now: datetime | None = None,
    except_messages: Sequence[int] = (),
    for_the_user: bool = False,
) -> Reply:
    """A total, the agenda, or the best current facts. A model, if there is one, words it from the same evidence.

    `for_the_user` is for words that go straight to them: no model is asked, and so no doubtful secret is withheld.
    """
    actor.require(Permission.READ)
    question = clean_text(query, "query", limit=settings.MAX_QUERY_CHARS)
    reach, agent_settings = find_reach(actor, user, agent), access_agent(actor, agent)
    agent_settings.mask_secrets &= not for_the_user
    now = moment_for(reach, now)
    filters, wish = Filters(except_messages=except_messages), agenda_wish(question, now)
    with actor.transaction():
        total = total_for(reach, question, now, filters)
        entries = agenda_of(reach.holds_for_user, now).answering(wish) if wish and not total else []
    clues: list[Clue] = []  # for a model
    if total:
        reply = _from_total(total)  # a model could only get the sum wrong
    elif sum_asked_for(question) and any(find_periods(question, now)):
        reply = Reply(False, NOTHING_REPORTED)  # or an amount from another day would answer
    elif entries or (wish and not wish.about):
        clues = [Clue(Hit(entry.memory, 1, reasons=("on_agenda",)), _planned(entry, user)) for entry in entries]
        reply = _from_clues(clues, agent_settings, counts_the_rest=True) if clues else Reply(False, NOTHING_AHEAD)
    else:
        evidence = find_evidence(actor, reach, agent_settings, question, now, filters)
        several_days = len({clue.memory.stated_at.date() for clue in evidence.answering}) > 1
        told = [replace(clue, words=_told(clue, user, now, dated=several_days)) for clue in evidence.answering]
        reply = replace(_from_clues(told, agent_settings), degraded=evidence.degraded)
        clues = [replace(clue, words=_told(clue, user, now, dated=True)) for clue in evidence.near]
    if clues and not for_the_user and memory_model(agent_settings):
        reply = _by_model(reply, clues[:MOST_FOR_A_MODEL], agent_settings, _screened(question, agent_settings), now)
    announce_shown(actor, reach, [hit.memory for hit in reply.hits])
    return reply


def _by_model(reply: Reply, clues: list[Clue], agent: Agent, question: str, now: datetime) -> Reply:
    try:
        text, used = reworded(agent, question, [_screened(clue.words, agent) for clue in clues], now)
    except (ProviderError, OverTokenCap) as error:
        return replace(reply, degraded=[*reply.degraded, f"Answered without the language model. {error}"])
    if not (text and used):
        return Reply(False, UNKNOWN, degraded=reply.degraded)
    return Reply(True, _cut(text), [clues[place].hit for place in used], reply.degraded)


def _from_total(total: Total) -> Reply:
    itemised = f"{total.text} Latest first: {', '.join(total.parts)}."
    return Reply(True, itemised if len(total.parts) > 1 and len(itemised) <= LONGEST else _cut(total.text), total.hits)


def _from_clues(clues: list[Clue], agent: Agent, *, counts_the_rest: bool = False) -> Reply:
    if not clues:
        return Reply(False, UNKNOWN)
    told = [" ".join(_screened(clue.words, agent).split()) for clue in clues]
    told = [words if words.endswith((".", "!", "?", "。")) else f"{words}." for words in told]
    for count in range(len(clues), 0, -1):
        rest = f" And {len(clues) - count} more." if counts_the_rest and count < len(clues) else ""
        if len(text := " ".join(told[:count]) + rest) <= LONGEST:
            break
    return Reply(True, _cut(text), [clue.hit for clue in (clues if counts_the_rest else clues[:count])])


def _told(clue: Clue, user: str, now: datetime, *, dated: bool) -> str:
    memory = clue.hit.memory
    words = told_to(user, memory, clue.words)
    if has_ended(memory) and memory.valid_until:
        return f"{words.rstrip('.')} (until {_day(memory.valid_until, now)})"
    if memory.sort in (Sort.PLAN, Sort.TASK) and (entry := entry_for(memory, now)).start:
        return _planned(entry, user)
    if memory.doubted_by_id:
        return f"{words.rstrip('.')} (said on {_day(memory.stated_at, now)}; it may have changed)"
    return f"{words.rstrip('.')} (said on {_day(memory.stated_at, now)})" if dated else words


def _planned(entry: Planned, user: str) -> str:
    words, start = told_to(user, entry.memory, entry.memory.summary or None), entry.start
    is_one_day = start and entry.end and (entry.end - start).days <= 1
    if not (start and is_one_day) or f"{start.day} {start:%B %Y}" in words:
        return words
    return f"{words.rstrip('.')} ({start:%A} {_day(start, start)})"


def _day(moment: datetime, now: datetime) -> str:
    local = moment.astimezone(now.tzinfo)
    return f"{local.day} {local:%B %Y}"


def _screened(text: str, agent: Agent) -> str:
    return safe_for_prompt(text) if agent.mask_secrets else text


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else text[: LONGEST - 1].rsplit(" ", 1)[0] + "…"
