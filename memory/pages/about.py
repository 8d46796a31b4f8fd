"""The front door: the profile, what is open and coming, and the questions that wait for an answer."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Q
from django.http import HttpResponse
from django.utils import timezone
from django.utils.formats import date_format

from agents.errors import Invalid
from agents.pages.visits import READ, WRITE, Visit, page
from memory.context.agenda import read_agenda
from memory.context.profile import read_profile
from memory.context.sources import CitedWords, cited_words
from memory.demo import sample
from memory.editing.doubts import list_doubts, settle_doubt, with_later_statements
from memory.models import LEARNED_KINDS
from memory.models.memories import has_trait
from memory.pages import words
from memory.pages.changes import announce_change
from memory.pages.detail import EditForm, edit_form
from memory.pages.questions import question_about
from memory.pages.selection import Selection, selection_of
from memory.store.agenda import Planned
from memory.store.filters import Filters
from memory.store.reads import ShownMemory
from memory.text.traits import Trait

MOST_QUESTIONS, MOST_PLANS, MOST_OTHERS = 5, 12, 8


@dataclass
class AboutLine:
    memory: ShownMemory
    when: str = ""
    said: list[CitedWords] | None = None
    form: EditForm | None = None


@page(READ)
def start(visit: Visit) -> HttpResponse:
    """Where signing in leads. With nothing to show yet, a chat is the better beginning."""
    return visit.go("about" if visit.holders or visit.portal else "chat")


@page(READ)
def about(visit: Visit) -> HttpResponse:
    selection = selection_of(visit)
    sections = _sections(selection)
    lines = [line for section in sections.values() for line in section]
    said = cited_words(selection.actor, [line.memory for line in lines])
    for line in lines:
        line.said, line.form = said.get(line.memory.pk), edit_form(visit, line.memory)
    context = {
        "selection": selection,
        "sections": [(words.SECTIONS[name], section) for name, section in sections.items() if section],
        "questions": _questions(selection),
        "sample": sample.state(visit.actor, **visit.owner),
    }
    return visit.render("memory/about.html", context)


def _sections(selection: Selection) -> dict[str, list[AboutLine]]:
    """Each assistant has a profile and an agenda of its own. Together, each memory is shown once."""
    owners = [{"user": selection.visit.user, "agent": agent} for agent in selection.agents]
    agendas = [read_agenda(selection.actor, **owner) for owner in owners]  # type: ignore[arg-type]
    profiles = [read_profile(selection.actor, **owner) for owner in owners]  # type: ignore[arg-type]
    sections: dict[str, list[AboutLine]] = {name: [] for name in words.SECTIONS}
    shown: set[int] = set()

    def place(name: str, memory: ShownMemory, when: str = "") -> None:
        if memory.pk not in shown and (memory.user or memory.space):  # not the assistant's own knowledge
            shown.add(memory.pk)
            sections[name].append(AboutLine(memory, when))

    for entry in _by_day([entry for agenda in agendas for entry in agenda.upcoming]):
        place("upcoming", entry.memory, _when(entry))
    for entry in _by_day([entry for agenda in agendas for entry in agenda.tasks]):
        place("tasks", entry.memory, _when(entry))
    for profile in profiles:
        for section, items in profile.sections.items():
            for item in items:
                place("tasks" if section.name == "owed" else section.name, item.subject.memory)
    # A profile is only what every prompt is told. Whoever has just said something else looks for it here too.
    rest = selection.memories(Filters(LEARNED_KINDS)).exclude(pk__in=shown).order_by("-pk")
    not_about_others = Q(collection__user__external_id=selection.visit.user) | ~has_trait(Trait.OF_ONESELF)
    with selection.actor.transaction():
        for name, is_private in (("other", True), ("spaces", False)):
            for memory in rest.filter(not_about_others, collection__space__isnull=is_private)[:MOST_OTHERS]:
                place(name, memory)
    return sections


def _by_day(entries: list[Planned]) -> list[Planned]:
    return sorted(entries, key=lambda entry: entry.start.timestamp() if entry.start else float("inf"))[:MOST_PLANS]


def _when(entry: Planned) -> str:
    if not (entry.start and entry.end):
        return ""
    first, last = entry.start.date(), (entry.end - timedelta(hours=12)).date()
    today = timezone.localdate()
    year = "" if last.year == today.year else " Y"
    if first != last:
        return f"{date_format(first, 'j M')} to {date_format(last, f'j M{year}')}"
    return {0: "Today", 1: "Tomorrow"}.get((first - today).days) or date_format(first, f"D j M{year}")


def _questions(selection: Selection) -> list[tuple[str, ShownMemory]]:
    """Only about the visitor's own memories, since only they can be changed."""
    doubted = list_doubts(selection.actor, **selection.owner).filter(collection__user__external_id=selection.visit.user)
    with selection.actor.transaction():
        found = with_later_statements(list(doubted.order_by("-doubted_by", "-pk")[:MOST_QUESTIONS]))
    return [(question_about(memory.text), memory) for memory in found]


@page(WRITE)
def answer(visit: Visit, id: str) -> HttpResponse:
    given = visit.request.POST.get("answer")
    if given not in ("yes", "no"):
        raise Invalid("Answer yes or no.")
    memory = settle_doubt(visit.actor, id, still_true=given == "yes")
    if given == "yes":
        announce_change(visit, memory.pk, "Thank you. Both are kept.")
    else:
        announce_change(visit, memory.replaced_by_id, "Thank you. It is replaced.")
    return visit.go_back()
