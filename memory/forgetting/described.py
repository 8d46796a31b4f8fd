"""Finds what a description such as "my passport number" refers to, by its words and by its meaning."""

import re
from collections.abc import Collection as Ids
from contextlib import suppress
from dataclasses import dataclass, field

from django.conf import settings
from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.functions import Cast
from pgvector.django import MaxInnerProduct

from agents.errors import Invalid, ProviderError
from agents.providers.embeddings import Embeddings, can_read, embed
from agents.validation import clean_text
from memory import excerpts, tombstones
from memory.models import Kind, Memory, Posting, Source, Status
from memory.reads import for_display
from memory.text.sentences import Span, sentences
from memory.text.terms import fingerprint, terms
from memory.text.traits import Trait, is_question

LEAD = re.compile(
    r"\s*(?:(?:everything|anything|all|what|whatever|the (?:fact|part|bit|memory|memories))\b"
    r"(?: (?:that )?(?:i|you)(?:'ve| have)? (?:just |ever )?(?:said|told you|know|remember|mentioned))?(?: |\W*$))?"
    r"(?:about |regarding |that )?",
    re.I,
)
SIMILAR, SAME, MARGIN = 0.25, 0.7, 0.1  # cosines
MOST_SIMILAR = 5


@dataclass(frozen=True)
class Description:
    text: str
    terms: frozenset[str]
    meaning: Embeddings | None


@dataclass
class Match:
    """One thing that was said: a fact, or words from which none was learned."""

    memory: Memory  # an excerpt's `text` is cut down to the sentences that match
    spans: list[tuple[int, Span]] = field(default_factory=list)  # those sentences, by message
    cosine: float = 0
    has_every_term: bool = False
    is_aside: bool = False  # a question or a reply, which goes with what it is about
    twins: list[Memory] = field(default_factory=list)  # other memories in the same words
    means_the_same: bool = False
    older: list[Memory] = field(default_factory=list)  # the versions that would go with it, in a preview

    @property
    def is_clear(self) -> bool:
        return self.has_every_term or self.means_the_same


def read_description(text: str) -> Description:
    """Call it outside a transaction."""
    text = clean_text(text, "query", limit=settings.MAX_QUERY_CHARS)
    subject = LEAD.sub("", text, count=1).strip(" .!?\n")
    if not (found := frozenset(terms(subject))):
        raise Invalid("Describe what to forget. To delete everything about a user, erase them.", field="query")
    meaning = None
    with suppress(ProviderError):  # the words then decide alone
        meaning = embed([subject])
    return Description(subject, found, meaning if meaning and can_read(meaning.model, subject) else None)


def find_matches(collections: Ids[int], description: Description) -> list[Match]:
    """A match is clear if it has every term, or else if it alone means the same. The clear ones come first."""
    memories = Memory.objects.filter(collection__in=collections)
    postings = Posting.objects.filter(collection__in=collections, term__in=description.terms)
    sharing = postings.values("memory").annotate(shared=Count("pk"))
    whole = list(sharing.filter(shared=len(description.terms)).values_list("memory", flat=True))
    partly = sharing.filter(shared__gte=(len(description.terms) + 1) // 2).order_by("-shared", "-memory")
    cosines = _nearest(memories, description)
    labelled = _with_label(memories, description)
    ids = {*whole, *labelled, *cosines, *partly.values_list("memory", flat=True)[: 4 * MOST_SIMILAR]}
    found = for_display(memories.filter(pk__in=ids)).order_by("pk")
    facts = [
        Match(fact, cosine=cosines.get(fact.pk, 0), has_every_term=fact.pk in whole or fact.pk in labelled)
        for fact in found.filter(~Q(kind=Kind.EXCERPT) | Q(pk__in=labelled))
    ]
    matches = _without_twins(
        [*facts, *_unlearned(found.filter(kind=Kind.EXCERPT).exclude(pk__in=labelled), facts, description, cosines)]
    )
    doubtful = sorted((m for m in matches if not m.is_clear and not m.is_aside), key=lambda match: -match.cosine)
    clear = [match for match in matches if match.is_clear]
    first, second, *_ = [*(match.cosine for match in doubtful), 0, 0]
    if all(match.is_aside for match in clear) and first >= max(SAME, second + MARGIN):
        # A request that is sent again has had what it meant, and must not go on to the next best.
        done_at = tombstones.of_description(collections, description.text)
        doubtful[0].means_the_same = done_at is None or doubtful[0].memory.created_at > done_at
    return clear + doubtful[:MOST_SIMILAR]


def _nearest(memories: QuerySet[Memory], description: Description) -> dict[int, float]:
    if description.meaning is None:
        return {}
    comparable = memories.filter(collection__embedder=description.meaning.model, embedding__isnull=False)
    distances = comparable.annotate(distance=MaxInnerProduct("embedding", description.meaning.vectors[0].tolist()))
    nearest = distances.order_by("distance").values_list("pk", "distance")[: 4 * MOST_SIMILAR]
    return {key: -distance for key, distance in nearest if -distance >= SIMILAR}


def _with_label(memories: QuerySet[Memory], description: Description) -> list[int]:
    """The keyword index has only a memory's text. Keys and categories are not what anyone said."""
    word = max(re.findall(r"\w+", description.text), key=len, default=description.text)
    written = memories.alias(all_tags=Cast("tags", TextField()), all_metadata=Cast("metadata", TextField()))
    written = written.exclude(kind=Kind.EXCERPT, metadata={}, tags=[])
    names = ("all_tags", "all_metadata", "summary")
    possible = written.filter(Q(*((f"{name}__icontains", word) for name in names), _connector=Q.OR))
    return [
        memory.pk
        for memory in possible
        if any(
            description.terms <= set(terms(str(label)))
            for label in (memory.summary, *memory.metadata.values(), *(set(memory.tags) - set(memory.shared_tags)))
        )
    ]


def _unlearned(
    found: QuerySet[Memory], facts: list[Match], description: Description, cosines: dict[int, float]
) -> list[Match]:
    """Sentences that none of the matching facts came from."""
    learned = Source.objects.filter(memory__in=[match.memory.pk for match in facts])
    taken = [(source.message_id, Span(source.start, source.end), source.memory_id) for source in learned]
    clear_facts = {match.memory.pk for match in facts if match.is_clear}
    sources = {source.memory_id: source for source in Source.objects.filter(memory__in=found.values("pk"))}
    matches = []
    for excerpt in found:
        source, text = sources[excerpt.pk], excerpt.text
        shares = {span: len(description.terms & set(terms(span.of(text)))) for span in sentences(text)}
        most = max(shares.values(), default=0)
        is_clear = most == len(description.terms)
        own = {
            Span(source.start + span.start, source.start + span.end): span.of(text)
            for span in shares
            if shares[span] == most and span.of(text) != excerpts.BLANK
        }
        for message_id, cited, fact_id in taken:
            if message_id == source.message_id and (fact_id in clear_facts or not is_clear):
                own = {span: words for span, words in own.items() if not span.overlaps(cited)}
        if own:
            excerpt.text, excerpt.summary = " ".join(own.values()), ""
            is_aside = bool(excerpt.traits & Trait.BY_ASSISTANT) or all(map(is_question, own.values()))
            spans = [(source.message_id, span) for span in own]
            matches.append(Match(excerpt, spans, cosines.get(excerpt.pk, 0), is_clear, is_aside))
    return matches


def _without_twins(matches: list[Match]) -> list[Match]:
    kept: dict[tuple[int, bool], Match] = {}
    for match in sorted(matches, key=lambda match: match.memory.status != Status.ACTIVE):
        first = kept.setdefault((fingerprint(match.memory.text), match.is_aside), match)
        if first is not match:
            first.spans += match.spans
            first.twins.append(match.memory)
    return list(kept.values())
