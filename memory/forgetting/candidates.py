"""What to offer when a description is in doubt: its matches by words and by meaning, best first."""

from collections.abc import Collection as Ids
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pgvector.django import MaxInnerProduct

from agents.access.actor import Actor
from agents.errors import ProviderError
from agents.providers.calibration import scale_of
from agents.providers.embeddings import Embeddings, can_read, embed
from memory.forgetting.descriptions import Description, Fit
from memory.forgetting.matches import Match, distinct, unlearned
from memory.forgetting.targets import Target, as_memories
from memory.models import Kind, Memory, Message, Role, Source
from memory.store.reads import ShownMemory, for_display, older_versions
from memory.text.echoes import BLANK
from memory.text.sentences import Span, sentences
from memory.text.traits import is_question
from memory.text.wording import Wording

SIMILAR, MEANT, ALIKE, MARGIN = 0.25, 0.4, 0.55, 0.12  # cosines
MOST_NEAR, MOST_BY_MEANING, MOST_EMBEDDED = 20, 5, 100


@dataclass(frozen=True)
class Offer:
    memory: ShownMemory  # for a part, or words of a message: a stand-in with its id and its words
    older: Sequence[Memory]  # the versions that would go with it
    fit: Fit
    is_aside: bool = False
    is_beyond_doubt: bool = False


def rank(actor: Actor, collections: Ids[int], description: Description, matches: list[Match]) -> list[Match]:
    """The matches and what is near in meaning, best first. Call it outside a transaction."""
    if meaning := _meaning_of(description):
        with actor.transaction():
            matches = distinct([*matches, *_near(collections, description, meaning, matches)])
        scored = sorted(matches, key=lambda match: (match.is_aside, match.fit == Fit.NONE))[:MOST_EMBEDDED]
        with suppress(ProviderError):
            vectors = list(embed([match.text for match in scored]).vectors) if scored else []
            scale = scale_of(meaning.model)
            for match, vector in zip(scored, vectors, strict=True):
                match.cosine = scale.usual(float(vector @ meaning.vectors[0]))
                match.fit = match.fit or _fit_by_meaning(description, match)
    return sorted(matches, key=lambda match: (-match.fit, -match.cosine))


def plausible(description: Description, ranked: list[Match]) -> list[Match]:
    """Those that could be meant. Failing any, those that only look alike."""
    by_words = [match for match in ranked if match.fit >= Fit.HAS_WORDS]
    told = [match for match in by_words if not match.is_aside]
    by_meaning = [match for match in ranked if match.fit == Fit.MEANS]
    best = max((match.cosine for match in (*told, *by_meaning)), default=0)
    if told and (description.is_statement or description.topic or not description.is_broad):
        by_meaning = []
    found = told + [match for match in by_meaning if match.cosine >= best - MARGIN][:MOST_BY_MEANING]
    asides = [match for match in by_words if match.is_aside]
    own = [match for match in asides if getattr(match.target.row, "role", None) == Role.USER]
    if description.is_broad:
        return found + own or asides or _alike(ranked)
    return found or own or _alike(ranked)


def _alike(ranked: list[Match]) -> list[Match]:
    return [match for match in ranked if match.fit == Fit.DIFFERS and not match.is_aside][:MOST_BY_MEANING]


def similar(ranked: list[Match]) -> list[Match]:
    return [match for match in ranked if match.cosine >= SIMILAR and not match.is_aside][:MOST_BY_MEANING]


def _meaning_of(description: Description) -> Embeddings | None:
    # "My" would bring it near to everything else that people say of themselves.
    text = description.wording.text.removeprefix("my ").removeprefix("My ")
    with suppress(ProviderError):  # the words then decide alone
        meaning = embed([text])
        return meaning if can_read(meaning.model, text) else None
    return None


def _fit_by_meaning(description: Description, match: Match) -> Fit:
    said = Wording(match.text)
    if description.differs_from(said) or description.lacks_a_value_in(said):
        return Fit.DIFFERS if match.cosine >= ALIKE else Fit.NONE
    shares_a_word = bool(said.has_loosely(description.terms)) and not description.topic
    return Fit.MEANS if match.cosine >= (MEANT - MARGIN if shares_a_word else MEANT) else Fit.NONE


def _near(collections: Ids[int], description: Description, meaning: Embeddings, known: list[Match]) -> list[Match]:
    comparable = Memory.objects.filter(collection__in=collections, collection__embedder=meaning.model)
    distances = comparable.alias(distance=MaxInnerProduct("embedding", meaning.vectors[0].tolist()))
    nearest = list(
        distances.filter(distance__lte=-SIMILAR).order_by("distance").values_list("pk", flat=True)[:MOST_NEAR]
    )
    taken = {memory.pk for match in known for memory in (match.target.row, *match.older) if isinstance(memory, Memory)}
    facts = for_display(Memory.objects.filter(pk__in=nearest).exclude(kind=Kind.EXCERPT).exclude(pk__in=taken))
    in_facts = [Match(Target(fact), fact.text, Fit.NONE) for fact in facts]
    for match in in_facts:
        match.older = list(Memory.objects.filter(pk__in=older_versions({match.target.row.pk})).order_by("-pk"))
    said = Source.objects.filter(memory__in=nearest, memory__kind=Kind.EXCERPT, message__role=Role.USER)
    in_messages = [
        Match(Target(source.message, span), words, Fit.NONE)
        for source in said.select_related("message")
        for span in sentences(source.message.content)
        if span.overlaps(Span(source.start, source.end)) and not is_question(words := span.of(source.message.content))
        if BLANK not in words and not any(_covers(match.target, source.message, span) for match in known)
    ]
    learned = [*in_facts, *(match for match in known if isinstance(match.target.row, Memory))]
    under_another = {older.pk for match in learned for older in match.older}
    in_facts = [match for match in in_facts if match.target.row.pk not in under_another]
    return in_facts + unlearned(in_messages, learned)


def _covers(target: Target, message: Message, span: Span) -> bool:
    return target.row == message and target.span is not None and target.span.overlaps(span)


def as_candidates(actor: Actor, matches: Sequence[Match], meant: Match | None = None) -> list[Offer]:
    with actor.transaction():
        memories = as_memories([match.target for match in matches], [match.text for match in matches])
    return [
        Offer(memory, match.older, match.fit, match.is_aside, match is meant)
        for memory, match in zip(memories, matches, strict=True)
    ]
