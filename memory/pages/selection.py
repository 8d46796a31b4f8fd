"""Which assistants and spaces a page shows: all of them, unless the address names one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from agents.access.actor import Actor
from agents.access.portal import agents_holding
from agents.errors import NotFound
from agents.pages.visits import Visit
from memory.models import Kind
from memory.store.filters import Filters
from memory.store.reads import ShownMemory, list_memories

PRIVATE = "-"  # in place of a space's name, which cannot be this


@dataclass(frozen=True)
class Selection:
    visit: Visit
    agent: str | None
    space: str | None

    @cached_property
    def actor(self) -> Actor:
        """It reads what the other members have put in the selected spaces, too."""
        actor = self.visit.actor
        if self.space:
            return actor.reading([None if self.space == PRIVATE else self.space])
        return actor if actor.is_bound_to_space else actor.reading([None, *self.visit.spaces])

    @property
    def owner(self) -> dict[str, Any]:
        return {"user": self.visit.user, "agent": self.agent}

    @property
    def is_narrowed(self) -> bool:
        return bool(self.agent or self.space)

    @cached_property
    def agents(self) -> list[str]:
        """For what is read one assistant at a time, such as a profile or a search."""
        if self.agent:
            return [self.agent]
        holding = agents_holding(self.actor) if self.space else self.visit.holders
        return holding or [self.visit.actor.default_agent]

    @property
    def receiver(self) -> str:
        """The assistant that is given what the visitor adds: the one that they chose, or else one that they use."""
        if chosen := self.visit.request.POST.get("agent"):
            return self.visit.check_agent(chosen)
        return self.visit.agent if self.visit.agent in self.agents else self.agents[0]

    def memories(self, filters: Filters) -> QuerySet[ShownMemory]:
        """Without other members' messages, which in a row would be their conversation."""
        found = list_memories(self.actor, **self.owner, filters=filters)
        if not self.visit.spaces:
            return found
        return found.filter(~Q(kind=Kind.EXCERPT) | Q(collection__user__external_id=self.visit.user))


def selection_of(visit: Visit, space: str | None = None) -> Selection:
    space = space or visit.request.GET.get("space") or None
    if space not in (None, PRIVATE, *visit.spaces):
        raise NotFound("You are not in a space of that name.")
    return Selection(visit, visit.request.GET.get("agent") or None, space)
