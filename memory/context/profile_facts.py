"""Finds the memories that may belong in a profile. `sections.py` chooses among them."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Case, Exists, F, IntegerField, OuterRef, Q, QuerySet, When, Window
from django.db.models.functions import RowNumber

from agents.base.compiled import CompiledQuery, Slot
from agents.base.prepared import run_together
from memory.consolidation.neighbours import topic_of
from memory.context.cues import IS_HOME, NAMES_THEM
from memory.context.sections import BY_CATEGORY, MOST_PINNED, OWED
from memory.models import IN_PROFILE, ConsolidationRun, Kind, Memory, Sort, Source
from memory.models.memories import WEIGHTY, has_trait
from memory.recall.reach import Reach
from memory.store.filters import Filters, compiled_once
from memory.store.reads import from_row
from memory.text.traits import VITAL_ABROAD, Trait

LOOKED_AT = 20  # of each group
SOON = timedelta(days=14)
NEEDED = """id text speaker kind sort topic category traits pinned explicit importance full_importance stated_at
    position doubted_by_id""".split()
CHOSEN_BY = [field.attname for field in Memory._meta.concrete_fields if field.attname in NEEDED]

OWN, SHARED, REACHED = (Q(collection__in=Slot(name, list[int])) for name in ("own", "shared", "reached"))
TODAY, SINCE, UNTIL = (Slot(name, datetime) for name in ("today", "since", "until"))
OF_ONESELF = has_trait(Trait.OF_ONESELF)
PASSING = Q(sort__in=[Sort.STATE, Sort.PLAN, Sort.TASK])
IS_DATED = Q(kind=Kind.EPISODIC) | Q(occurred_at__gt=F("stated_at"))
GOING_ON = Q(IS_DATED, sort=Sort.PLAN, occurred_at__gte=TODAY, occurred_at__lte=UNTIL) | Q(
    sort__in=[Sort.TASK, Sort.STATE], stated_at__gte=SINCE
)


class ProfileFacts(NamedTuple):
    own: list[Memory]  # about the user themselves
    shared: list[Memory]  # what holds in their spaces, whoever said it
    owed: list[Memory]  # what the agent has promised


def profile_facts(reach: Reach, now: datetime, filters: Filters, *, with_owed: bool) -> ProfileFacts:
    """The caller is in the tenant's scope."""
    slots: dict[str, Any] = filters.slots | {
        "own": reach.own_ids,
        "shared": reach.shared_ids,
        "reached": reach.collection_ids,
        "today": now.replace(hour=0, minute=0, second=0, microsecond=0),
        "since": now - SOON,
        "until": now + SOON,
    }

    queries = [_vital_words, _pinned, _latest_of_each_group, *[_shared] * bool(reach.shared_ids), *[_owed] * with_owed]
    rows = dict(zip(queries, run_together(*(query(filters).bound(**slots) for query in queries)), strict=True))
    found = {query: [from_row(row, CHOSEN_BY) for row in rows[query]] for query in queries}
    # An excerpt stands in for an allergy until it has been read. The reader cannot read one in another language.
    said = zip(found[_vital_words], rows[_vital_words], strict=True)
    unread = [words for words, (*_, is_read) in said if not is_read or VITAL_ABROAD.search(words.text)]
    own = [*found[_pinned], *found[_latest_of_each_group], *unread]
    return ProfileFacts(own, found.get(_shared, []), found.get(_owed, []))


def _current(condition: Q) -> QuerySet[Memory]:
    return Memory.objects.filter(condition, outdated=False)


def _about_the_user(condition: Q) -> QuerySet[Memory]:
    return _current(condition).filter(~SHARED | (OWN & OF_ONESELF), by_agent=False)


@compiled_once
def _pinned(condition: Q) -> CompiledQuery:
    pinned = _about_the_user(condition).filter(IN_PROFILE, REACHED, pinned=True)
    return CompiledQuery.of(pinned.order_by("-importance", "-stated_at", "-pk").values_list(*CHOSEN_BY)[:MOST_PINNED])


@compiled_once
def _latest_of_each_group(condition: Q) -> CompiledQuery:
    """So that no group can crowd out another."""
    names_or_home = Q(topic__in=[topic_of("identity"), 0]) & Q(text__iregex=f"{NAMES_THEM.pattern}|{IS_HOME.pattern}")
    in_a_section = Q(kind=Kind.SEMANTIC, topic__in=[topic_of(name) for name in (*BY_CATEGORY, "")])
    group = Case(
        When(GOING_ON, then=-2),
        When(PASSING, then=None),
        When(has_trait(Trait.VITAL), then=-3),
        When(has_trait(Trait.INSTRUCTION) | Q(kind=Kind.PROCEDURAL) | Q(sort=Sort.INSTRUCTION), then=-4),
        When(names_or_home, then=-5),
        When(importance__gte=WEIGHTY, then=F("topic") + 100),
        When(in_a_section, then=F("topic")),
        output_field=IntegerField(),
    )
    facts = _about_the_user(condition).filter(OWN, topic__isnull=False, pinned=False)
    grouped = facts.alias(group=group).filter(group__isnull=False)
    place = Window(RowNumber(), partition_by="group", order_by=["-stated_at", "-pk"])
    return CompiledQuery.of(grouped.annotate(place=place).filter(place__lte=LOOKED_AT).values_list(*CHOSEN_BY))


@compiled_once
def _vital_words(condition: Q) -> CompiledQuery:
    runs = ConsolidationRun.objects.filter(
        session=OuterRef("session"), start__lte=OuterRef("position"), reached__gt=OuterRef("position")
    )
    facts = Source.objects.filter(message__citations__memory=OuterRef("pk")).exclude(memory__kind=Kind.EXCERPT)
    vital = _about_the_user(condition).filter(OWN, IN_PROFILE, has_trait(Trait.VITAL), kind=Kind.EXCERPT, pinned=False)
    said = vital.filter(~Exists(facts)).annotate(is_read=Exists(runs)).order_by("-stated_at", "-pk")
    return CompiledQuery.of(said.values_list(*CHOSEN_BY, "is_read")[:LOOKED_AT])


@compiled_once
def _shared(condition: Q) -> CompiledQuery:
    standing = Q(kind__in=[Kind.SEMANTIC, Kind.PROCEDURAL]) & ~PASSING
    facts = _current(condition).filter(SHARED, ~OF_ONESELF, topic__isnull=False, by_agent=False)
    best = facts.filter(Q(pinned=True) | standing | GOING_ON).order_by("-pinned", "-importance", "-stated_at", "-pk")
    return CompiledQuery.of(best.values_list(*CHOSEN_BY)[: MOST_PINNED + LOOKED_AT])


@compiled_once
def _owed(condition: Q) -> CompiledQuery:
    tasks = _current(condition).filter(REACHED, by_agent=True, sort=Sort.TASK, topic__isnull=False)
    latest = tasks.filter(occurred_at__gte=SINCE).order_by("-stated_at", "-pk")
    return CompiledQuery.of(latest.values_list(*CHOSEN_BY)[: OWED.most])
