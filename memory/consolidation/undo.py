"""Takes back a decision or a whole run. What has been forgotten has no decision left, and stays forgotten."""

from collections.abc import Collection as Ids
from contextlib import suppress
from uuid import UUID

from django.db import IntegrityError
from django.db.models import F
from django.utils import timezone

from agents.access.actor import Actor
from agents.errors import Conflict, NotFound
from agents.models import Permission, WebhookEvent
from agents.webhooks.events import emit
from memory.consolidation import changes
from memory.consolidation.runs import access_run
from memory.consolidation.safeguards import same_wording
from memory.consolidation.sorts import is_passing_state, state_ends
from memory.models import (
    UNFINISHED,
    Collection,
    ConsolidationRun,
    Decision,
    Kind,
    Link,
    LinkType,
    Memory,
    RunStatus,
    Source,
    Status,
    Trigger,
    Verdict,
)
from memory.store import excerpts
from memory.store.graph.extraction import read_graph
from memory.store.owners import locked_collection
from memory.store.vectors import Vectors, fill_missing


def undo_run(actor: Actor, run_id: str | UUID) -> ConsolidationRun:
    actor.require(Permission.WRITE)
    _undo(actor, access_run(actor, run_id))
    return access_run(actor, run_id)


def undo_decision(actor: Actor, decision_id: str | UUID) -> ConsolidationRun:
    actor.require(Permission.WRITE)
    decision = None
    with suppress(ValueError), actor.transaction():
        visible = Decision.objects.filter(actor.reach("run__collection")).select_related("run")
        decision = visible.filter(uuid=UUID(str(decision_id))).first()
    if decision is None:
        raise NotFound("No such decision.")
    _undo(actor, decision.run, only=decision.pk)
    return access_run(actor, decision.run.uuid)


def _undo(actor: Actor, run: ConsolidationRun, *, only: int | None = None) -> None:
    with locked_collection(actor.tenant_id, run.collection_id) as collection:
        if collection is None:
            raise NotFound("No such run.")
        # One statement, so that a retry cannot start the run between the check and the change.
        finished = ConsolidationRun.objects.filter(pk=run.pk).exclude(status__in=UNFINISHED)
        if only is None and not finished.update(status=RunStatus.UNDONE):
            raise Conflict("This run has not finished.")
        standing = Decision.objects.filter(run=run, undone_at=None)
        standing = standing if only is None else standing.filter(pk=only)
        try:
            for decision in standing.exclude(verdict=Verdict.IGNORE).order_by("-pk"):
                _reverse(collection, run, decision)
                standing.filter(pk=decision.pk).update(undone_at=timezone.now(), undone_by=actor.label)
        except IntegrityError as error:
            raise Conflict("Another memory now has the wording that this would restore.") from error
    sum(fill_missing(run.collection_id, actor.tenant_id))


def _reverse(collection: Collection, run: ConsolidationRun, decision: Decision) -> None:
    memory = Memory.objects.get(pk=decision.memory_id or 0)
    later = Decision.objects.filter(memory=memory, pk__gt=decision.pk, undone_at=None)
    changed = later.filter(verdict__in=[Verdict.UPDATE, Verdict.REPEAT]).values_list("before", flat=True)
    if any(before.get("fields", {}).keys() != {"pinned"} for before in changed):
        raise Conflict("A memory has been changed or repeated since. Undo that first; its history lists it.")
    Link.objects.filter(origin=memory, pk__in=decision.before.get("links", ())).delete()
    if "fields" in decision.before:
        _restore_fields(collection, decision, memory)
    for successor in Memory.objects.filter(pk__in=decision.before.get("successors", ())).exclude(
        status=Status.ARCHIVED
    ):
        if memory.replaced_by_id is None and successor.replaced_by_id != memory.pk:
            changes.close(memory, successor)
    for doubter in Memory.objects.filter(pk__in=decision.before.get("doubted_by", ())).exclude(status=Status.ARCHIVED):
        Memory.objects.filter(pk=memory.pk, status=Status.ACTIVE).update(doubted_by=doubter)
    for merged in Memory.objects.filter(pk__in=decision.before.get("merged", ())):
        _reopen(merged)
    for excerpt in Memory.objects.filter(pk__in=decision.before.get("outdated", ())):
        excerpts.mark_current(excerpt)
    if decision.verdict in (Verdict.ADD, Verdict.SUPERSEDE):
        was_there_before = run.trigger == Trigger.REVIEW or "reviewed" in decision.before
        for old in changes.versions_replaced_by(memory):
            if not was_there_before or old.pk in decision.before["retired"]:
                hand_back(old, memory)
        if not was_there_before:
            _withdraw(memory)


def _restore_fields(collection: Collection, decision: Decision, memory: Memory) -> None:
    before = {name: Memory._meta.get_field(name).to_python(value) for name, value in decision.before["fields"].items()}  # type: ignore[union-attr]
    changes.rewrite(collection, memory, before, Vectors(), read_graph(before.get("text", ""), memory.speaker))
    added = Source.objects.filter(memory=memory, pk__in=decision.before.get("sources", ()))
    if before.keys() & {"text", "status"}:
        excerpts.mark_outdated(memory, replaced_by=None, until=timezone.now())
    added.delete()
    if before.keys() & {"text", "status"} and memory.status == Status.ACTIVE:
        excerpts.mark_current(memory)


def hand_back(old: Memory, undone: Memory) -> None:
    Link.objects.filter(origin=undone, relation=LinkType.REPLACES, target=old).delete()
    if undone.replaced_by_id:
        # Something later still replaces it.
        changes.close(old, Memory.objects.get(pk=undone.replaced_by_id))
    else:
        _reopen(old)


def hand_back_replaced(going: Ids[int], *, only_others: bool = False) -> None:
    """Before these memories are deleted: what they replaced stands as if they had never been said.

    `only_others` is for what another member of a space had said.
    """
    staying = Memory.objects.exclude(kind=Kind.EXCERPT).exclude(pk__in=going).filter(replaced_by__in=going)
    if only_others:
        staying = staying.exclude(collection=F("replaced_by__collection"))
    # One that is handed on to a later fact, which goes as well, comes round again.
    for _ in going:
        if not (replaced := list(staying.select_related("collection", "replaced_by"))):
            break
        for old in replaced:
            assert old.replaced_by
            hand_back(old, old.replaced_by)


def _reopen(memory: Memory) -> None:
    collection = memory.collection
    if same_wording(collection, memory) is None:
        expiry = state_ends(memory.text, memory.stated_at) if is_passing_state(memory) else memory.expires_at
        Memory.objects.filter(pk=memory.pk).update(
            status=Status.ACTIVE,
            archived_at=None,
            replaced_by=None,
            doubted_by=None,
            valid_until=None,
            expires_at=expiry,
        )
        excerpts.mark_current(memory)
        emit(WebhookEvent.MEMORY_UPDATED, collection, [{"memory": memory.uuid}])


def _withdraw(memory: Memory) -> None:
    """Archived rather than deleted: it stays in the log, and can still be forgotten."""
    Memory.objects.filter(pk=memory.pk).update(
        status=Status.ARCHIVED, archived_at=timezone.now(), replaced_by=None, valid_until=F("valid_from")
    )
    Memory.objects.filter(doubted_by=memory).update(doubted_by=None)
    excerpts.mark_outdated(memory, replaced_by=None, until=memory.valid_from)
    emit(WebhookEvent.MEMORY_UPDATED, memory.collection, [{"memory": memory.uuid}])
