"""A person's word on whether a memory holds: "no longer true" and "still true". Each is logged, and can be undone."""

from typing import Any
from uuid import UUID

from django.utils import timezone

from agents.access.actor import Actor
from agents.errors import Conflict
from agents.models import Permission
from memory.consolidation import changes
from memory.consolidation.safeguards import same_wording
from memory.consolidation.sorts import is_passing_state, state_ends
from memory.conversations.run_queue import log_run
from memory.editing.revising import locked_memory, log_change
from memory.models import Kind, Link, LinkType, Memory, Sort, Status, Trigger
from memory.store import excerpts
from memory.store.graph.fragments import GraphFragment
from memory.store.reads import ShownMemory, access_memory
from memory.store.vectors import Vectors

ENDED, REINSTATED = "Marked as no longer true.", "Marked as still true."


def end_memory(actor: Actor, memory_id: str | UUID) -> ShownMemory:
    """Make a current memory history as of now, with nothing in its place."""
    actor.require(Permission.WRITE)
    with locked_memory(actor, memory_id) as (collection, memory):
        if memory.status != Status.ACTIVE or memory.outdated:
            raise Conflict("This memory is not current, so it cannot end.")
        until = max(timezone.now(), memory.valid_from)
        fields: dict[str, Any] = {"valid_until": until}
        if memory.kind == Kind.EXCERPT:
            fields["outdated"] = True
        else:
            fields["status"], memory.doubted_by = Status.SUPERSEDED, None
            excerpts.mark_outdated(memory, replaced_by=None, until=until)
        if is_passing_state(memory):
            fields["expires_at"] = None  # now it is history, with a known end
        before = changes.rewrite(collection, memory, fields, Vectors(), GraphFragment())
        log_change(log_run(collection, Trigger.EDIT, actor.label), memory, ENDED, before)
        return access_memory(actor, memory_id)


def reinstate_memory(actor: Actor, memory_id: str | UUID) -> ShownMemory:
    """Make a memory that was replaced or ended current again. What replaced it stays, since both may be true."""
    actor.require(Permission.WRITE)
    with locked_memory(actor, memory_id) as (collection, memory):
        if memory.status != Status.SUPERSEDED:
            raise Conflict("Only a memory that was replaced or has ended can be made current again.")
        if twin := same_wording(collection, memory):
            raise Conflict(f"Memory {twin.uuid} already says this.")
        successors = list(filter(None, [memory.replaced_by_id]))
        memory.replaced_by = memory.doubted_by = None
        fields = {"status": Status.ACTIVE, "valid_until": None} | _as_said_now(memory)
        before = changes.rewrite(collection, memory, fields, Vectors(), GraphFragment())
        Link.objects.filter(origin__in=successors, relation=LinkType.REPLACES, target=memory).delete()
        excerpts.mark_current(memory)
        run = log_run(collection, Trigger.EDIT, actor.label)
        log_change(run, memory, REINSTATED, before | {"successors": successors})
        return access_memory(actor, memory_id)


def _as_said_now(memory: Memory) -> dict[str, Any]:
    """So that an import of older words cannot end it again. A "tomorrow" must keep the day on which it was said."""
    now = timezone.now()
    if is_passing_state(memory):
        return {"stated_at": now, "expires_at": state_ends(memory.text, now)}
    is_dated = memory.kind == Kind.EPISODIC or memory.sort in (Sort.PLAN, Sort.TASK)
    return {} if is_dated or memory.occurred_at > memory.stated_at else {"stated_at": max(now, memory.stated_at)}
