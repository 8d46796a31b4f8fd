"""What a prompt says about its user whatever the question. It is computed from the facts each time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.models import Agent, Permission
from memory.context import items
from memory.context.blocks import Filler, Item
from memory.context.moments import moment_for
from memory.context.profile_facts import profile_facts
from memory.context.sections import (
    GOING_ON,
    OWED,
    SECTIONS,
    SHARED,
    ProfileLine,
    Section,
    choose_lines,
)
from memory.models import Sort
from memory.recall import Hit
from memory.recall.reach import Reach, announce_shown, find_reach
from memory.recall.results import load_memories
from memory.store.agenda import entry_for
from memory.store.filters import Filters
from memory.store.reads import ShownMemory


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
    announce_shown(actor, reach, memories)
    return Profile(filler.text, {section: lines for section, lines in sections.items() if lines}, memories)


def profile_items(
    actor: Actor, reach: Reach, agent: Agent, now: datetime, filters: Filters | None = None
) -> ProfileItems:
    with actor.transaction(fixed_plans=True):
        found_facts = profile_facts(reach, now, replace(filters or Filters(), now=now), with_owed=agent.learns_own_work)
        lines = choose_lines(found_facts.own, now, found_facts.shared)
        lines += [ProfileLine(memory, OWED, False) for memory in found_facts.owed]
        loaded = load_memories(reach, [line.memory.pk for line in lines])
        lines = [line for line in lines if line.memory.pk in loaded]
        found = items.from_hits(
            [Hit(loaded[line.memory.pk], 0, reasons=("profile",)) for line in lines], reach.user, reach.time_zone
        )
    worded = [_worded(item, line, now) for item, line in zip(items.screened(found, agent), lines, strict=True)]
    essential = sum(line.is_essential for line in lines)
    return ProfileItems(worded[:essential], worded[essential:])


def _worded(item: Item, line: ProfileLine, now: datetime) -> Item:
    item = items.vital_part(item)._replace(section=(SECTIONS.index(line.section), line.section.title))
    memory = item.subject.memory
    if line.section not in (GOING_ON, OWED) and not (line.section == SHARED and memory.sort in (Sort.PLAN, Sort.TASK)):
        return items.undated(item)
    return item if memory.sort == Sort.STATE else items.for_its_day(item, entry_for(memory, now))
