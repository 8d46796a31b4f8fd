"""Decisions as a person reads them: what changed, what it replaced, and whether it can be taken back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet

from agents.pages.visits import Visit
from memory.consolidation.runs import list_decisions
from memory.editing.validity import ENDED, REINSTATED
from memory.models import Decision, Memory, Status, Verdict
from memory.pages import words
from memory.pages.reasons import reason_for
from memory.store.reads import ShownMemory, for_display

OWN_LABELS = {ENDED: "Ended", REINSTATED: "Still true", "Confirmed as still true.": "Still true"}


@dataclass(frozen=True)
class ShownChange:
    decision: Decision
    memory: ShownMemory | None
    replaced: list[ShownMemory]
    successor: ShownMemory | None  # what has replaced its memory since
    beside: list[ShownMemory]  # what had replaced it, and is current too

    @property
    def label(self) -> str:
        return OWN_LABELS.get(self.decision.reason) or words.VERDICTS[self.decision.verdict]

    @property
    def reason(self) -> str:
        return reason_for(self.decision)

    @property
    def is_past(self) -> bool:
        """It brought a memory that has ended since. An undo would not make that current, but archive it."""
        brought_it = (
            self.decision.verdict in (Verdict.ADD, Verdict.SUPERSEDE) and "reviewed" not in self.decision.before
        )
        return brought_it and self.memory is not None and self.memory.status == Status.SUPERSEDED

    @property
    def can_be_undone(self) -> bool:
        return not (self.decision.undone_at or self.decision.verdict == Verdict.IGNORE or self.is_past)


def own_decisions(visit: Visit) -> QuerySet[Decision]:
    return list_decisions(visit.actor, user=visit.user, agent=None)


def show_changes(visit: Visit, decisions: Sequence[Decision]) -> list[ShownChange]:
    wanted = {
        key
        for decision in decisions
        for key in (
            decision.memory_id,
            decision.memory and decision.memory.replaced_by_id,
            *_replaced_ids(decision),
            *decision.before.get("successors", ()),
        )
    }
    with visit.actor.transaction():
        known = for_display(Memory.objects.filter(visit.actor.reach(shared=True))).in_bulk(wanted - {None})
    changes = []
    for decision in decisions:
        memory = known.get(decision.memory_id)
        successors = [known[key] for key in decision.before.get("successors", ()) if key in known]
        changes.append(
            ShownChange(
                decision,
                memory,
                [known[key] for key in _replaced_ids(decision) if key in known],
                known.get(memory.replaced_by_id) if memory else None,
                [later for later in successors if later.status == Status.ACTIVE and not decision.undone_at],
            )
        )
    return changes


def _replaced_ids(decision: Decision) -> list[int]:
    return [*decision.before.get("retired", ()), *decision.before.get("merged", ())]


def announce_change(visit: Visit, memory_key: int | None, notice: str | dict[str, str]) -> None:
    """Have the next page show the visitor's latest change to a memory, with its undo. `notice` may go by the verdict.

    A notice passes through a cookie, so it holds the decision's id and none of its words.
    """
    with visit.actor.transaction():
        decision = own_decisions(visit).filter(memory=memory_key or 0).order_by("-pk").first()
    if decision:
        heading = notice if isinstance(notice, str) else notice[decision.verdict]
        messages.success(visit.request, heading, extra_tags=str(decision.uuid))


def announced_change(visit: Visit, decision_id: str) -> ShownChange | None:
    decision = None
    with suppress(ValueError), visit.actor.transaction():
        decision = own_decisions(visit).filter(uuid=UUID(decision_id)).first()
    return show_changes(visit, [decision])[0] if decision else None
