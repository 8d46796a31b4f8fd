"""The slow half of a run: from messages to judged candidates. Nothing here writes a memory."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models.functions import Left

from agents.scope import tenant_scope
from memory.consolidation.candidates import (
    ASSISTANT_CHARACTERS,
    GUIDANCE,
    PIECE_CHARACTERS,
    Candidate,
    Extractor,
    Transcript,
)
from memory.consolidation.categories import nearest_category
from memory.consolidation.choice import is_built_in, judge_for, others_words
from memory.consolidation.own_work import OwnWorkExtractor
from memory.consolidation.reconcile import Prepared, date_and_place
from memory.consolidation.withholding import extract_without_secrets
from memory.conversations.sessions import messages_in
from memory.models import Collection, Decision, Kind, Memory, Message, Role, Session, Sort, Source, Status, Verdict
from memory.store.vectors import embedded_text, vectors_for, with_scale
from memory.text.secrets import MASK, mask_secrets

PIECE_MESSAGES = 60
EARLIER_MESSAGES = 4
FURTHER_BACK, OPENING = 100, 300  # messages; characters of each
CORRECTS_WITHIN = timedelta(days=7)


def transcripts(collection: Collection, session: Session, start: int, end: int) -> Iterator[Transcript]:
    """The messages in pieces that a small model can read. Each is loaded when the one before has been dealt with."""
    assert collection.agent and collection.user
    while start < end:
        with tenant_scope(collection.tenant_id):
            session.refresh_from_db()
            said = messages_in(session).filter(off_record=False).exclude(role=Role.SYSTEM)
            messages = list(said.filter(position__gte=start, position__lt=end).order_by("position")[:PIECE_MESSAGES])
            earlier = list(said.filter(position__lt=start).order_by("-position")[:EARLIER_MESSAGES])
            if not messages:
                return
            own = said.filter(position__lt=start, role=Role.USER).order_by("-position")
            further_back = list(own.values_list(Left("content", OPENING), flat=True)[:FURTHER_BACK])
            ignored = Decision.objects.filter(message__in=own[:FURTHER_BACK], verdict=Verdict.IGNORE)
            rejections = list(ignored.values_list("reason", flat=True).distinct())
            guidance = messages_in(session).filter(position=0, role=Role.SYSTEM, name=GUIDANCE).first()
            facts = Memory.objects.filter(collection=collection, topic__isnull=False, status=Status.ACTIVE)
            latest = facts.filter(occurred_at__range=(messages[0].at - CORRECTS_WITHIN, messages[0].at))
            latest_facts = dict(list(latest.order_by("-occurred_at", "-pk").values_list("speaker", "text")[:10])[::-1])
        size = 0
        for count, message in enumerate(messages):
            size += (
                len(message.content) if message.role == Role.USER else min(len(message.content), ASSISTANT_CHARACTERS)
            )
            if count and size > PIECE_CHARACTERS:
                messages = messages[:count]
                break
        start = messages[-1].position + 1
        yield Transcript(
            collection.agent,
            messages,
            earlier[::-1],
            session.summary,
            ZoneInfo(collection.user.time_zone),
            latest_facts,
            collection_id=collection.pk,
            further_back=further_back,
            rejections=rejections,
            guidance=guidance.content if guidance else "",
        )


def learn(
    collection: Collection, transcript: Transcript, extractor: Extractor, *, with_own_work: bool = True
) -> tuple[list[Candidate], Prepared]:
    """Extract candidates from a piece of a session, and do all that reconciling them needs done beforehand."""
    candidates = extract_without_secrets(extractor, transcript)
    if transcript.agent.learns_own_work and with_own_work:
        own_work = [
            one for one in extract_without_secrets(OwnWorkExtractor(collection), transcript) if one.memory.by_agent
        ]
        candidates = sorted(candidates + own_work, key=lambda one: one.said_in[0][0].position if one.said_in else 0)
    for candidate in candidates:
        _screen(candidate, transcript)
    if not is_built_in(extractor):  # it only passes over such words, and their excerpts would reach prompts
        candidates += others_words(transcript, candidates)
    kept = [candidate for candidate in candidates if not candidate.rejection]
    _inherit(collection, kept)
    for candidate in kept:
        date_and_place(candidate)
    vectors = with_scale(vectors_for([candidate.memory for candidate in kept]))
    for candidate in (candidate for candidate in kept if not candidate.memory.category):
        vector, own = vectors.by_text[embedded_text(candidate.memory)], tuple(transcript.agent.categories)
        candidate.memory.category = nearest_category(vector, vectors.model, own)
    with tenant_scope(collection.tenant_id):
        collection.refresh_from_db(fields=["size", "embedder"])
    judge = judge_for(extractor, transcript)
    judge.study(collection, kept, vectors)
    return candidates, Prepared(vectors, judge)


def _inherit(collection: Collection, candidates: Sequence[Candidate]) -> None:
    """What a message was stamped with, its excerpts keep for the facts that come of it."""
    if not (said := [candidate.said_in[0][0] for candidate in candidates]):
        return
    with tenant_scope(collection.tenant_id):
        excerpts = Source.objects.filter(message__in=said, memory__kind=Kind.EXCERPT)
        rows = excerpts.values_list("message", "memory__labels", "memory__metadata", "memory__expires_at")
        stamps = {row[0]: row[1:] for row in rows}
    for candidate, message in zip(candidates, said, strict=True):
        labels, metadata, expires_at = stamps.get(message.pk, ([], {}, None))
        if labels or metadata or expires_at:
            memory = candidate.memory
            memory.labels, memory.metadata = labels, memory.metadata | metadata
            if expires_at:  # the caller's, which stands in place of a passing state's
                memory.expires_at, memory.sort = expires_at, "" if memory.sort == Sort.STATE else memory.sort


def _screen(candidate: Candidate, transcript: Transcript) -> None:
    """The rules that hold for every extractor."""
    memory = candidate.memory
    memory.text = mask_secrets(memory.text)[: settings.MAX_MEMORY_CHARS]
    own: list[Message] = [message for message, _ in candidate.said_in if message.role == Role.USER]
    if MASK in memory.text:
        candidate.rejection = "It holds a password, a key or a card number."
    elif candidate.rejection or memory.by_agent:
        return
    elif not own:
        candidate.rejection = "The user did not say it."
    elif not any(message.recallable for message in own):
        candidate.rejection = "It was stored when it was said."
    elif memory.importance < transcript.agent.min_importance:
        candidate.rejection = f"Its importance is under the agent's minimum of {transcript.agent.min_importance}."
