"""Gathers the profile, the recalled memories, procedures and working memory for one message."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import F

from agents.access.actor import Actor
from agents.access.directory import access_agent, time_zone_of
from agents.base.validation import clean_text
from agents.models import Agent, Permission
from memory.buffers.window import Said
from memory.context import items
from memory.context.blocks import Filler, Item
from memory.context.follow_ups import queries_for
from memory.context.profile import profile_of
from memory.conversations.scratchpad import live_entries
from memory.editing import procedures
from memory.models import Kind, Memory, Procedure, Session
from memory.recall import Hit, recall, results
from memory.signals import announce_read
from memory.store.filters import Filters
from memory.store.reads import list_memories
from memory.text.tokens import count_tokens
from memory.text.traits import Trait

CONSIDERED = 80
OVERVIEW = 20
LEAST_SHARE = 150  # tokens: a heading and a few lines


@dataclass(frozen=True)
class Context:
    text: str = ""
    tokens: int = 0
    hits: list[Hit] = field(default_factory=list)  # best first; what only the profile brought scores 0
    degraded: list[str] = field(default_factory=list)
    procedures: list[Procedure] = field(default_factory=list)


def build_context(
    actor: Actor,
    *,
    user: str,
    agent: str,
    query: str,
    max_tokens: int | None = None,
    most: int | None = None,
    now: datetime | None = None,
    except_messages: Sequence[int] = (),
    session: Session | None = None,
    history: Sequence[Said] = (),
    asked: Said | None = None,
    incognito: bool | None = None,
    touch: bool = True,
) -> Context:
    """Write what a model should be told for one message, within a token budget.

    `history` precedes the message `asked`, and helps with a follow-up. `except_messages` are not told again.
    """
    actor.require(Permission.READ)
    query = clean_text(query, "query", limit=settings.MAX_QUERY_CHARS)
    agent_settings = access_agent(actor, agent)
    filler = Filler(agent_settings.memory_budget if max_tokens is None else max_tokens)
    for said in [*history, asked] if asked else history:
        if said.pk in except_messages:
            filler.exclude(said.pk, said.content)
    with actor.transaction():
        notes = items.screened(map(items.from_entry, live_entries(session)), agent_settings) if session else []
    if incognito or (session and session.incognito):
        filler.fill("scratchpad", notes)
        return _finish(filler, [])

    asked_at = (session.pk, asked.position) if session and asked else None
    options = {"filters": Filters(except_messages=except_messages), "now": now, "asked_at": asked_at}
    hits, degraded = _recall(actor, user, agent_settings, queries_for(query, history), options)
    offered = procedures.best_for(actor, user=user, agent=agent, task=query)
    scores = {hit.memory.pk: hit.score for hit in hits}
    standing = [
        Hit(memory, scores.get(memory.pk, 0), reasons=("profile",)) for memory in profile_of(actor, user, agent)
    ]
    with actor.transaction():
        found = items.from_hits([*standing, *hits[:most]], time_zone_of(actor, user))
    found = items.screened(found, agent_settings)
    profile = list(map(items.vital_part, found[: len(standing)]))
    ways = items.screened(map(items.from_procedure, offered), agent_settings)
    fill_blocks(filler, profile, found[len(standing) :], ways, notes)

    context = _finish(filler, degraded)
    announce_read(Memory, actor.tenant_id, (hit.memory for hit in context.hits if not hit.score))
    if touch:
        with actor.transaction():
            used = [hit.memory.pk for hit in context.hits if hit.score]
            results.touch(used + [procedure.memory_id for procedure in context.procedures])
    return context


def fill_blocks(
    filler: Filler, profile: Sequence[Item], recalled: Sequence[Item], offered: Sequence[Item], notes: Sequence[Item]
) -> None:
    """Share out the budget. Each small block has a share, and gets more if the recalled memories leave any."""
    for name, wanted in (("profile", profile), ("scratchpad", notes), ("procedures", offered)):
        filler.fill(name, wanted, max(filler.left // 4, min(LEAST_SHARE, filler.left // 2)))
    filler.fill("memories", recalled, by_value=True)
    filler.fill("scratchpad", notes)
    filler.fill("profile", profile)


def _recall(
    actor: Actor, user: str, agent: Agent, queries: list[str], options: dict[str, Any]
) -> tuple[list[Hit], list[str]]:
    hits: list[Hit] = []
    degraded: list[str] = []
    for query in queries:
        recalled = recall(
            actor,
            user=user,
            agent=agent.name,
            query=query,
            limit=min(CONSIDERED, settings.MAX_RESULTS),
            touch=False,
            explain=True,
            **options,
        )
        hits += [
            hit.with_reasons()
            for hit in recalled.hits
            if hit.score >= _min_score_for(agent, hit, recalled.query.speakers)
        ]
        degraded += recalled.degraded
    best: dict[int, Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        if tells_something(hit.memory):
            best.setdefault(hit.memory.pk, hit)
    return list(best.values()), list(dict.fromkeys(degraded))


def _min_score_for(agent: Agent, hit: Hit, named: list[str]) -> float:
    """A question that names a speaker is about them, however few of their words it shares: "What is Ana like?"."""
    return agent.min_score**3 if hit.memory.speaker in named else agent.min_score


def tells_something(memory: Memory) -> bool:
    """Whether a memory is worth a line in a prompt.

    An earlier asking of the same question is not, though it matches perfectly. A procedure is offered by its record.
    """
    is_procedure = memory.kind == Kind.PROCEDURAL and (memory.external_id or "").startswith(procedures.ID_PREFIX)
    return not memory.traits & Trait.ONLY_ASKS and not is_procedure


def profile_text(actor: Actor, *, user: str, agent: str) -> str:
    """Write the profile alone: what a model is told whatever the message."""
    actor.require(Permission.READ)
    agent_settings = access_agent(actor, agent)
    filler = Filler(agent_settings.memory_budget)
    with actor.transaction():
        found = items.from_hits(
            [Hit(memory, 0) for memory in profile_of(actor, user, agent)], time_zone_of(actor, user)
        )
    filler.fill("profile", list(map(items.vital_part, items.screened(found, agent_settings))))
    return filler.text


def overview(actor: Actor, *, user: str, agent: str) -> Context:
    """For "what do you know about me?", which matches nothing: the weightiest facts, then the latest words."""
    memories = list_memories(actor, user=user, agent=agent, filters=Filters()).filter(outdated=False)
    told = memories.alias(noise=F("traits").bitand(Trait.ONLY_ASKS | Trait.BY_ASSISTANT)).filter(noise=0)
    with actor.transaction():
        best = filter(tells_something, told.order_by("-pinned", "-importance", "-occurred_at")[:OVERVIEW])
        agent_settings = access_agent(actor, agent)
        found = items.from_hits([Hit(memory, memory.importance) for memory in best], time_zone_of(actor, user))
    filler = Filler(agent_settings.memory_budget)
    filler.fill("memories", items.screened(found, agent_settings))
    return _finish(filler, [])


def _finish(filler: Filler, degraded: list[str]) -> Context:
    subjects = [item.subject for item in filler.placed]
    hits = {subject.memory.pk: subject for subject in subjects if isinstance(subject, Hit)}
    offered = [subject for subject in subjects if isinstance(subject, Procedure)]
    text = filler.text
    return Context(text, count_tokens(text), sorted(hits.values(), key=lambda hit: -hit.score), degraded, offered)
