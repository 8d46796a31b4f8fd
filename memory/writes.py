"""Adding and correcting memories. Every surface writes through here."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.actor import Actor
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Scope
from agents.validation import check_id, check_json, check_time, clean_text
from memory import excerpts, index
from memory.models import LEARNED_KINDS, Collection, Kind, Memory, Message, Source, Status
from memory.owners import collections_of, lock_collection, open_collection
from memory.reads import access_memory
from memory.text.sentences import PIECE_SIZE, Span
from memory.vectors import Vectors, embedded_text, try_vectors_for

MOST_TAGS = 50


def add_memory(
    actor: Actor,
    *,
    user: str | None,
    agent: str | None,
    said_in: Sequence[tuple[Message, Span]] = (),
    **fields: Any,
) -> tuple[Memory, bool]:
    """Returns the memory, and whether it is new. One with a known id or known wording is not stored again."""
    actor.require(Scope.WRITE)
    collections_of(actor, user, agent)  # refuses a wrong owner before the slow work
    draft = Memory(**clean_fields(fields))
    draft.valid_from = draft.occurred_at
    vectors = try_vectors_for([index.describe(draft)])
    with actor.scope():
        collection = open_collection(actor, user, agent)
        known = _known(collection, draft)
        if known is None:
            vectors.attach(collection, [draft])
            index.add(collection, [draft])
        elif draft.external_id is None:
            _absorb(known, draft, fields)
        memory = known or draft
        cite(memory, said_in)
        return access_memory(actor, memory.uuid), known is None


def clean_fields(fields: dict[str, Any]) -> dict[str, Any]:
    cleaned = dict(fields)
    if "text" in fields:
        cleaned["text"] = clean_text(fields["text"], "text", limit=settings.MAX_MEMORY_CHARS).strip()
    if "summary" in fields:
        cleaned["summary"] = clean_text(fields["summary"], "summary", limit=PIECE_SIZE, allow_blank=True).strip()
    if fields.get("kind", Kind.SEMANTIC) not in LEARNED_KINDS:
        raise Invalid(f"Must be one of: {', '.join(LEARNED_KINDS)}.", field="kind")
    if fields.get("external_id") is not None:
        check_id(fields["external_id"], "id")
    if fields.get("category"):
        check_id(fields["category"], "category")
    if len(fields.get("tags", ())) > MOST_TAGS:
        raise Invalid(f"Over the limit of {MOST_TAGS} tags.", field="tags")
    if "tags" in fields:
        cleaned["tags"] = list(dict.fromkeys(check_id(tag, "tags") for tag in fields["tags"]))
    if "metadata" in fields:
        check_json(fields["metadata"], "metadata")
    for name in ("occurred_at", "expires_at"):
        if fields.get(name):
            cleaned[name] = check_time(fields[name], name)
    return cleaned


def _known(collection: Collection, draft: Memory) -> Memory | None:
    if draft.external_id is not None:
        return Memory.objects.filter(collection=collection, external_id=draft.external_id).first()
    return same_wording(collection, draft)


def same_wording(collection: Collection, memory: Memory) -> Memory | None:
    """Memories with the caller's own ids are left out: two ids mean two records, whatever they say."""
    others = Memory.objects.filter(collection=collection, status=Status.ACTIVE, external_id=None).exclude(pk=memory.pk)
    return others.exclude(kind=Kind.EXCERPT).filter(fingerprint=memory.fingerprint).first()


def _absorb(known: Memory, repeat: Memory, given: dict[str, Any]) -> None:
    """A repeat adds no row, but what came with it is not lost."""
    known.metadata = check_json(known.metadata | repeat.metadata, "metadata")
    known.tags = list(dict.fromkeys(known.tags + repeat.tags))[:MOST_TAGS]
    known.category = repeat.category or known.category
    known.pinned |= repeat.pinned
    known.explicit |= repeat.explicit
    if "importance" in given:
        known.importance = max(known.importance, repeat.importance)
    known.expires_at = known.expires_at and repeat.expires_at and max(known.expires_at, repeat.expires_at)
    known.save()


def cite(memory: Memory, said_in: Sequence[tuple[Message, Span]]) -> None:
    for message, span in said_in:
        if not Source.objects.filter(memory=memory, message=message).exists():
            excerpts.citation(memory, message, span).save()


def revise_memory(actor: Actor, memory_id: str | UUID, **changes: Any) -> Memory:
    actor.require(Scope.WRITE)
    changes = clean_fields(changes)
    preview = access_memory(actor, memory_id)
    if preview.kind == Kind.EXCERPT and changes.keys() & {"text", "summary", "kind", "occurred_at"}:
        raise Invalid("An excerpt is a message word for word. Delete it, or add a memory that corrects it.")
    vectors = try_vectors_for([preview]) if _apply(preview, changes) else Vectors()
    with actor.scope():
        collection = lock_collection(preview.collection_id)
        if collection is None:
            raise NotFound("No such memory.")
        memory = access_memory(actor, memory_id)
        old_text = memory.text
        if _apply(memory, changes):
            vectors.attach(collection, [memory])
        _check_still_distinct(collection, memory)
        index.update(collection, memory)
        if memory.text != old_text:
            excerpts.mark_outdated(memory, replaced_by=memory)
    return memory


def _apply(memory: Memory, changes: dict[str, Any]) -> bool:
    """Returns whether the memory needs a new vector."""
    before = embedded_text(memory)
    if changes.get("text", memory.text) != memory.text:
        memory.summary = ""
    for field, value in changes.items():
        setattr(memory, field, value)
    memory.valid_from = changes.get("occurred_at", memory.valid_from)
    memory.updated_at = timezone.now()
    if memory.kind != Kind.EXCERPT:
        index.describe(memory)
    return embedded_text(memory) != before


def _check_still_distinct(collection: Collection, memory: Memory) -> None:
    must_differ = memory.kind != Kind.EXCERPT and memory.status == Status.ACTIVE and memory.external_id is None
    if must_differ and (twin := same_wording(collection, memory)):
        raise Conflict(f"Memory {twin.uuid} already says this.", field="text")
