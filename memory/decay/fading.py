"""An agent's rates as SQL. Importance is computed from the idle time, so it does not matter how often this runs."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Case, Expression, F, FloatField, Func, Q, Value, When
from django.db.models.functions import Exp, Greatest, Least
from django.db.models.lookups import Exact, GreaterThanOrEqual, LessThan

from agents.models import Agent
from memory.models import LEARNED_KINDS, Status
from memory.store.passing import FULL, has_history, is_passing

# By when we learned it, so that imported history does not fade on its first night.
IDLE_SINCE = Greatest("created_at", "last_accessed_at", "renewed_at")
LEAST_EXPONENT = -20.0  # PostgreSQL raises on an underflow
FLOOR = 0.1  # of the importance at which a memory is archived. What stays is then no longer rewritten every night.


def may_be_deleted() -> Q:
    """From the archive: what is passing, was undone, or was merged into another. Not a fact that a model put away."""
    undone_or_merged = Q(valid_until__isnull=False) | Q(replaced_by__isnull=False)
    return is_passing() | (undone_or_merged & ~has_history())


@dataclass(frozen=True)
class Rates:
    agent: Agent
    now: datetime

    @property
    def protected(self) -> Q:
        return Q(pinned=True) | Q(explicit=True) | Q(GreaterThanOrEqual(FULL, self.agent.critical_importance))

    @property
    def importance(self) -> Expression:
        """What a memory's importance is now."""
        idle = Value(self.now - timedelta(days=self.agent.fade_after_days)) - IDLE_SINCE
        days = Func(idle, template="(extract(epoch FROM %(expressions)s)::float8 / 86400)", output_field=FloatField())
        per_day = Case(*(When(kind=kind, then=math.log(getattr(self.agent, f"fade_{kind}"))) for kind in LEARNED_KINDS))
        faded = FULL * Exp(Greatest(per_day * Greatest(days, 0.0), LEAST_EXPONENT))
        floor = Least(FULL, self.agent.archive_under_importance * FLOOR)
        fades = Q(kind__in=LEARNED_KINDS, access_count__lt=self.agent.fade_under_accesses) & ~self.protected
        return Case(When(fades, then=Greatest(faded, floor)), default=FULL, output_field=FloatField())

    @property
    def to_fade(self) -> Q:
        """Superseded memories are history, and stay as they are."""
        return ~Q(status=Status.SUPERSEDED) & ~Q(Exact(F("importance"), self.importance))

    @property
    def to_archive(self) -> Q:
        unused = Q(status=Status.ACTIVE, kind__in=LEARNED_KINDS, access_count__lt=self.agent.archive_under_accesses)
        faded = Q(LessThan(self.importance, self.agent.archive_under_importance))
        return unused & ~self.protected & faded & is_passing()

    @property
    def to_delete(self) -> Q:
        """A change in the archive, such as unpinning, starts its days again."""
        before = self.now - timedelta(days=self.agent.archive_days)
        unchanged = Q(renewed_at=None) | Q(renewed_at__lte=before)
        return Q(status=Status.ARCHIVED, archived_at__lte=before) & unchanged & ~self.protected & may_be_deleted()

    @property
    def expired(self) -> Q:
        return Q(expires_at__lte=self.now)
