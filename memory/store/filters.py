"""Which memories a list or a recall may return."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import wraps
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now

from agents.base.compiled import Slot
from agents.base.validation import check_id, check_json
from agents.errors import Invalid
from memory.models import Kind, Sort, Source, Status

UNEXPIRED = Q(expires_at=None) | Q(expires_at__gt=Now())
PASSING_STATE = Q(sort=Sort.STATE, position__isnull=False, kind=Kind.EPISODIC)


@dataclass(frozen=True)
class Filters:
    kinds: Sequence[str] = ()
    statuses: Sequence[str] = ()  # default: active
    category: str | None = None
    tags: Sequence[str] = ()  # all of them
    session: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    min_importance: float | None = None
    metadata: dict[str, Any] = field(default_factory=dict)  # contained in the memory's
    pinned: bool | None = None
    external_id: str | None = None
    as_of: datetime | None = None
    with_expired: bool = False  # until decay removes them
    now: datetime | None = None  # by which a passing state has expired; a caller's expiry goes by the clock
    further: Q | None = None  # on the memory's own columns
    # For prompts, which have no use for a message that they already hold:
    except_messages: Sequence[int] = ()

    def __post_init__(self) -> None:
        for name in ("category", "session", "external_id"):
            if (value := getattr(self, name)) is not None:
                check_id(value, name)
        for tag in self.tags:
            check_id(tag, "tags")
        if self.since and self.until and self.since > self.until:
            raise Invalid("Must not be later than `until`.", field="since")
        if self.metadata:
            check_json(self.metadata, "metadata")

    def condition(self) -> Q:
        exact = {
            "kind__in": self.kinds or None,
            "category": self.category,
            "tags__contains": list(self.tags) or None,
            "occurred_at__gte": self.since,
            "occurred_at__lt": self.until,
            "importance__gte": self.min_importance,
            "metadata__contains": self.metadata or None,
            "pinned": self.pinned,
            "external_id": self.external_id,
        }
        condition = Q(**{lookup: value for lookup, value in exact.items() if value is not None})
        condition &= self._current() & (Q() if self.with_expired else self._unexpired()) & (self.further or Q())
        if self.session is not None:
            cited = Source.objects.filter(memory=OuterRef("pk"), message__session__external_id=self.session)
            condition &= Q(Exists(cited))
        if self.except_messages:
            said = Source.objects.filter(message__in=self.except_messages, memory__kind=Kind.EXCERPT)
            condition &= ~Q(pk__in=said.values("memory"))
        return condition

    @property
    def slots(self) -> dict[str, Any]:
        """The values that `compiled_once` leaves open."""
        return {"now": self.now, "except_messages": list(self.except_messages)}

    def _unexpired(self) -> Q:
        if self.now is None:
            return UNEXPIRED
        return (~PASSING_STATE & UNEXPIRED) | (PASSING_STATE & (Q(expires_at=None) | Q(expires_at__gt=self.now)))

    def _current(self) -> Q:
        if self.as_of is None:
            return Q(status__in=self.statuses or [Status.ACTIVE])
        held = Q(valid_from__lte=self.as_of) & (Q(valid_until=None) | Q(valid_until__gt=self.as_of))
        return held & Q(status__in=self.statuses or [Status.ACTIVE, Status.SUPERSEDED])


Compiled = TypeVar("Compiled")


def compiled_once(build: Callable[[Q], Compiled]) -> Callable[[Filters], Compiled]:
    """Keeps what is built from the usual filters' condition. Run it with `Filters.slots`.

    Any other filters hold a caller's words, so nothing built from them is kept.
    """
    kept: dict[Hashable, Compiled] = {}

    @wraps(build)
    def compiled(filters: Filters) -> Compiled:
        shape = frozenset(filters.kinds), frozenset(filters.statuses), bool(filters.now), bool(filters.except_messages)
        is_usual = replace(filters, kinds=(), statuses=(), now=None, except_messages=()) == NO_FILTERS
        if is_usual and shape in kept:
            return kept[shape]
        slots: dict[str, Any] = {
            "now": filters.now and Slot("now", datetime),
            "except_messages": filters.except_messages and Slot("except_messages", list[int]),
        }
        built = build(replace(filters, **slots).condition())
        return kept.setdefault(shape, built) if is_usual else built

    return compiled


NO_FILTERS = Filters()
