"""Mem0's four ids in our terms. `user_id` is the end user, and the others are labels on a memory."""

from typing import Any

from django.db.models import Q, QuerySet

from agents.access.actor import Actor
from agents.base.validation import check_id
from agents.errors import Invalid
from memory.models import Memory
from memory.store.reads import ShownMemory

LABELS = ("agent_id", "app_id", "run_id")
IDS = ("user_id", *LABELS)
# What has no user must not become the agent's own knowledge, which every user recalls.
STAND_IN = "mem0:"
NEEDS_SCOPE = f"Name at least one of {', '.join(IDS)}."


def read_id(value: Any, field: str) -> str:
    if type(value) not in (str, int):
        raise Invalid("Must be a string.", field=field)
    return check_id(str(value), field)


def owner_and_labels(actor: Actor, ids: dict[str, Any]) -> tuple[str, list[str]]:
    given = {name: read_id(ids[name], name) for name in IDS if ids.get(name) is not None}
    if not given or "*" in given.values():
        raise Invalid(NEEDS_SCOPE)
    labels = [f"{name}={given[name]}" for name in LABELS if name in given]
    return given.get("user_id") or actor.user or STAND_IN + labels[0], labels


def ids_of(memory: ShownMemory) -> dict[str, str | None]:
    labels = dict(label.split("=", 1) for label in reversed(memory.labels))
    user = None if memory.user is None or memory.user.startswith(STAND_IN) else memory.user
    return {"user_id": user, **{name: labels.get(name) for name in LABELS}, "session_id": labels.get("run_id")}


def reachable(actor: Actor) -> QuerySet[Memory]:
    """What the key may see, whatever a filter asks: its users' memories with its agent."""
    seen_by_agent = Q(collection__agent__name=actor.default_agent) | Q(collection__agent=None)
    in_place = Q(collection__space__name=actor.space) if actor.space else Q(collection__space=None)
    return Memory.objects.filter(actor.reach(), seen_by_agent, in_place, collection__user__isnull=False)
