"""Gathers the profile, the agenda, totals, recalled memories, procedures and working memory for one message."""

from collections.abc import Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime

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
from memory.context.moments import moment_for
from memory.context.profile import ProfileItems, profile_items
from memory.context.selection import Selected, facts_before_words, is_worth_a_line, select, without_amounts
from memory.context.shares import Material, fill_blocks
from memory.context.tastes import tastes_for
from memory.context.totals import total_for
from memory.conversations.scratchpad import live_entries
from memory.editing import procedures
from memory.models import Procedure, Role, Session
from memory.recall import Hit, PreparedQuery, ask, results
from memory.recall.reach import Reach, announce_shown, find_reach
from memory.store.agenda import Agenda, agenda_of
from memory.store.filters import Filters
from memory.store.owners import readable_collections
from memory.store.reads import list_memories
from memory.text.small_talk import is_small_talk
from memory.text.sums import sum_asked_for
from memory.text.traits import Trait, is_question
from memory.text.wishes import agenda_wish, is_plain, wants_suggestions

OVERVIEW = 20
MOST_ON_AGENDA, MOST_FOR_A_PLAIN_MESSAGE = 40, 8
WORD_FOR_WORD = 5  # of the best hits; further down, a message gives way to its facts, or loses its filler


@dataclass(frozen=True)
class Context:
    text: str = ""
    hits: list[Hit] = field(default_factory=list)  # best first; what only the profile brought scores 0
    degraded: list[str] = field(default_factory=list)
    procedures: list[Procedure] = field(default_factory=list)

    @property
    def used(self) -> list[int]:
        """Ids of the memories for which this counts as a use."""
        return [hit.memory.pk for hit in self.hits if hit.score] + [one.memory_id for one in self.procedures]


def build_context(
    actor: Actor,
    *,
    user: str,
    agent: Agent,
    query: str | None,
    max_tokens: int | None = None,
    now: datetime | None = None,
    filters: Filters = Filters(),  # noqa: B008 (frozen)
    min_score: float | None = None,
    session: Session | None = None,
    history: Sequence[Said] = (),
    asked: Said | None = None,
    incognito: bool | None = None,
    touch: bool = True,
    with_profile: bool = True,
) -> Context:
    """Write what a model should be told for one message, within a token budget. With no `query`, the profile.

    `history` precedes the message `asked`, and helps with a follow-up.
    """
    actor.require(Permission.READ)
    query = "" if query is None else clean_text(query, "query", limit=settings.MAX_QUERY_CHARS)
    if min_score is not None:
        agent = copy(agent)
        agent.min_score = min_score
    filler = Filler(agent.memory_budget if max_tokens is None else max_tokens)
    for said in [*history, asked] if asked else history:
        if said.pk in filters.except_messages:
            filler.exclude(said.pk, said.content)
    notes = []
    if session:
        with actor.transaction():
            notes = items.screened(map(items.from_entry, live_entries(session)), agent)
    if incognito or (session and session.incognito):
        filler.fill("scratchpad", notes)
        return _finish(filler, [])

    reach = find_reach(actor, user, agent.name)
    now = moment_for(reach, now)
    filters = replace(filters, now=now)
    current = replace(filters, statuses=())  # only recalled memories can say that they have ended
    material, selected, questions = Material(ProfileItems(), notes=notes), Selected(), []
    needs_recall = _needs_recall(query, history)
    if needs_recall and not _add_agenda_and_total(material, actor, reach, agent, query, current):
        questions = [ask(reach, text, now, ahead=True) for text in queries_for(query, history)]
    with ExitStack() as transaction:
        transaction.enter_context(actor.transaction(fixed_plans=True))
        if with_profile:  # while the questions are embedded
            material.profile = profile_items(actor, reach, agent, now, current)
        if needs_recall and any(part.has_procedures for part in reach.parts):
            transaction.close()
            offered = procedures.best_for(actor, user=user, agent=agent.name, task=query)
            material.procedures = items.screened(map(items.from_procedure, offered), agent)
        if questions:
            asked_at = (session.pk, asked.position) if session and asked else None
            selected = select(actor, reach, agent, questions, filters, asked_at, filler.left, transaction)
        transaction.enter_context(actor.transaction(fixed_plans=True))
        if questions:
            _add_recalled(material, reach, agent, questions[0], selected, current)
        fill_blocks(filler, material)
        context = _finish(filler, selected.degraded, selected.hits)
        if touch:
            results.touch(context.used)
    announce_shown(actor, reach, [hit.memory for hit in context.hits])
    return context


def _needs_recall(query: str, history: Sequence[Said]) -> bool:
    """Not for "hi" or "thanks". "Yes please" goes on with what the assistant has just offered."""
    answers = bool(history) and history[-1].role == Role.ASSISTANT and is_question(history[-1].content[-200:])
    return bool(query) and (answers or is_question(query) or not is_small_talk(query))


def _add_agenda_and_total(
    material: Material, actor: Actor, reach: Reach, agent: Agent, query: str, filters: Filters
) -> bool:
    """Returns whether they are all that the message asks for."""
    assert filters.now
    if not ((wish := agenda_wish(query, filters.now)) or sum_asked_for(query)):
        return False
    with actor.transaction():
        if total := total_for(reach, query, filters.now, filters):
            material.totals = [
                Item(total.text, companions=total.hits),
                *items.screened(items.from_hits(total.hits, reach.user, reach.time_zone), agent),
            ]
        agenda = agenda_of(reach.holds_for_user, filters.now, filters) if wish else Agenda([], [])
        entries = agenda.wished_for(wish).entries[:MOST_ON_AGENDA] if wish else []
        found = items.from_hits(
            [Hit(entry.memory, 1, reasons=("on_agenda",)) for entry in entries], reach.user, reach.time_zone
        )
    material.agenda = items.screened(map(items.for_its_day, found, entries), agent)
    return bool(wish and agenda.answering(wish) and not wants_suggestions(query))


def _add_recalled(
    material: Material, reach: Reach, agent: Agent, question: PreparedQuery, selected: Selected, filters: Filters
) -> None:
    """The caller is in the tenant's scope."""
    assert selected.first
    query, vector, hits = selected.first.query, selected.first.vector, selected.hits
    if suggests := wants_suggestions(query.text):
        hits = without_amounts(hits)
    material.is_plain = is_plain(query.text) and not (query.speakers or query.asks_assistant)
    if material.is_plain:
        hits = facts_before_words(hits, question)[:MOST_FOR_A_PLAIN_MESSAGE]
    else:
        hits = facts_before_words(hits, question, but_first=WORD_FOR_WORD)
    is_a_request = suggests or not is_question(query.text)
    tastes = tastes_for(reach, vector, filters, wants_suggestions=suggests) if vector and is_a_request else []
    found = items.screened(items.from_hits([*hits, *tastes], reach.user, reach.time_zone), agent)
    whole = min(WORD_FOR_WORD, len(hits))
    material.recalled = [*found[:whole], *map(items.without_filler, found[whole : len(hits)])]
    material.tastes = list(map(items.undated, found[len(hits) :]))


def overview(actor: Actor, *, user: str, agent: str) -> Context:
    """For "what do you know about me?", which matches nothing: the weightiest facts, then the latest words."""
    with actor.transaction():
        own = list(readable_collections(actor, user, agent))
    memories = list_memories(actor, user=user, agent=agent, filters=Filters())
    memories = memories.filter(collection__in=own, outdated=False, by_agent=False)
    told = memories.alias(noise=F("traits").bitand(Trait.ONLY_ASKS | Trait.BY_ASSISTANT)).filter(noise=0)
    with actor.transaction():
        best = filter(is_worth_a_line, told.order_by("-pinned", "-importance", "-occurred_at")[:OVERVIEW])
        agent_settings = access_agent(actor, agent)
        found = items.from_hits([Hit(memory, memory.importance) for memory in best], user, time_zone_of(actor, user))
    filler = Filler(agent_settings.memory_budget)
    filler.fill("memories", items.screened(found, agent_settings))
    return _finish(filler, [])


def _finish(filler: Filler, degraded: list[str], recalled: Sequence[Hit] = ()) -> Context:
    """What the profile brought has its score, if it was recalled too."""
    subjects = [subject for item in filler.placed for subject in (*item.companions, item.subject)]
    hits = {subject.memory.pk: subject for subject in subjects if isinstance(subject, Hit)}
    for hit in recalled:
        if hit.memory.pk in hits and not hits[hit.memory.pk].score:
            hits[hit.memory.pk] = hits[hit.memory.pk]._replace(score=hit.score)
    offered = [subject for subject in subjects if isinstance(subject, Procedure)]
    return Context(filler.text, sorted(hits.values(), key=lambda hit: -hit.score), degraded, offered)
