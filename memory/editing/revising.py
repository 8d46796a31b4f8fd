"""Changes stored memories: corrections, archiving, restoring and feedback. Each is logged, and can be undone."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent, time_zone_of
from agents.base.validation import clean_text
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Permission
from memory.consolidation import changes
from memory.consolidation.safeguards import same_wording
from memory.consolidation.sorts import NOON
from memory.conversations.run_queue import log_run
from memory.editing.fields import clean_fields
from memory.models import (
    Collection,
    ConsolidationRun,
    Decision,
    Kind,
    Memory,
    Sort,
    Status,
    Trigger,
    Verdict,
)
from memory.store import excerpts
from memory.store.graph.extraction import read_graph
from memory.store.graph.fragments import GraphFragment
from memory.store.owners import locked_collection, locked_collections
from memory.store.reads import ShownMemory, access_memory
from memory.store.vectors import Vectors, embedded_text, try_vectors_for
from memory.text.schedule import day_for
from memory.text.secrets import mask_within

RESTORED_IMPORTANCE = 0.4


@dataclass(frozen=True)
class Revision:
    """An edit that is checked and embedded, and waits for the lock."""

    memory: Memory
    fields: dict[str, Any]
    vectors: Vectors
    facts: GraphFragment


def revise_memory(
    actor: Actor, memory_id: str | UUID, *, expected: Mapping[str, Any] | None = None, **fields: Any
) -> ShownMemory:
    """Correct a memory's fields, and keep the old values in its history.

    `expected` has the values that the editor saw. If one has changed since, nothing is saved.
    """
    revision = _prepare_revision(actor, memory_id, fields)
    with locked_memory(actor, memory_id) as (collection, memory):
        if any(getattr(memory, name) != value for name, value in (expected or {}).items()):
            raise Conflict("This memory was changed a moment ago, so nothing was saved. Look at it again.")
        return _apply_revision(actor, collection, memory, revision)


def revise_memories(actor: Actor, edits: Mapping[UUID, dict[str, Any]]) -> None:
    """Correct several memories, all or none."""
    revisions = [_prepare_revision(actor, memory_id, fields) for memory_id, fields in edits.items()]
    with locked_collections(actor.tenant_id, [revision.memory.collection_id for revision in revisions]):
        for revision in revisions:
            with locked_memory(actor, revision.memory.uuid) as (collection, memory):
                _apply_revision(actor, collection, memory, revision)


def _prepare_revision(actor: Actor, memory_id: str | UUID, fields: dict[str, Any]) -> Revision:
    actor.require(Permission.WRITE)
    preview = access_memory(actor, memory_id)
    fields = clean_fields(fields, mask=access_agent(actor, preview.agent or actor.default_agent).mask_secrets)
    if preview.kind == Kind.EXCERPT and fields.keys() & {"text", "summary", "kind", "occurred_at"}:
        raise Invalid("An excerpt is a message word for word. Delete it, or add a memory that corrects it.")
    if "occurred_at" in fields:
        fields["valid_from"] = min(fields["occurred_at"], timezone.now())
    if "tags" in fields:
        fields["shared_tags"] = []
    if fields.get("text", preview.text) != preview.text:
        fields["stated_at"] = timezone.now()
        is_ahead = preview.sort in (Sort.PLAN, Sort.TASK) or preview.occurred_at > preview.stated_at
        if "occurred_at" not in fields and preview.user and is_ahead:
            fields |= _new_day(preview, fields["text"], timezone.now().astimezone(time_zone_of(actor, preview.user)))
    embedded = embedded_text(preview)
    changes.set_fields(preview, fields)
    vectors = try_vectors_for([preview]) if embedded_text(preview) != embedded else Vectors()
    return Revision(preview, fields, vectors, read_graph(preview.text, preview.speaker))


def _new_day(plan: Memory, text: str, now: datetime) -> dict[str, datetime]:
    """A plan keeps its day, unless the new wording names another."""
    old, new = day_for(plan.text, now), day_for(text, now)
    if new is None or (old and old.phrase.of(plan.text).lower() == new.phrase.of(text).lower()):
        return {}
    return {"occurred_at": new.start.replace(hour=NOON)}


def _apply_revision(actor: Actor, collection: Collection, memory: ShownMemory, revision: Revision) -> ShownMemory:
    revised = copy(memory)
    changes.set_fields(revised, revision.fields)
    if memory.kind != Kind.EXCERPT and memory.status == Status.ACTIVE and (twin := same_wording(collection, revised)):
        raise Conflict(f"Memory {twin.uuid} already says this.", field="text")
    before = changes.rewrite(collection, memory, revision.fields, revision.vectors, revision.facts)
    if "text" in before["fields"]:
        excerpts.mark_outdated(memory, replaced_by=memory, until=timezone.now())
    if before["fields"]:
        reason = f"Edited directly: {', '.join(sorted(before['fields']))}."
        log_change(log_run(collection, Trigger.EDIT, actor.label), memory, reason, before)
    return memory


def archive_memory(actor: Actor, memory_id: str | UUID) -> Decision:
    """Take a memory out of recall and prompts for a model that deletes it. An undo or `restore_memory` returns it."""
    actor.require(Permission.WRITE)
    with locked_memory(actor, memory_id) as (collection, memory):
        if memory.status != Status.ACTIVE:
            raise Conflict(f"This memory is {memory.status} already.")
        fields = {"status": Status.ARCHIVED, "archived_at": timezone.now()}
        before = changes.rewrite(collection, memory, fields, Vectors(), GraphFragment())
        excerpts.mark_outdated(memory, replaced_by=None, until=timezone.now())
        return log_change(log_run(collection, Trigger.TOOL, actor.label), memory, "Deleted by a model.", before)


def restore_memory(actor: Actor, memory_id: str | UUID) -> ShownMemory:
    """Make an archived memory current again."""
    actor.require(Permission.WRITE)
    with locked_memory(actor, memory_id) as (collection, memory):
        if memory.status != Status.ARCHIVED:
            raise Conflict(f"Only an archived memory can be restored. This one is {memory.status}.")
        if memory.kind != Kind.EXCERPT and (twin := same_wording(collection, memory)):
            raise Conflict(f"Memory {twin.uuid} already says this.")
        fields: dict[str, Any] = {
            "status": Status.ACTIVE,
            "archived_at": None,
            "valid_until": None,
            "replaced_by_id": None,
        }
        # Or it would be archived again the same night.
        fields["importance"] = max(memory.full_importance or memory.importance, RESTORED_IMPORTANCE)
        before = changes.rewrite(collection, memory, fields, Vectors(), GraphFragment())
        excerpts.mark_current(memory)
        log_change(log_run(collection, Trigger.EDIT, actor.label), memory, "Restored.", before)
        return access_memory(actor, memory_id)


def note_feedback(actor: Actor, memory_id: str | UUID, verdict: str, comment: str) -> Decision:
    """Add a line of feedback to a memory's history. The memory does not change."""
    actor.require(Permission.WRITE)
    comment = mask_within(clean_text(comment, "feedback_reason", limit=settings.MAX_MEMORY_CHARS, allow_blank=True))
    with locked_memory(actor, memory_id) as (collection, memory):
        run = log_run(collection, Trigger.FEEDBACK, actor.label)
        return log_change(run, memory, f"Feedback: {verdict}. {comment}".strip(), {}, Verdict.IGNORE)


@contextmanager
def locked_memory(actor: Actor, memory_id: str | UUID) -> Iterator[tuple[Collection, ShownMemory]]:
    with locked_collection(actor.tenant_id, access_memory(actor, memory_id).collection_id) as collection:
        if collection is None:
            raise NotFound("No such memory.")
        yield collection, access_memory(actor, memory_id)


def log_change(
    run: ConsolidationRun, memory: Memory, reason: str, before: changes.Before, verdict: Verdict = Verdict.UPDATE
) -> Decision:
    return Decision.objects.create(
        tenant_id=run.tenant_id,
        run=run,
        verdict=verdict,
        text=memory.text,
        importance=memory.importance,
        reason=reason,
        memory=memory,
        before=before,
    )
