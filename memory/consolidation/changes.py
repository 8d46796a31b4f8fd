"""Carries out verdicts on stored memories. Each function returns what an undo will need.

Callers hold the collection's lock.
"""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents.base.rows import insert
from agents.base.validation import check_json
from agents.models import WebhookEvent
from agents.models.agents import CRITICAL
from agents.webhooks.events import emit
from memory.consolidation.sorts import is_passing_state
from memory.models import Collection, Kind, LinkType, Memory, Message, Source, Status
from memory.signals import announce_write
from memory.store import excerpts, index
from memory.store.graph import store as graph
from memory.store.graph.fragments import GraphFragment
from memory.store.vectors import Vectors, embedded_text
from memory.text.sentences import Span

Before = dict[str, Any]
REINFORCEMENT = 0.05


def cite(memory: Memory, said_in: Sequence[tuple[Message, Span]], *, is_new: bool = False) -> list[int]:
    known = (
        set() if is_new or not said_in else set(Source.objects.filter(memory=memory).values_list("message", "start"))
    )
    fresh = [
        excerpts.citation(memory, message, span) for message, span in said_in if (message.pk, span.start) not in known
    ]
    return [source.pk for source in insert(fresh)]


def rewrite(
    collection: Collection, memory: Memory, changes: dict[str, Any], vectors: Vectors, facts: GraphFragment
) -> Before:
    """Change fields, and keep the vector, the terms and the graph in step with the text."""
    renew(memory)
    before = {field: getattr(memory, field) for field in changes if getattr(memory, field) != changes[field]}
    embedded = embedded_text(memory)
    set_fields(memory, changes)
    if embedded_text(memory) != embedded:
        vectors.attach(collection, [memory])
    index.update(collection, memory)
    if "text" in before:
        graph.reattach(collection, memory, facts)
    return {"fields": before}


def renew(memory: Memory) -> None:
    """Attention undoes fading."""
    memory.importance, memory.full_importance = memory.full_importance or memory.importance, None
    memory.renewed_at = timezone.now()


def set_fields(memory: Memory, changes: dict[str, Any]) -> None:
    if changes.get("text", memory.text) != memory.text:
        memory.summary, memory.doubted_by = "", None
    for field, value in changes.items():
        setattr(memory, field, value)
    memory.updated_at = timezone.now()
    if memory.kind != Kind.EXCERPT:
        index.describe(memory)


def reinforcement(known: Memory, repeat: Memory) -> dict[str, Any]:
    """A repeat adds no row, but what came with it is not lost. Repeating alone never makes a memory critical."""
    renew(known)
    raised = min(known.importance + REINFORCEMENT, CRITICAL - 0.01)
    return {
        "importance": round(max(known.importance, repeat.importance, raised), 3),
        "confidence": round(min(max(known.confidence, repeat.confidence) + REINFORCEMENT, 1), 3),
        "stated_at": max(known.stated_at, repeat.stated_at),
        "valid_from": min(known.valid_from, repeat.valid_from),
        "metadata": check_json(known.metadata | repeat.metadata, "metadata"),
        "tags": list(dict.fromkeys(known.tags + repeat.tags))[: graph.MOST_TAGS],
        "category": known.category or repeat.category,
        "pinned": known.pinned or repeat.pinned,
        "explicit": known.explicit or repeat.explicit,
        "expires_at": known.expires_at and repeat.expires_at and max(known.expires_at, repeat.expires_at),
    }


def would_outlast(memory: Memory, known: Memory) -> bool:
    """A fact must not be merged into an episode, or decay would take it along."""
    return known.kind == Kind.EPISODIC and memory.kind != Kind.EPISODIC


def supersede(old: Sequence[Memory], new: Memory) -> Before:
    # "We moved last week" cannot predate what was still being said yesterday.
    if new.valid_from < max(memory.stated_at for memory in old):
        new.valid_from = new.stated_at
        new.save(update_fields=["valid_from"])
    for memory in old:
        close(memory, new)
    return {"retired": [memory.pk for memory in old]}


def versions_replaced_by(memory: Memory) -> QuerySet[Memory]:
    return Memory.objects.filter(replaced_by=memory).exclude(kind=Kind.EXCERPT)


def close(old: Memory, new: Memory) -> None:
    # It ended when the new fact became true, not when we heard. Otherwise an import would date every move to today.
    old.status, old.replaced_by, old.valid_until = Status.SUPERSEDED, new, max(new.valid_from, old.valid_from)
    if is_passing_state(old):
        old.expires_at = None  # now it is history, with a known end
    old.save(update_fields=["status", "replaced_by", "valid_until", "expires_at"])
    announce_write(Memory, "superseded", old.tenant_id, [old])
    emit(WebhookEvent.MEMORY_SUPERSEDED, old.collection, [{"memory": old.uuid, "replaced_by": new.uuid}])
    excerpts.mark_outdated(old, replaced_by=new, until=old.valid_until)
    graph.link(new, [(LinkType.REPLACES, old)])
