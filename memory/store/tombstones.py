"""Remembers that something was forgotten, without remembering what.

A tombstone stops a replayed write and an import. It does not stop a person from saying the same again.
"""

from collections import defaultdict
from collections.abc import Collection as Ids
from collections.abc import Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.base.digests import digests
from agents.base.validation import storable
from agents.providers.completions import ToolCall
from memory.models import UNFINISHED, Collection, Decision, ImportJob, Kind, Memory, Tombstone, ToolRun
from memory.text.echoes import BLANK, Echoes, is_identifier
from memory.text.grammar.clauses import clauses
from memory.text.labels import labelled
from memory.text.parts import Part, parts
from memory.text.sentences import Span, sentences
from memory.text.terms import fingerprint
from memory.text.wording import Key, Wording

FORGOTTEN = "forgotten"
# In place of an id, which cannot hold a NUL.
IDENTIFIER, STATEMENT, DESCRIPTION, LEADS_ON = "\0identifier", "\0statement", "\0described", "\0leads on"
INCOGNITO = "incognito session"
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
    """A lone everyday word, such as "Yes", leaves none: it would blank every other in later imports."""
    said = [Wording(span.of(text)) for text in words for span in sentences(text)]
    telling = [one.text for one in said if len(one.terms) >= (least_terms if one.values else 2)]
    _save(collection.tenant_id, collection.pk, {_digests(sentence)[0]: None for sentence in telling})


def for_echoes(collection: Collection, echoes: Echoes) -> None:
    """Its identifiers and its statements, which an import may have in other company."""
    marks = [_digests(term, IDENTIFIER) for term in echoes.identifiers]
    marks += [_digests(says(key), STATEMENT) for (_, key), said in echoes.statements.items() if said.values]
    _save(collection.tenant_id, collection.pk, {mark[0]: None for mark in marks})


def says(key: Key) -> str:
    """Stands among a sentence's terms for its whole statement, or for the label whose value it gives."""
    return "says " + " ".join(key)


def for_running_imports(collections: Ids[int], marks: Sequence[str]) -> bool:
    """Tells the imports that are running to leave out each sentence with all of these marks. False if none is.

    A hash cannot be searched for a subset, so each leading run of the sorted marks gets a tombstone of its own.
    """
    job = ImportJob.objects.filter(collection__in=collections, status__in=UNFINISHED).first()
    if job:
        ordered = sorted(marks)
        found = [_digests(" ".join(ordered[:count]), LEADS_ON) for count in range(len(ordered))]
        found.append(_digests(" ".join(ordered), DESCRIPTION))
        _save(job.tenant_id, job.collection_id, {mark[0]: None for mark in found})
    return job is not None


def for_incognito_session(collection: Collection, external_id: str) -> None:
    """Its caller does not know that it was deleted, and may go on without asking for incognito again."""
    _save(collection.tenant_id, collection.pk, {digests(INCOGNITO, external_id)[0]: None})


def take_incognito_mark(collection: Collection, external_id: str) -> bool:
    """Whether a deleted incognito session had this id. The mark serves once."""
    return bool(Tombstone.objects.filter(collection=collection, digest__in=digests(INCOGNITO, external_id)).delete()[0])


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


def take_back_record(collection: Collection, draft: Memory) -> None:
    Tombstone.objects.filter(collection=collection, digest__in=_digests(draft.text, draft.external_id or "")).delete()


def of_report(collection: Collection, procedure: Memory, report: str) -> Tombstone | None:
    return Tombstone.objects.filter(
        collection=collection, digest__in=_digests(procedure.external_id or "", report)
    ).first()


class Screen:
    """Checks what is being imported against what the user has had forgotten, with any agent.

    An import that `began` before a description was forgotten also leaves out what fits that description.
    """

    def __init__(
        self, collections: QuerySet[Collection], forgot_at: datetime | None, began: datetime | None = None
    ) -> None:
        self.forgot_at, self._began = forgot_at, began
        self._since = dict(
            Tombstone.objects.filter(collection__in=collections)
            .order_by("forgotten_at")
            .values_list("digest", "forgotten_at")
        )
        self._has_descriptions = self._is_recent("", LEADS_ON)

    def stops(self, text: str, said_at: datetime | None) -> bool:
        """Whether any of it was forgotten."""
        return self.blanked(text, said_at) != text

    def blanked(self, text: str, said_at: datetime | None) -> str:
        if not self._since:
            return text
        whole_sentences = set(sentences(text))
        learnable = [Span(0, len(text)), *(clause.span for clause in clauses(text))]
        found = {*parts(text), *(Part(span, span.of(text)) for span in learnable)}
        kept, reached = [], 0
        for span, words in sorted(found, key=lambda part: (part.span.start, -part.span.end)):
            if span.start >= reached and self._was_forgotten(storable(words), said_at, span in whole_sentences):
                kept += [text[reached : span.start], BLANK]
                reached = span.end
        return "".join([*kept, text[reached:]])

    def _was_forgotten(self, text: str, said_at: datetime | None, is_sentence: bool) -> bool:
        """What was said after the forgetting was said again on purpose."""
        said, is_one_statement = Wording(text), len(list(sentences(text))) == 1
        marks = _digests(text) + _digests(says(said.key), STATEMENT) * is_one_statement
        if is_sentence:
            marks += [mark for term in said.terms if is_identifier(term) for mark in _digests(term, IDENTIFIER)]
        found = [self._since[digest] for digest in marks if digest in self._since]
        if found and (said_at is None or said_at <= max(found)):
            return True
        if not (self._has_descriptions and is_one_statement):
            return False
        label = [says(pair.label)] if (pair := labelled(text)) else []
        return self._is_described([], sorted([*(said.terms if is_sentence else ()), says(said.key), *label]))

    def _is_described(self, taken: list[str], marks: list[str]) -> bool:
        for place, mark in enumerate(marks, 1):
            run = " ".join([*taken, mark])
            if self._is_recent(run, DESCRIPTION) or (
                self._is_recent(run, LEADS_ON) and self._is_described([*taken, mark], marks[place:])
            ):
                return True
        return False

    def _is_recent(self, text: str, kind: str) -> bool:
        found = (self._since.get(digest) for digest in _digests(text, kind))
        return any(self._began and at and at >= self._began for at in found)

    def blanked_call(self, call: ToolCall, said_at: datetime | None) -> ToolCall:
        """Its arguments were marked as one text when they were blanked."""
        arguments = call["function"]["arguments"]
        is_clean = self.blanked(arguments, said_at) == arguments
        return call if is_clean else call | {"function": call["function"] | {"arguments": "{}"}}
