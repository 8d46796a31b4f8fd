"""What a prompt says about its user whatever the question. It is computed from the facts each time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.lookups import GreaterThan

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
    SECTIONS,
    ProfileLine,
    Section,
    choose_lines,
)
from memory.models import IN_PROFILE, ConsolidationRun, Kind, Memory, Sort, Source
from memory.recall import Hit
from memory.recall.reach import Reach, find_reach
from memory.signals import announce_read
from memory.store.agenda import entry_for
from memory.store.filters import Filters
from memory.store.reads import ShownMemory, for_display
from memory.text.traits import VITAL_ABROAD, Trait

LOOKED_AT = 30  # of each group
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
        lines = choose_lines(_candidates(reach, now, replace(filters or Filters(), now=now)), now)
        loaded = for_display(Memory.objects.all()).in_bulk([line.memory.pk for line in lines])
        lines = [line for line in lines if line.memory.pk in loaded]
        found = items.from_hits(
            [Hit(loaded[line.memory.pk], 0, reasons=("profile",)) for line in lines], reach.time_zone
        )
    worded = [_worded(item, line, now) for item, line in zip(items.screened(found, agent), lines, strict=True)]
    essential = sum(line.is_essential for line in lines)
    return ProfileItems(worded[:essential], worded[essential:])


def _worded(item: Item, line: ProfileLine, now: datetime) -> Item:
    item = replace(items.vital_part(item), section=(SECTIONS.index(line.section), line.section.title))
    if line.section != GOING_ON:
        return items.undated(item)
    memory = item.subject.memory
    return item if memory.sort == Sort.STATE else items.for_its_day(item, entry_for(memory, now))


def _has(trait: Trait) -> Q:
    return Q(GreaterThan(F("traits").bitand(int(trait)), 0))


def _candidates(reach: Reach, now: datetime, filters: Filters) -> list[Memory]:
    current = Memory.objects.filter(filters.condition(), outdated=False).only(*CHOSEN_BY)
    theirs = current.filter(collection__in=reach.own_ids)
    learned = theirs.filter(topic__isnull=False)
    standing = learned.exclude(sort__in=[Sort.STATE, Sort.PLAN, Sort.TASK])
    weighty = theirs.filter(IN_PROFILE).exclude(kind=Kind.EXCERPT).exclude(sort__in=[Sort.STATE, Sort.PLAN, Sort.TASK])
    identity = standing.filter(topic__in=[topic_of("identity"), 0])
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    going_on = (
        Q(sort=Sort.PLAN, occurred_at__range=(today, now + SOON), kind=Kind.EPISODIC)
        | Q(sort=Sort.PLAN, occurred_at__range=(today, now + SOON), occurred_at__gt=F("stated_at"))
        | Q(sort__in=[Sort.TASK, Sort.STATE], stated_at__gte=now - SOON)
    )
    groups = [
        _latest(weighty.filter(_has(Trait.VITAL))),
        _latest(weighty.filter(_has(Trait.INSTRUCTION) | Q(kind=Kind.PROCEDURAL))),
        weighty.order_by("-importance", "-stated_at")[:LOOKED_AT],
        current.filter(IN_PROFILE, collection__in=reach.collection_ids, pinned=True).order_by("-importance", "-pk")[
            :MOST_PINNED
        ],
        _latest(identity.filter(Q(text__iregex=NAMES_THEM) | Q(text__iregex=IS_HOME))),
        *(_latest(standing.filter(topic=topic_of(name)).exclude(kind=Kind.EPISODIC)) for name in BY_CATEGORY),
        _latest(learned.filter(going_on)),
    ]
    return [*groups[0].union(*groups[1:]), *_vital_words(theirs)]


def _vital_words(theirs: QuerySet[Memory]) -> list[Memory]:
    """An excerpt stands in for an allergy until it has been read. The reader cannot read one in another language."""
    runs = ConsolidationRun.objects.filter(
        session=OuterRef("session"), start__lte=OuterRef("position"), reached__gt=OuterRef("position")
    )
    facts = Source.objects.filter(message__citations__memory=OuterRef("pk")).exclude(memory__kind=Kind.EXCERPT)
    vital = theirs.filter(IN_PROFILE, _has(Trait.VITAL), ~Exists(facts), kind=Kind.EXCERPT, pinned=False)
    said = _latest(vital.annotate(is_read=Exists(runs)))
    return [words for words in said if not words.is_read or VITAL_ABROAD.search(words.text)]  # type: ignore[attr-defined]


def _latest(memories: QuerySet[Memory]) -> QuerySet[Memory]:
    return memories.order_by("-stated_at", "-pk")[:LOOKED_AT]
