"""A conversation as its page shows it: in turns, each with what was learned from it."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.safestring import SafeString

from agents.base.digests import digests
from agents.models import Agent, Consolidation
from agents.pages.visits import Visit
from chat.pages.markdown import as_html
from chat.turn import DROPPED
from memory.consolidation.runs import list_decisions
from memory.conversations.run_queue import first_unread
from memory.conversations.sessions import messages_in
from memory.models import UNFINISHED, ConsolidationRun, Decision, Kind, Memory, Message, Role, Session, Verdict
from memory.recall import Hit
from memory.replies import given_to

SHOWN_MESSAGES = 100
CHANGES = [Verdict.ADD, Verdict.UPDATE, Verdict.SUPERSEDE]


class Bubble(NamedTuple):
    message: Message
    html: SafeString | None
    hits: list[Hit]
    begins_day: bool

    @property
    def problem(self) -> str:
        return "The reply was stopped." if self.message.error == DROPPED else self.message.error


class Lesson(NamedTuple):
    decision: Decision
    replaced: list[Memory]


@dataclass
class ShownTurn:
    position: int  # of its first message
    messages: list[Message] = field(default_factory=list)
    bubbles: list[Bubble] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)


def read_turns(visit: Visit, session: Session) -> dict[str, Any]:
    """The latest turns, or those `before` a position. The caller is in the tenant's scope, here and below."""
    before = visit.request.GET.get("before", "")
    said = messages_in(session).filter(role__in=[Role.USER, Role.ASSISTANT]).exclude(content="")
    said = said.filter(position__lt=int(before[:9])) if before.isdecimal() else said
    found = list(said.order_by("-position")[: SHOWN_MESSAGES + 1])
    turns: list[ShownTurn] = []
    for message in reversed(found[:SHOWN_MESSAGES]):
        if message.role == Role.USER or not turns:
            turns.append(ShownTurn(message.position))
        turns[-1].messages.append(message)
    if turns:
        _add_lessons(visit, session, turns)
    return {
        "turns": turns,
        "earlier": len(found) > SHOWN_MESSAGES and turns[0].position,
        "end": found[0].position + 1 if found else 0,
    }


def _add_lessons(visit: Visit, session: Session, turns: list[ShownTurn]) -> None:
    starts = [turn.position for turn in turns]
    changes = list_decisions(visit.actor, **visit.owner).filter(verdict__in=CHANGES, undone_at=None)
    shown = changes.filter(
        message__session=session, message__position__range=(starts[0], turns[-1].messages[-1].position)
    )
    decisions = list(shown.exclude(memory=None).order_by("pk"))
    ids = [key for decision in decisions for key in decision.before.get("retired", ())]
    retired = Memory.objects.filter(visit.actor.reach(shared=True)).only("text").in_bulk(ids)
    for decision in decisions:
        assert decision.message
        replaced = [retired[key] for key in decision.before.get("retired", ()) if key in retired]
        turns[bisect_right(starts, decision.message.position) - 1].lessons.append(Lesson(decision, replaced))


def add_bubbles(visit: Visit, turns: list[ShownTurn], latest: Message | None) -> None:
    """`latest` stands in for its stored self, which does not name what was forgotten."""
    given, day = given_to(visit.actor, [message for turn in turns for message in turn.messages]), None
    for turn in turns:
        for message in (latest if latest and said.pk == latest.pk else said for said in turn.messages):
            html = as_html(message.content) if message.role == Role.ASSISTANT else None
            day, previous = timezone.localdate(message.at), day
            turn.bubbles.append(Bubble(message, html, _distinct(given[message.pk]), day != previous))


def _distinct(hits: list[Hit]) -> list[Hit]:
    """A fact stands for the words that it came from."""
    learned = {(hit.memory.session_id, hit.memory.position) for hit in hits if hit.memory.kind != Kind.EXCERPT}
    return [
        hit
        for hit in hits
        if hit.memory.kind != Kind.EXCERPT or (hit.memory.session_id, hit.memory.position) not in learned
    ]


def learning_state(agent: Agent, session: Session, turns: list[ShownTurn]) -> dict[str, Any]:
    """Whether more is about to be learned, and a mark of all that is shown of it, by which a poll sees a change."""
    unread = messages_in(session).filter(role=Role.USER, off_record=False, position__gte=first_unread(session))
    state = {
        "is_learning": ConsolidationRun.objects.filter(session=session, status__in=UNFINISHED).exists(),
        "has_unread": agent.consolidation != Consolidation.OFF and unread.exists(),
    }
    shown = [
        (lesson.decision.pk, lesson.decision.memory.updated_at)
        for turn in turns
        for lesson in turn.lessons
        if lesson.decision.memory
    ]
    return state | {"seen": digests("learned", repr([state, shown]))[0][:16]}
