"""What a prompt says about its user whatever the question. It is computed from the facts each time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import Case, Exists, F, IntegerField, OuterRef, Q, QuerySet, When, Window
from django.db.models.functions import RowNumber

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.models import Agent, Permission
from memory.consolidation.neighbours import topic_of
from memory.context import items
from memory.context.blocks import Filler, Item
from memory.context.cues import IS_HOME, NAMES_THEM
from memory.context.moments import moment_for
from memory.context.sections import (
    BY_CATEGORY,
    GOING_ON,
    MOST_PINNED,
    OWED,
    SECTIONS,
    SHARED,
    ProfileLine,
    Section,
    choose_lines,
)
from memory.models import IN_PROFILE, ConsolidationRun, Kind, Memory, Sort, Source
from memory.models.memories import WEIGHTY, has_trait
from memory.recall import Hit
from memory.recall.reach import Reach, find_reach
from memory.signals import announce_read
from memory.store.agenda import entry_for
from memory.store.filters import Filters
from memory.store.reads import ShownMemory, for_display
from memory.text.traits import VITAL_ABROAD, Trait

LOOKED_AT = 20  # of each group

SOON = timedelta(days=14)
CHOSEN_BY = """text speaker kind sort topic category traits pinned explicit importance full_importance stated_at
    position doubted_by""".split()


@dataclass(frozen=True)
class ProfileItems:
    essential: Sequence[Item] = ()
    others: Sequence[Item] = ()


@dataclass(frozen=True)
class Profile:
    text: str
    sections: dict[Section, list[Item]]
    memories: list[ShownMemory]


def read_profile(actor: Actor, *, user: str, agent: str, now: datetime | None = None) -> Profile:
    actor.require(Permission.READ)
    reach, agent_settings = find_reach(actor, user, agent), access_agent(actor, agent)
    found = profile_items(actor, reach, agent_settings, moment_for(reach, now))
    filler = Filler(agent_settings.memory_budget)
    filler.fill("profile", [*found.essential, *found.others])
    sections = {section: [item for item in filler.placed if item.section[1] == section.title] for section in SECTIONS}
    memories = [item.subject.memory for lines in sections.values() for item in lines]
    announce_read(Memory, actor.tenant_id, memories)
    return Profile(filler.text, {section: lines for section, lines in sections.items() if lines}, memories)


def profile_items(
    actor: Actor, reach: Reach, agent: Agent, now: datetime, filters: Filters | None = None
) -> ProfileItems:
    with actor.transaction():
        wanted = replace(filters or Filters(), now=now).condition()
        current = Memory.objects.filter(wanted, outdated=False).only(*CHOSEN_BY)
        lines = choose_lines(_candidates(reach, now, current), now, _shared(reach, now, current))
        lines += _still_owed(reach, now, current) if agent.learns_own_work else []
        loaded = for_display(Memory.objects.all()).in_bulk([line.memory.pk for line in lines])
        lines = [line for line in lines if line.memory.pk in loaded]
        found = items.from_hits(
            [Hit(loaded[line.memory.pk], 0, reasons=("profile",)) for line in lines], reach.user, reach.time_zone
        )
    worded = [_worded(item, line, now) for item, line in zip(items.screened(found, agent), lines, strict=True)]
    essential = sum(line.is_essential for line in lines)
    return ProfileItems(worded[:essential], worded[essential:])


def _worded(item: Item, line: ProfileLine, now: datetime) -> Item:
    item = replace(items.vital_part(item), section=(SECTIONS.index(line.section), line.section.title))
    memory = item.subject.memory
    if line.section not in (GOING_ON, OWED) and not (line.section == SHARED and memory.sort in (Sort.PLAN, Sort.TASK)):
        return items.undated(item)
    return item if memory.sort == Sort.STATE else items.for_its_day(item, entry_for(memory, now))


def _going_on(now: datetime) -> Q:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    is_dated = Q(kind=Kind.EPISODIC) | Q(occurred_at__gt=F("stated_at"))
    planned = Q(is_dated, sort=Sort.PLAN, occurred_at__range=(today, now + SOON))
    return planned | Q(sort__in=[Sort.TASK, Sort.STATE], stated_at__gte=now - SOON)


def _shared(reach: Reach, now: datetime, current: QuerySet[Memory]) -> list[Memory]:
    """What holds in the user's spaces, whoever said it."""
    if not reach.shared_ids:
        return []
    standing = Q(kind__in=[Kind.SEMANTIC, Kind.PROCEDURAL]) & ~Q(sort__in=[Sort.STATE, Sort.PLAN, Sort.TASK])
    facts = current.filter(
        ~has_trait(Trait.OF_ONESELF), collection__in=reach.shared_ids, topic__isnull=False, by_agent=False
    )
    facts = facts.filter(Q(pinned=True) | standing | _going_on(now))
    return list(facts.order_by("-pinned", "-importance", "-stated_at", "-pk")[: MOST_PINNED + LOOKED_AT])


def _still_owed(reach: Reach, now: datetime, current: QuerySet[Memory]) -> list[ProfileLine]:
    """An agent should know what it has promised, whatever it is asked."""
    owed = current.filter(reach.holds_for_user, by_agent=True, sort=Sort.TASK, topic__isnull=False)
    latest = owed.filter(occurred_at__gte=now - SOON).order_by("-stated_at", "-pk")[: OWED.most]
    return [ProfileLine(memory, OWED, False) for memory in latest]


def _candidates(reach: Reach, now: datetime, current: QuerySet[Memory]) -> list[Memory]:
    """What may be said about the user themselves."""
    current = current.filter(by_agent=False)
    if reach.shared_ids:
        of_oneself = Q(has_trait(Trait.OF_ONESELF), collection__in=reach.own_ids)
        current = current.filter(of_oneself | ~Q(collection__in=reach.shared_ids))
    theirs = current.filter(collection__in=reach.own_ids)
    names_or_home = Q(text__iregex=f"{NAMES_THEM}|{IS_HOME}", topic__in=[topic_of("identity"), 0])
    in_a_section = Q(kind=Kind.SEMANTIC, topic__in=[topic_of(name) for name in (*BY_CATEGORY, "")])
    # The latest of each group are looked at, so that no group can crowd out another.
    group = Case(
        When(pinned=True, then=-1),
        When(_going_on(now), then=-2),
        When(sort__in=[Sort.STATE, Sort.PLAN, Sort.TASK], then=None),
        When(has_trait(Trait.VITAL), then=-3),
        When(has_trait(Trait.INSTRUCTION) | Q(kind=Kind.PROCEDURAL) | Q(sort=Sort.INSTRUCTION), then=-4),
        When(names_or_home, then=-5),
        When(importance__gte=WEIGHTY, then=F("topic") + 100),
        When(in_a_section, then=F("topic")),
        output_field=IntegerField(),
    )
    order = [Case(When(pinned=True, then="importance"), default=0.0).desc(), F("stated_at").desc(), F("pk").desc()]
    owned = Q(collection__in=reach.own_ids, topic__isnull=False) | Q(
        IN_PROFILE, collection__in=reach.collection_ids, pinned=True
    )
    grouped = current.filter(owned).alias(group=group).filter(group__isnull=False)
    ranked = grouped.annotate(place=Window(RowNumber(), partition_by="group", order_by=order))
    return [
        *ranked.filter(place__lte=Case(When(pinned=True, then=MOST_PINNED), default=LOOKED_AT)),
        *_vital_words(theirs),
    ]


def _vital_words(theirs: QuerySet[Memory]) -> list[Memory]:
    """An excerpt stands in for an allergy until it has been read. The reader cannot read one in another language."""
    runs = ConsolidationRun.objects.filter(
        session=OuterRef("session"), start__lte=OuterRef("position"), reached__gt=OuterRef("position")
    )
    facts = Source.objects.filter(message__citations__memory=OuterRef("pk")).exclude(memory__kind=Kind.EXCERPT)
    vital = theirs.filter(IN_PROFILE, has_trait(Trait.VITAL), ~Exists(facts), kind=Kind.EXCERPT, pinned=False)
    said = vital.annotate(is_read=Exists(runs)).order_by("-stated_at", "-pk")[:LOOKED_AT]
    return [words for words in said if not words.is_read or VITAL_ABROAD.search(words.text)]
