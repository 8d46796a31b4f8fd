"""Loads a session's messages for an extractor, with what came before them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, QuerySet
from django.db.models.functions import Left

from agents.base.compiled import compiled
from agents.base.rows import reload
from agents.scope import tenant_scope
from memory.consolidation.candidates import ASSISTANT_CHARACTERS, GUIDANCE, PIECE_CHARACTERS, Transcript
from memory.models import Collection, Decision, Memory, Message, Role, Session, Status, Verdict

PIECE_MESSAGES = 60
EARLIER_MESSAGES = 4
FURTHER_BACK, OPENING = 100, 300  # messages; characters of each
CORRECTS_WITHIN = timedelta(days=7)


def transcripts(collection: Collection, session: Session, start: int, end: int) -> Iterator[Transcript]:
    """The messages in pieces that a small model can read. Each is loaded when the one before has been dealt with."""
    assert collection.agent and collection.user
    while start < end:
        with tenant_scope(collection.tenant_id, fixed_plans=True):
            reload(session)
            first = session.forgotten_count
            if not (messages := _one_piece(_following(session.pk, max(start, first), end))):
                return
            further_back = _openings(session.pk, first, start)
            latest = _latest_facts(collection.pk, messages[0].at - CORRECTS_WITHIN, messages[0].at)
            transcript = Transcript(
                collection.agent,
                messages,
                _preceding(session.pk, first, start)[::-1],
                session.summary,
                ZoneInfo(collection.user.time_zone),
                dict(latest[::-1]),
                collection_id=collection.pk,
                further_back=[opening for opening, _ in further_back],
                rejections=list({reason for _, reasons in further_back for reason in reasons}),
                guidance="" if first else "".join(_guidance(session.pk)),
            )
        start = messages[-1].position + 1
        yield transcript


def _one_piece(messages: list[Message]) -> list[Message]:
    size = 0
    for count, message in enumerate(messages):
        size += len(message.content) if message.role == Role.USER else min(len(message.content), ASSISTANT_CHARACTERS)
        if count and size > PIECE_CHARACTERS:
            return messages[:count]
    return messages


def _said(session: int, start: int, end: int) -> QuerySet[Message]:
    between = Message.objects.filter(session=session, position__gte=start, position__lt=end)
    return between.filter(off_record=False).exclude(role=Role.SYSTEM)


@compiled
def _following(session: int, start: int, end: int) -> QuerySet[Message]:
    return _said(session, start, end).order_by("position")[:PIECE_MESSAGES]


@compiled
def _preceding(session: int, start: int, end: int) -> QuerySet[Message]:
    return _said(session, start, end).order_by("-position")[:EARLIER_MESSAGES]


@compiled
def _openings(session: int, start: int, end: int) -> QuerySet[Message, tuple[str, list[str]]]:
    """How each of the user's messages began, and why words of it were not learned."""
    reasons = Decision.objects.filter(message=OuterRef("pk"), verdict=Verdict.IGNORE).values("reason")
    own = _said(session, start, end).filter(role=Role.USER).order_by("-position")
    return own.values_list(Left("content", OPENING), ArraySubquery(reasons))[:FURTHER_BACK]


@compiled
def _guidance(session: int) -> QuerySet[Message, str]:
    opening = Message.objects.filter(session=session, position=0, role=Role.SYSTEM, name=GUIDANCE)
    return opening.values_list("content", flat=True)


@compiled
def _latest_facts(collection: int, since: datetime, until: datetime) -> QuerySet[Memory, tuple[str, str]]:
    facts = Memory.objects.filter(collection=collection, topic__isnull=False, status=Status.ACTIVE)
    recent = facts.filter(occurred_at__gte=since, occurred_at__lte=until)
    return recent.order_by("-occurred_at", "-pk").values_list("speaker", "text")[:10]
