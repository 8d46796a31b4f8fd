"""What decay will do to one memory if nobody uses it."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.models import Agent
from memory.decay.fading import may_be_deleted
from memory.models import Kind, Memory, Status
from memory.store.passing import is_passing
from memory.store.reads import ShownMemory

FAR_OFF = 36_500  # days
STANDING = "it is a standing fact"


@dataclass(frozen=True)
class Forecast:
    full: float
    kept_because: str = ""  # set if it is never archived or deleted
    fades_from: datetime | None = None
    is_fading: bool = False
    archived_on: datetime | None = None
    deleted_on: datetime | None = None


def forecast_for(actor: Actor, memory: ShownMemory) -> Forecast:
    """`memory` has the extra columns of `reads.for_display`."""
    agent = access_agent(actor, memory.agent or actor.default_agent)
    is_archived = memory.status == Status.ARCHIVED
    with actor.transaction():
        may_go = Memory.objects.filter(may_be_deleted() if is_archived else is_passing(), pk=memory.pk).exists()
    found = _in_the_archive(memory, agent, may_go) if is_archived else _in_use(memory, agent, may_go, timezone.now())
    return _ending_by(found, _last_day(memory, agent))


def _full(memory: Memory) -> float:
    return memory.full_importance or memory.importance


def _first(reasons: dict[str, bool]) -> str:
    return next((reason for reason, holds in reasons.items() if holds), "")


def _protection(memory: Memory, agent: Agent) -> str:
    reasons = {
        "it is pinned": memory.pinned,
        "you asked for it to be remembered": memory.explicit,
        "it is important": _full(memory) >= agent.critical_importance,
    }
    return _first(reasons)


def _in_the_archive(memory: Memory, agent: Agent, may_go: bool) -> Forecast:
    reason = _protection(memory, agent) or ("" if may_go else STANDING)
    if reason or not memory.archived_at:
        return Forecast(_full(memory), reason)
    since = max(filter(None, [memory.archived_at, memory.renewed_at]))
    return Forecast(_full(memory), deleted_on=since + timedelta(days=agent.archive_days))


def _in_use(memory: Memory, agent: Agent, may_go: bool, now: datetime) -> Forecast:
    full, least = _full(memory), agent.archive_under_importance
    others = {
        "it is kept as history": memory.status == Status.SUPERSEDED,
        "it stays as long as its chat does": memory.kind == Kind.EXCERPT,
    }
    if reason := _protection(memory, agent) or _first(others):
        return Forecast(full, reason)
    rate = getattr(agent, f"fade_{memory.kind}")
    fades = rate < 1 and memory.access_count < agent.fade_under_accesses
    last_use = max(filter(None, [memory.created_at, memory.last_accessed_at, memory.renewed_at]))
    start = last_use + timedelta(days=agent.fade_after_days)
    fading = Forecast(full, fades_from=start, is_fading=start < now) if fades else Forecast(full)
    days = math.log(least / full) / math.log(rate) if fades and 0 < least <= full else math.inf
    never_low_enough = full >= least and days > FAR_OFF
    reasons = {
        STANDING: not may_go,
        "it has been used often": 0 < agent.archive_under_accesses <= memory.access_count,
        "this assistant archives nothing like it": never_low_enough or not agent.archive_under_accesses,
    }
    if reason := _first(reasons):
        return replace(fading, kept_because=reason)
    archived_on = now if full < least else max(now, start + timedelta(days=days))
    return replace(fading, archived_on=archived_on, deleted_on=archived_on + timedelta(days=agent.archive_days))


def _last_day(memory: Memory, agent: Agent) -> datetime | None:
    """When its expiry or the agent's retention takes it, whatever else would keep it."""
    days = agent.retention_days if memory.kind == Kind.EXCERPT and not memory.pinned else None
    retained_until = memory.created_at + timedelta(days=days) if days else None
    return min(filter(None, [memory.expires_at, retained_until]), default=None)


def _ending_by(found: Forecast, last_day: datetime | None) -> Forecast:
    if last_day is None:
        return found
    return replace(
        found,
        kept_because="",
        fades_from=found.fades_from if found.fades_from and found.fades_from < last_day else None,
        archived_on=found.archived_on if found.archived_on and found.archived_on < last_day else None,
        deleted_on=min(found.deleted_on or last_day, last_day),
    )
