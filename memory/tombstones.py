"""Remembers that something was forgotten, without remembering what.

A tombstone stops a replayed write and an import. It does not stop a person from saying the same again.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.digests import digests
from agents.providers.language import ToolCall
from agents.validation import storable
from memory.consolidation.rules.clauses import clauses
from memory.models import Collection, Decision, Kind, Memory, Tombstone, ToolRun
from memory.text.echoes import BLANK, is_identifier
from memory.text.sentences import Span, sentences
from memory.text.terms import fingerprint, terms

FORGOTTEN = "forgotten"
IDENTIFIER, DESCRIPTION = "\0identifier", "\0description"  # in place of an id, which cannot hold a NUL
WAS_FORGOTTEN = "It was forgotten on request, and an import does not bring it back."


def _digests(text: str, external_id: str | None = None) -> list[str]:
    return digests("tombstone", f"{fingerprint(text)} {external_id or ''}")


def for_memories(memories: Sequence[Memory]) -> None:
    """Call it while they still have their revisions. An excerpt's words are marked as they are blanked."""
    facts = {memory.pk: memory for memory in memories if memory.kind != Kind.EXCERPT}
    wordings = [(key, memory.text) for key, memory in facts.items()]
    for key, *texts in Decision.objects.filter(memory__in=facts).values_list("memory", "text", "before__fields__text"):
        wordings += [(key, str(text)) for text in texts if text is not None]
    marks: dict[tuple[int, int], dict[str, UUID | None]] = defaultdict(dict)
    for key, text in wordings:
        memory = facts[key]
        for external_id in {None, memory.external_id}:
            marks[memory.tenant_id, memory.collection_id][_digests(text, external_id)[0]] = external_id and memory.uuid  # type: ignore[assignment]
    for key, report in ToolRun.objects.filter(procedure__memory__in=facts).values_list("procedure__memory", "digest"):
        marks[facts[key].tenant_id, facts[key].collection_id][_digests(facts[key].external_id or "", report)[0]] = (
            facts[key].uuid
        )
    for (tenant_id, collection_id), found in marks.items():
        _save(tenant_id, collection_id, found)


def for_words(collection: Collection, words: Iterable[str], least_terms: int = 1) -> None:
    said = [span.of(text) for text in words for span in sentences(text)]
    _save(
        collection.tenant_id,
        collection.pk,
        {_digests(sentence)[0]: None for sentence in said if len(terms(sentence)) >= least_terms},
    )


def for_identifiers(collection: Collection, identifiers: Iterable[str]) -> None:
    _save(collection.tenant_id, collection.pk, {_digests(term, IDENTIFIER)[0]: None for term in identifiers})


def for_description(collection: Collection, text: str) -> None:
    _save(collection.tenant_id, collection.pk, {_digests(text, DESCRIPTION)[0]: None})


def of_description(collections: Iterable[int], text: str) -> datetime | None:
    """When something was last forgotten by it."""
    found = Tombstone.objects.filter(collection__in=collections, digest__in=_digests(text, DESCRIPTION))
    return max(found.values_list("forgotten_at", flat=True), default=None)


def _save(tenant_id: int, collection_id: int, marks: dict[str, UUID | None]) -> None:
    owner = {"tenant_id": tenant_id, "collection_id": collection_id, "forgotten_at": timezone.now()}
    Tombstone.objects.bulk_create(
        [Tombstone(**owner, digest=digest, memory=memory) for digest, memory in marks.items()],
        batch_size=1_000,
        update_conflicts=True,
        unique_fields=["collection", "digest"],
        update_fields=["memory", "forgotten_at"],
    )


def of_record(collection: Collection, draft: Memory) -> Tombstone | None:
    """The same id with other words is a new memory."""
    if draft.external_id is None or collection.forgot_at is None:
        return None
    return Tombstone.objects.filter(collection=collection, digest__in=_digests(draft.text, draft.external_id)).first()


def of_report(collection: Collection, procedure: Memory, report: str) -> Tombstone | None:
    return Tombstone.objects.filter(
        collection=collection, digest__in=_digests(procedure.external_id or "", report)
    ).first()


class Screen:
    """Checks what is being imported against what the user has had forgotten, with any agent."""

    def __init__(self, collections: QuerySet[Collection], forgot_at: datetime | None) -> None:
        self.forgot_at = forgot_at
        self._since = dict(
            Tombstone.objects.filter(collection__in=collections)
            .order_by("forgotten_at")
            .values_list("digest", "forgotten_at")
        )

    def stops(self, text: str, said_at: datetime | None, *, by_identifier: bool = True) -> bool:
        """What was said after the forgetting was said again on purpose."""
        if not self._since:
            return False
        text = storable(text)  # as it was when it was forgotten
        marks = (
            _digests(text)
            + [mark for term in terms(text) if is_identifier(term) for mark in _digests(term, IDENTIFIER)]
            * by_identifier
        )
        found = [self._since[digest] for digest in marks if digest in self._since]
        return bool(found) and (said_at is None or said_at <= max(found))

    def blanked(self, text: str, said_at: datetime | None) -> str:
        if not self._since:
            return text
        whole_sentences = set(sentences(text))
        parts = [Span(0, len(text)), *whole_sentences, *(clause.span for clause in clauses(text))]
        kept, reached = [], 0
        for span in sorted(parts, key=lambda span: (span.start, -span.end)):
            if span.start >= reached and self.stops(span.of(text), said_at, by_identifier=span in whole_sentences):
                kept += [text[reached : span.start], BLANK]
                reached = span.end
        return "".join([*kept, text[reached:]])

    def blanked_call(self, call: ToolCall, said_at: datetime | None) -> ToolCall:
        """Its arguments were marked as one text when they were blanked."""
        arguments = call["function"]["arguments"]
        is_clean = self.blanked(arguments, said_at) == arguments
        return call if is_clean else call | {"function": call["function"] | {"arguments": "{}"}}
