"""What `fading` will do to one memory if nobody uses it."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from agents.actor import Actor
from agents.directory import access_agent
from agents.models import Agent
from memory.models import Kind, Memory, Status

FAR_OFF = 36_500  # days


@dataclass(frozen=True)
class Forecast:
    full: float
    kept_because: str = ""  # set if it never fades
    fades_from: datetime | None = None
    is_fading: bool = False
    archived_on: datetime | None = None
    deleted_on: datetime | None = None


def forecast(memory: Memory, agent: Agent, now: datetime) -> Forecast:
    full = memory.full_importance or memory.importance
    reasons = {
        "it is pinned": memory.pinned,
        "you asked for it to be remembered": memory.explicit,
        "it is important": full >= agent.critical_importance,
    }
    if memory.status == Status.ARCHIVED and memory.archived_at and not any(reasons.values()):
        return Forecast(full, deleted_on=memory.archived_at + timedelta(days=agent.archive_days))
    rate = getattr(agent, f"fade_{memory.kind}", 1)
    reasons |= {
        "it is kept as history": memory.status == Status.SUPERSEDED,
        "it stays as long as its chat does": memory.kind == Kind.EXCERPT,
        "this assistant lets nothing of this kind fade": rate == 1 or not agent.fade_under_accesses,
        "it has been used often": memory.access_count >= agent.fade_under_accesses,
    }
    if reason := next((reason for reason, holds in reasons.items() if holds), ""):
        return Forecast(full, reason)
    last_use = max(filter(None, [memory.created_at, memory.last_accessed_at, memory.renewed_at]))
    start, least = last_use + timedelta(days=agent.fade_after_days), agent.archive_under_importance
    archived_on = None
    if least and memory.access_count < agent.archive_under_accesses:
        days = math.log(least / full) / math.log(rate) if full >= least else None
        archived_on = now if days is None else start + timedelta(days=days) if days < FAR_OFF else None
    return Forecast(full, fades_from=start, is_fading=start < now, archived_on=archived_on)


def forecast_for(actor: Actor, memory: Any) -> Forecast:
    """`memory` has the extra columns of `reads.for_display`."""
    return forecast(memory, access_agent(actor, memory.agent or actor.default_agent), timezone.now())
