"""Sorts a user's facts into the sections of their profile, and picks the few that belong there. No I/O."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import NamedTuple

from memory.context import cues
from memory.models import Kind, Memory, Sort
from memory.models.memories import WEIGHTY
from memory.text.common_words import RELATIONS
from memory.text.employment import tells_of_a_job
from memory.text.schedule import is_called_off, is_closed_already
from memory.text.terse import GIVES_A_NAME, name_signed
from memory.text.traits import VITAL, Trait
from memory.text.wording import Wording


class Section(NamedTuple):
    name: str
    title: str
    most: int  # lines, besides those that are essential


WHO, HOME, WORK, HEALTH, PEOPLE, ANSWERING, GOING_ON, OTHER, SHARED, OWED = SECTIONS = [
    Section("identity", "Who they are", 3),
    Section("home", "Home", 2),
    Section("work", "Work", 3),
    Section("health", "Health", 3),
    Section("people", "Their people", 6),
    Section("instructions", "How to answer", 0),
    Section("going_on", "Going on", 4),
    Section("other", "Also", 4),
    Section("spaces", "Shared in their spaces", 8),
    Section("owed", "Still open on the assistant's side", 4),
]
BY_CATEGORY = {"identity": WHO, "work": WORK, "health": HEALTH, "people": PEOPLE}
LEAST_IMPORTANCE = 0.5
MOST_PINNED, MOST_VITAL, MOST_INSTRUCTIONS = 50, 15, 10
PREGNANCY = timedelta(days=290)


class ProfileLine(NamedTuple):
    memory: Memory
    section: Section
    is_essential: bool


def choose_lines(memories: Iterable[Memory], now: datetime, shared: Iterable[Memory] = ()) -> list[ProfileLine]:
    """The weightiest first. Groups take turns, so that a hundred pins or friends cannot crowd out an allergy.

    `shared` are from their spaces, and about no one member. These are never given as the user's own instructions.
    """
    ranked = sorted(memories, key=_weight, reverse=True)
    ranked = [one for one in ranked if one.pinned or not _is_a_past_pregnancy(one, now)]
    essential = _in_turns(
        [one for one in ranked if _is_vital(one)][:MOST_VITAL],
        [one for one in ranked if one.pinned][:MOST_PINNED],
        [one for one in ranked if _instructs(one) and not one.doubted_by_id][:MOST_INSTRUCTIONS],
    )
    sections = {one: _section(one) for one in essential}
    filled: dict[Section, list[Memory]] = {section: [] for section in SECTIONS}
    for one in ranked:
        if one not in sections and (section := _section(one)) and len(filled[section]) < section.most and _is_fit(one):
            sections[one] = section
            filled[section].append(one)
    chosen = _in_turns(*filled.values())
    common = [one for one in sorted(shared, key=_weight, reverse=True) if _is_fit_to_share(one)]
    pinned = [one for one in common if one.pinned][:MOST_PINNED]
    essential, chosen = (
        _in_turns(essential, pinned),
        _in_turns(chosen, [one for one in common if not one.pinned][: SHARED.most]),
    )
    sections |= dict.fromkeys(common, SHARED)
    return [ProfileLine(one, sections[one] or OTHER, one in essential) for one in (*essential, *chosen)]


def _in_turns(*groups: list[Memory]) -> list[Memory]:
    return list(dict.fromkeys(one for rank in zip_longest(*groups) for one in rank if one))


def _words(memory: Memory) -> str:
    return memory.text.removeprefix(f"{memory.speaker}: ")


def _weight(memory: Memory) -> tuple[bool, float, datetime, int]:
    """Of two that matter about as much, the later is likelier to be true."""
    text, category = _words(memory), memory.topic_name
    is_basic = _names_them(memory) or (category == "work" and cues.JOB.search(text)) or cues.EATS.search(text)
    importance = memory.full_importance or memory.importance
    weight = 0 if _is_going_on(memory) or _is_home(memory) else sum(importance >= step for step in (0.6, WEIGHTY, 0.8))
    return bool(is_basic) or memory.sort == Sort.PLAN, weight, memory.stated_at, memory.pk


def _names_them(memory: Memory) -> bool:
    text = _words(memory)
    if cues.NAMES_THEM.search(text):
        return True
    is_given = (cues.INTRODUCES.match, GIVES_A_NAME.match, name_signed)
    return memory.topic_name == "identity" and any(gives(text) for gives in is_given)


def _is_home(memory: Memory) -> bool:
    text, category = _words(memory), memory.topic_name
    if category not in ("identity", ""):
        return False
    is_said = cues.IS_HOME.search(text) or (category == "identity" and cues.HOME.search(text))
    return bool(is_said) and not (cues.ABOUT_ANOTHER.match(text) or "mail" in text)


def _is_vital(memory: Memory) -> bool:
    lasts = memory.kind != Kind.EPISODIC or memory.importance >= WEIGHTY
    return bool(memory.traits & Trait.VITAL) and lasts and not _is_going_on(memory)


def _instructs(memory: Memory) -> bool:
    if memory.is_one_statement and cues.OWN_RESOLUTION.match(_words(memory)):
        return False
    if memory.kind == Kind.PROCEDURAL:
        return memory.importance >= WEIGHTY or bool(memory.traits & Trait.INSTRUCTION)
    return memory.kind != Kind.EXCERPT and bool(memory.traits & Trait.INSTRUCTION or memory.sort == Sort.INSTRUCTION)


def _is_going_on(memory: Memory) -> bool:
    return memory.sort in (Sort.STATE, Sort.PLAN, Sort.TASK)


def _is_a_past_pregnancy(memory: Memory, now: datetime) -> bool:
    if "pregnan" not in memory.text.lower():
        return False
    is_all_it_is = {found[0].lower() for found in VITAL.finditer(memory.text)} == {"pregnan"}
    return is_all_it_is and (bool(memory.doubted_by_id) or now - memory.stated_at > PREGNANCY)


def _is_fit(memory: Memory) -> bool:
    """It is sure to hold, and clear by itself."""
    if memory.kind == Kind.EXCERPT or memory.doubted_by_id:
        return False
    if memory.explicit or _names_them(memory):
        return True
    if memory.is_one_statement and (cues.DANGLES.search(_words(memory)) or not _is_specific(_words(memory))):
        return False
    if _is_going_on(memory):
        return not (is_called_off(memory.text) or is_closed_already(memory.text))
    is_standing = memory.kind == Kind.SEMANTIC and memory.sort not in (Sort.EVENT, Sort.AMOUNT)
    return is_standing and (memory.full_importance or memory.importance) >= LEAST_IMPORTANCE


def _is_fit_to_share(memory: Memory) -> bool:
    return memory.pinned or _is_fit(memory) or (memory.kind == Kind.PROCEDURAL and not memory.doubted_by_id)


def _is_own_work(memory: Memory) -> bool:
    """Not a line of some document, such as a list of those who attended."""
    text = _words(memory)
    is_own = not memory.is_one_statement or (cues.OF_ONESELF.search(text) and not cues.OF_SOMETHING_ELSE.match(text))
    return bool(is_own and (cues.JOB.search(text) or cues.WORK.search(text)))


def _is_specific(text: str) -> bool:
    """Not "Got the job!"."""
    return bool(Wording(text).values or Wording(text).terms & RELATIONS)


def _opens_with_a_name(text: str) -> bool:
    found = cues.OPENS_WITH_A_NAME.match(text)
    return bool(found and Wording(found[1]).values)


def _section(memory: Memory) -> Section | None:
    """A caller's own category stands. The reader's needs a word to bear it out."""
    text, category = _words(memory), memory.topic_name
    if _instructs(memory):
        return ANSWERING
    if _is_going_on(memory):
        return GOING_ON
    if _names_them(memory):
        return WHO
    if cues.NAMES_THEIR_JOB.match(text):
        return WORK
    if category == "work" and (cues.HOLDS_A_POST.match(text) or cues.NEWS_OF_WORK.match(text) or tells_of_a_job(text)):
        return WORK
    if cues.A_CLINICIAN_SAYS.match(text):
        return HEALTH
    if cues.ABOUT_ANOTHER.match(text) or (
        category in ("people", "") and (cues.HAS_PEOPLE.search(text) or _opens_with_a_name(text))
    ):
        return PEOPLE
    if memory.traits & Trait.VITAL or cues.EATS.search(text) or (category in ("health", "") and cues.AILS.search(text)):
        return HEALTH
    if _is_home(memory):
        return HOME
    if category in ("work", "identity", "") and _is_own_work(memory):
        return WHO if category == "identity" and cues.WHO.search(text) else WORK
    if category in ("identity", "") and cues.WHO.search(text):
        return WHO
    if not memory.is_one_statement and memory.category in BY_CATEGORY:
        return BY_CATEGORY[memory.category]
    return OTHER if memory.explicit or (memory.importance >= WEIGHTY and not memory.is_one_statement) else None
