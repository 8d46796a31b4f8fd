"""Changes that the judge was unsure of. Both facts stay current until the person settles it."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.errors import Conflict
from agents.models import Permission
from memory.consolidation import changes
from memory.conversations.run_queue import log_run
from memory.editing.revising import locked_memory, log_change
from memory.models import Memory, Status, Trigger, Verdict
from memory.store.filters import Filters
from memory.store.reads import ShownMemory, access_memory, for_display, list_memories

STANDING = [Status.ACTIVE, Status.SUPERSEDED]


def list_doubts(actor: Actor, *, user: str, agent: str | None) -> QuerySet[ShownMemory]:
    """The current memories that a later one may have ended."""
    return list_memories(actor, user=user, agent=agent, filters=Filters()).filter(doubted_by__status__in=STANDING)


def with_later_statements(doubted: list[Any]) -> list[ShownMemory]:
    """Adds `later` to each. The caller is in the tenant's scope."""
    later = for_display(Memory.objects.all()).in_bulk([memory.doubted_by_id for memory in doubted])
    for memory in doubted:
        memory.later = later.get(memory.doubted_by_id)
    return [memory for memory in doubted if memory.later]


def settle_doubt(actor: Actor, memory_id: str | UUID, *, still_true: bool) -> ShownMemory:
    """Either answer is logged, and can be undone."""
    actor.require(Permission.WRITE)
    with locked_memory(actor, memory_id) as (collection, memory):
        later = Memory.objects.filter(pk=memory.doubted_by_id or 0, status__in=STANDING).first()
        if later is None or memory.status != Status.ACTIVE:
            raise Conflict("This memory is not in doubt.")
        Memory.objects.filter(pk=memory.pk).update(doubted_by=None)
        run = log_run(collection, Trigger.EDIT, actor.label)
        if still_true:
            log_change(run, memory, "Confirmed as still true.", {"doubted_by": [later.pk]})
        else:
            before = changes.supersede([memory], later) | {"reviewed": [later.pk]}
            log_change(run, later, "Confirmed as the replacement.", before, Verdict.SUPERSEDE)
        return access_memory(actor, memory_id)
