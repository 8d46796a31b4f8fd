"""The slow half of a run: from messages to judged candidates. Nothing here writes a memory."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from agents.base.compiled import compiled
from agents.base.rows import reload
from agents.scope import tenant_scope
from memory.consolidation.candidates import (
    Candidate,
    Extractor,
    Transcript,
)
from memory.consolidation.categories import nearest_category
from memory.consolidation.choice import is_built_in, judge_for, others_words
from memory.consolidation.own_work import OwnWorkExtractor
from memory.consolidation.reconcile import Prepared, date_and_place
from memory.consolidation.withholding import extract_without_secrets
from memory.models import Collection, Kind, Message, Role, Sort, Source
from memory.store.vectors import embedded_text, vectors_for, with_scale
from memory.text.secrets import MASK, mask_secrets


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
    if kept:
        with tenant_scope(collection.tenant_id, fixed_plans=True):
            _inherit(kept)
            reload(collection)
    for candidate in kept:
        date_and_place(candidate)
    vectors = with_scale(vectors_for([candidate.memory for candidate in kept]))
    for candidate in (candidate for candidate in kept if not candidate.memory.category):
        vector, own = vectors.by_text[embedded_text(candidate.memory)], tuple(transcript.agent.categories)
        candidate.memory.category = nearest_category(vector, vectors.model, own)
    judge = judge_for(extractor, transcript)
    judge.study(collection, kept, vectors)
    return candidates, Prepared(vectors, judge)


def _inherit(candidates: Sequence[Candidate]) -> None:
    """What a message was stamped with, its excerpts keep for the facts that come of it."""
    said = [candidate.said_in[0][0] for candidate in candidates]
    stamps = {row[0]: row[1:] for row in _stamps([message.pk for message in said])}
    for candidate, message in zip(candidates, said, strict=True):
        labels, metadata, expires_at = stamps.get(message.pk, ([], {}, None))
        if labels or metadata or expires_at:
            memory = candidate.memory
            memory.labels, memory.metadata = labels, memory.metadata | metadata
            if expires_at:  # the caller's, which stands in place of a passing state's
                memory.expires_at, memory.sort = expires_at, "" if memory.sort == Sort.STATE else memory.sort


@compiled
def _stamps(messages: list[int]) -> QuerySet[Source, tuple[Any, ...]]:
    excerpts = Source.objects.filter(message__in=messages, memory__kind=Kind.EXCERPT)
    return excerpts.values_list("message", "memory__labels", "memory__metadata", "memory__expires_at")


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
