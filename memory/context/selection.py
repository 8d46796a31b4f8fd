"""Recalls for a message, and keeps what is worth a line in a prompt."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from django.conf import settings

from agents.access.actor import Actor
from agents.models import Agent
from memory.context.items import has_ended
from memory.editing import procedures
from memory.models import Kind, Memory, Sort, Status
from memory.recall import Hit, PreparedQuery, Recalled, search_reach
from memory.recall.reach import Reach
from memory.recall.results import ABOUT_THE_QUERY
from memory.store.filters import Filters
from memory.store.reads import ShownMemory, is_anothers
from memory.text.quoting import is_code
from memory.text.terms import terms
from memory.text.traits import Trait, is_of_oneself
from memory.text.wishes import looks_back

LEAST_CONSIDERED, MOST_CONSIDERED, TOKENS_EACH = 50, 100, 40
TIES, TIED_BY = ["keywords", "exact_code", "in_period", "on_agenda", "currency", "instruction"], 0.2
CLOSE_FACT, CLOSE_WORDS = 0.15, 0.35  # cosines


@dataclass
class Selected:
    hits: list[Hit] = field(default_factory=list)  # best first
    degraded: list[str] = field(default_factory=list)
    first: Recalled | None = None  # of the message itself


def select(
    actor: Actor,
    reach: Reach,
    agent: Agent,
    questions: Sequence[PreparedQuery],
    filters: Filters,
    asked_at: tuple[int, int] | None,
    budget: int,
    transaction: ExitStack,
) -> Selected:
    """What has ended comes only for a question about the past, or if the filters ask for it."""
    message = questions[0].query.text
    wants_ended = bool(filters.statuses or filters.as_of) or looks_back(message, questions[0].now)
    if wants_ended and not (filters.statuses or filters.as_of):
        filters = replace(filters, statuses=[Status.ACTIVE, Status.SUPERSEDED])
    search = partial(search_reach, actor, reach, filters=filters, weigh=ABOUT_THE_QUERY, asked_at=asked_at)
    recalls = [search(question, limit=considered_for(budget), transaction=transaction) for question in questions]
    hits = [hit for found in recalls for hit in found.hits if _fits(agent, hit, found.query.speakers)]
    if reach.shared_ids:
        hits = [hit for hit in hits if not is_beside_the_point(hit.memory, reach.user, message)]
    best: dict[int, Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        if hit.memory.pk not in best and (wants_ended or not has_ended(hit.memory)) and is_worth_a_line(hit.memory):
            best[hit.memory.pk] = hit.with_reasons()
    return Selected(
        list(best.values()), list(dict.fromkeys(note for one in recalls for note in one.degraded)), recalls[0]
    )


def considered_for(budget: int) -> int:
    """Few more memories than the prompt has room for, since each costs time to load and read."""
    return min(max(budget // TOKENS_EACH, LEAST_CONSIDERED), MOST_CONSIDERED, settings.MAX_RESULTS)


def _fits(agent: Agent, hit: Hit, named: list[str]) -> bool:
    """A question that names a speaker is about them, however few of their words it shares: "What is Ana like?"."""
    if hit.memory.speaker in named:
        return hit.score >= agent.min_score**3
    return hit.score >= agent.min_score and (not agent.min_score or _is_tied_to_the_query(hit))


def _is_tied_to_the_query(hit: Hit) -> bool:
    """Among few memories, and beside a good match, even the unrelated score well."""
    if hit.path or hit.similarity is None or any(hit.contributions.get(name, 0) > TIED_BY for name in TIES):
        return True
    least = CLOSE_WORDS if hit.memory.kind == Kind.EXCERPT else CLOSE_FACT
    return hit.similarity >= least


def is_beside_the_point(memory: ShownMemory, user: str, message: str) -> bool:
    """What another member said of themselves, for a user who speaks of their own affairs and does not name them."""
    if not (is_anothers(memory, user) and memory.traits & Trait.OF_ONESELF and is_of_oneself(message)):
        return False
    return not set(terms(f"{memory.author_name} {memory.speaker}")) & set(terms(message))


def tells_something(memory: Memory) -> bool:
    """Filler does not, nor an earlier asking of the same question, though it matches perfectly.

    A procedure is offered by its record.
    """
    if memory.kind == Kind.EXCERPT:
        return memory.pinned or not memory.prompt_notes().tells_nothing
    return not (memory.kind == Kind.PROCEDURAL and (memory.external_id or "").startswith(procedures.ID_PREFIX))


def is_worth_a_line(memory: Memory) -> bool:
    """Nor do another person's words, which a model would take for the user's. It can still ask for them."""
    is_borrowed = memory.traits & Trait.BORROWED and not memory.pinned and not is_code(memory.text)
    return not is_borrowed and tells_something(memory)


def without_amounts(hits: list[Hit]) -> list[Hit]:
    """What lunch cost is no help in choosing dinner."""
    said = {(hit.memory.session_id, hit.memory.position) for hit in hits if hit.memory.sort == Sort.AMOUNT}
    return [
        hit
        for hit in hits
        if hit.memory.sort != Sort.AMOUNT
        and not (hit.memory.kind == Kind.EXCERPT and (hit.memory.session_id, hit.memory.position) in said)
    ]


def facts_before_words(hits: Sequence[Hit], question: PreparedQuery, *, but_first: int = 0) -> list[Hit]:
    """A message's facts take its place, unless only it has some of the question's terms."""
    if not hits:
        return []
    has = question.postings().terms_in(question.query.terms, [hit.memory.pk for hit in hits])
    facts: dict[tuple[int | None, int | None], list[Hit]] = {}
    for hit in hits:
        if hit.memory.kind != Kind.EXCERPT and hit.memory.position is not None:
            facts.setdefault((hit.memory.session_id, hit.memory.position), []).append(hit)
    kept = {hit.memory.pk: hit for hit in hits[:but_first]}
    for hit in hits[but_first:]:
        own = facts.get((hit.memory.session_id, hit.memory.position), []) if hit.memory.kind == Kind.EXCERPT else []
        for one in own if own and _say_as_much(own, hit.memory, has) else [hit]:
            kept.setdefault(one.memory.pk, one)
    return list(kept.values())


def _say_as_much(facts: Sequence[Hit], excerpt: Memory, has: dict[int, set[str]]) -> bool:
    return not has[excerpt.pk].difference(*(has[fact.memory.pk] for fact in facts)) and not is_code(excerpt.text)
