"""Search for a person, who expects what they typed and what plainly means it, and nothing else."""

from django.conf import settings

from agents.access.directory import access_agent
from agents.base.validation import clean_text
from memory.models import Kind
from memory.pages.paging import SIZE
from memory.pages.selection import Selection
from memory.recall import Hit, recall
from memory.store.filters import Filters
from memory.store.reads import ShownMemory

CLOSE, CLOSE_FOR_A_SUCCESSOR = 0.35, 0.25  # cosines
DIRECT_SIGNALS = ("keywords", "exact_code", "in_period", "on_agenda", "speaker")


def search(selection: Selection, query: str, filters: Filters) -> list[ShownMemory]:
    """Those that have the very words come first, and facts before the chats that said them."""
    query = clean_text(query, "query", limit=settings.MAX_QUERY_CHARS)
    hits = [hit for agent in selection.agents for hit in _recalled(selection, agent, query, filters)]
    found = [hit.memory for hit in sorted(hits, key=lambda hit: -hit.score) if _is_shown(selection, hit.memory)]
    # Recall knows only whole words, and a search runs while the word is being typed.
    literal = selection.memories(filters).filter(text__icontains=query).order_by("-pk")
    with selection.actor.transaction():
        found += (literal if filters.kinds == [Kind.EXCERPT] else literal.exclude(kind=Kind.EXCERPT))[:SIZE]
    found.sort(key=lambda memory: (query.casefold() not in memory.text.casefold(), memory.kind == Kind.EXCERPT))
    return list(dict.fromkeys(found))[:SIZE]


def _recalled(selection: Selection, agent: str, query: str, filters: Filters) -> list[Hit]:
    found = recall(
        selection.actor,
        user=selection.visit.user,
        agent=agent,
        query=query,
        limit=SIZE,
        filters=filters,
        min_score=access_agent(selection.actor, agent).min_score / 2,
        hops=0,
        touch=False,
        explain=True,
    )
    return [hit for hit in found.hits if _fits_by_itself(hit)]


def _fits_by_itself(hit: Hit) -> bool:
    """Recall also ranks what was said near a match. That helps a model, and puzzles a person."""
    assert hit.explanation
    signals, similarity = hit.explanation["signals"], hit.explanation["blend"]["similarity"]["value"]
    least = CLOSE_FOR_A_SUCCESSOR if signals["currency"]["value"] > 0 else CLOSE
    return similarity >= least or any(signals[name]["value"] > 0.1 for name in DIRECT_SIGNALS if name in signals)


def _is_shown(selection: Selection, memory: ShownMemory) -> bool:
    """As in the lists: not the assistant's own knowledge, nor another member's messages."""
    return memory.user == selection.visit.user or bool(memory.space and memory.kind != Kind.EXCERPT)
