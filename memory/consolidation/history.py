"""A memory's past: its revisions, what it replaced and what replaced it."""

from dataclasses import dataclass

from agents.access.actor import Actor
from memory.consolidation.runs import decisions_of
from memory.models import Decision, Memory
from memory.store.reads import ShownMemory, for_display, older_versions, read_memory


@dataclass(frozen=True)
class History:
    memory: ShownMemory
    decisions: list[Decision]
    replaced: list[ShownMemory]  # latest first
    replaced_by: ShownMemory | None


def history_of(actor: Actor, memory_id: str) -> History:
    memory = read_memory(actor, memory_id)
    with actor.transaction():
        shown = for_display(Memory.objects.filter(collection__in=memory.collection.with_peers()))
        return History(
            memory,
            decisions_of(actor, Decision.objects.filter(memory=memory)),
            list(shown.filter(pk__in=older_versions({memory.pk}, by_anyone=True)).order_by("-valid_from")),
            shown.filter(pk=memory.replaced_by_id or 0).first(),
        )
