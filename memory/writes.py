"""Adding and correcting memories. Every surface writes through here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from agents.actor import Actor
from agents.directory import access_agent
from agents.errors import Conflict, Invalid, LearningPaused, NotFound
from agents.models import DEFAULT_AGENT, Consolidation, Scope
from agents.validation import check_id, check_json, check_time, clean_text
from memory import excerpts, tombstones
from memory.consolidation import changes
from memory.consolidation.candidates import Candidate
from memory.consolidation.learning import uses_model
from memory.consolidation.queue import log_run, queue_review
from memory.consolidation.reconcile import Prepared, date_and_place, decide, prepare, same_wording
from memory.consolidation.rules.entities import read_graph
from memory.graph import store as graph
from memory.graph.facts import Facts
from memory.graph.store import MOST_TAGS
from memory.known_ids import IdTaken, has_words
from memory.models import (
    LEARNED_KINDS,
    Collection,
    ConsolidationRun,
    Decision,
    Kind,
    Link,
    Memory,
    Message,
    Status,
    Tombstone,
    Trigger,
    Verdict,
)
from memory.owners import collections_of, locked_collection, locked_collections, open_collection
from memory.reads import access_memory, memories_by_id
from memory.text.secrets import mask_within
from memory.text.sentences import PIECE_SIZE, Span
from memory.vectors import Vectors, embedded_text, try_vectors_for

RESTORED_IMPORTANCE = 0.4


def add_memory(
    actor: Actor,
    *,
    user: str | None,
    agent: str | None,
    said_in: Sequence[tuple[Message, Span]] = (),
    connections: Sequence[dict[str, str]] = (),
    reconcile: bool = True,
    replaces: str | UUID | None = None,
    trigger: Trigger = Trigger.WRITE,
    facts: Facts | None = None,
    origin: UUID | None = None,
    guard: Callable[[Collection], None] | None = None,
    **fields: Any,
) -> tuple[Memory, bool]:
    """Returns the memory, and whether it is new. What is known already, by id or by meaning, is not stored again.

    `guard` runs under the lock, and raises if the write should no longer happen.
    """
    actor.require(Scope.WRITE)
    for link in connections:
        check_id(link["to"], "connections")
    with actor.scope():
        existing = collections_of(actor, user, agent).filter(agent__isnull=agent is None).first()
        agent_settings = access_agent(actor, agent or DEFAULT_AGENT)
    draft = Memory(**clean_fields(fields, mask=agent_settings.mask_secrets))
    candidate = Candidate(draft, list(said_in), facts or read_graph(draft.text))
    date_and_place(candidate)
    vectors = try_vectors_for([draft])
    prepared = prepare(existing, [candidate], vectors) if reconcile else Prepared(vectors)
    with open_collection(actor, user, agent, fixed_plans=True) as collection:
        check_learning(collection)
        if guard:
            guard(collection)
        if replayed := _replayed(actor, collection, draft, fields["text"]):
            return replayed, False
        targets = [(link["relation"], _connected(actor, collection, link["to"])) for link in connections]
        decision = decide(
            collection, log_run(collection, trigger, actor.label), candidate, prepared, by_rules=reconcile
        )
        assert decision.memory
        if replaces:
            _replace(access_memory(actor, replaces), decision)
        if targets:
            links = Link.objects.filter(origin=decision.memory)
            earlier = set(links.values_list("pk", flat=True))
            graph.link(decision.memory, targets)
            decision.before["links"] = sorted(set(links.values_list("pk", flat=True)) - earlier)
        decision.origin = origin
        decision.save()
        learns = agent is not None and trigger != Trigger.IMPORT and agent_settings.consolidation != Consolidation.OFF
        if (
            reconcile
            and learns
            and decision.verdict == Verdict.ADD
            and decision.compared
            and uses_model(agent_settings)
        ):
            queue_review(collection, draft, actor.label)
        return access_memory(actor, decision.memory.uuid), decision.memory is draft


def remember_words(actor: Actor, *, user: str, agent: str, said_in: Message, text: str) -> Memory:
    """What the user asked to have remembered, which stands for the whole message."""
    if said_in.session.incognito:
        raise Conflict("This chat is incognito, so nothing in it can be remembered.")
    cited = [(said_in, Span(0, len(said_in.content)))]
    return add_memory(
        actor, user=user, agent=agent, text=text, explicit=True, importance=changes.CRITICAL, said_in=cited
    )[0]


def _replayed(actor: Actor, collection: Collection, draft: Memory, unmasked: str) -> Memory | None:
    """The answer to a write that was made before. Raises if its id is known with other words."""
    known = Memory.objects.filter(collection=collection, external_id=draft.external_id or "").first()
    wordings = {draft.text, clean_fields({"text": unmasked})["text"]}
    if known and any(has_words(known, text) for text in wordings):
        return access_memory(actor, known.uuid)
    if tombstone := tombstones.of_record(collection, draft):
        return _in_place_of_forgotten(draft, tombstone, collection)
    if known and _lost_its_first_wording(collection, known):
        return access_memory(actor, known.uuid)
    if known:
        raise IdTaken("A memory with other words has this id. Correct that one, or use a new id.")
    return None


def _lost_its_first_wording(collection: Collection, known: Memory) -> bool:
    """Forgetting has taken it from the log, so these may be the forgotten words. They stay out."""
    added = Decision.objects.filter(memory=known, verdict__in=[Verdict.ADD, Verdict.SUPERSEDE])
    return collection.forgot_at is not None and not added.exists()


def _in_place_of_forgotten(draft: Memory, tombstone: Tombstone, collection: Collection) -> Memory:
    """A replay succeeds and stores nothing."""
    user, agent = collection.user and collection.user.external_id, collection.agent and collection.agent.name
    memory: Any = Memory(external_id=draft.external_id, kind=draft.kind, status=tombstones.FORGOTTEN)
    memory.uuid, memory.user, memory.agent, memory.cited = tombstone.memory, user, agent, []
    return memory


def check_learning(collection: Collection) -> None:
    if collection.user and collection.user.learning_paused:
        raise LearningPaused


def _replace(old: Memory, decision: Decision) -> None:
    new = decision.memory
    assert new
    if old.collection_id != new.collection_id or old.status != Status.ACTIVE:
        raise Conflict("Only a current memory of the same user and agent can be replaced.")
    if old.pk == new.pk:
        return
    decision.reason, decision.compared = "It was given as the replacement.", [old.pk]
    if old.kind == Kind.EXCERPT:
        excerpts.mark_outdated(old, replaced_by=new, until=timezone.now())
        decision.before["outdated"] = [old.pk]
    elif decision.verdict == Verdict.ADD:
        decision.verdict, decision.before = Verdict.SUPERSEDE, changes.supersede([old], new)
    else:
        changes.close(old, new)
        decision.before["merged"] = [old.pk]


def _connected(actor: Actor, collection: Collection, memory_id: str) -> Memory:
    """By Recallery's id or the caller's own, among the same user's memories and the agent's knowledge."""
    in_reach = Memory.objects.filter(actor.reach()).filter(
        Q(collection__user=collection.user) | Q(collection__user=None)
    )
    named = in_reach.filter(collection=collection, external_id=memory_id)
    if found := (in_reach & memories_by_id(actor, [memory_id])).first() or named.first():
        return found
    raise NotFound("No such memory to connect to.", field="connections")


def clean_fields(fields: dict[str, Any], *, mask: bool = False) -> dict[str, Any]:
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
    if fields.get("speaker"):
        clean_text(fields["speaker"], "speaker", limit=settings.MAX_ID_CHARS, allow_blank=True)
    if len(fields.get("tags", ())) > MOST_TAGS:
        raise Invalid(f"Over the limit of {MOST_TAGS} tags.", field="tags")
    if "tags" in fields:
        cleaned["tags"] = list(dict.fromkeys(check_id(tag, "tags") for tag in fields["tags"]))
    if "metadata" in fields:
        if not isinstance(fields["metadata"], dict):
            raise Invalid("Must be a JSON object.", field="metadata")
        check_json(fields["metadata"], "metadata")
    for name in ("occurred_at", "expires_at"):
        if fields.get(name):
            cleaned[name] = check_time(fields[name], name)
    for name in cleaned.keys() & {"text", "summary", "category", "tags", "metadata"} if mask else ():
        cleaned[name] = mask_within(cleaned[name])
    return cleaned


@dataclass(frozen=True)
class Revision:
    """An edit that is checked and embedded, and waits for the lock."""

    memory: Memory
    fields: dict[str, Any]
    vectors: Vectors
    facts: Facts


def revise_memory(
    actor: Actor, memory_id: str | UUID, *, expected: Mapping[str, Any] | None = None, **fields: Any
) -> Memory:
    """`expected` has the values that the editor saw. If one has changed since, nothing is saved."""
    revision = _prepare_revision(actor, memory_id, fields)
    with _locked(actor, memory_id) as (collection, memory):
        if any(getattr(memory, name) != value for name, value in (expected or {}).items()):
            raise Conflict("This memory was changed a moment ago, so nothing was saved. Look at it again.")
        return _apply_revision(actor, collection, memory, revision)


def revise_memories(actor: Actor, edits: Mapping[UUID, dict[str, Any]]) -> None:
    """All of them or none."""
    revisions = [_prepare_revision(actor, memory_id, fields) for memory_id, fields in edits.items()]
    with locked_collections(actor.tenant_id, [revision.memory.collection_id for revision in revisions]):
        for revision in revisions:
            with _locked(actor, revision.memory.uuid) as (collection, memory):
                _apply_revision(actor, collection, memory, revision)


def _prepare_revision(actor: Actor, memory_id: str | UUID, fields: dict[str, Any]) -> Revision:
    actor.require(Scope.WRITE)
    preview: Any = access_memory(actor, memory_id)
    fields = clean_fields(fields, mask=access_agent(actor, preview.agent or actor.default_agent).mask_secrets)
    if preview.kind == Kind.EXCERPT and fields.keys() & {"text", "summary", "kind", "occurred_at"}:
        raise Invalid("An excerpt is a message word for word. Delete it, or add a memory that corrects it.")
    if "occurred_at" in fields:
        fields["valid_from"] = min(fields["occurred_at"], timezone.now())
    if "tags" in fields:
        fields["shared_tags"] = []
    if fields.get("text", preview.text) != preview.text:
        fields["stated_at"] = timezone.now()
    embedded = embedded_text(preview)
    changes.set_fields(preview, fields)
    vectors = try_vectors_for([preview]) if embedded_text(preview) != embedded else Vectors()
    return Revision(preview, fields, vectors, read_graph(preview.text, preview.speaker))


def _apply_revision(actor: Actor, collection: Collection, memory: Memory, revision: Revision) -> Memory:
    revised = copy(memory)
    changes.set_fields(revised, revision.fields)
    if memory.kind != Kind.EXCERPT and memory.status == Status.ACTIVE and (twin := same_wording(collection, revised)):
        raise Conflict(f"Memory {twin.uuid} already says this.", field="text")
    before = changes.rewrite(collection, memory, revision.fields, revision.vectors, revision.facts)
    if "text" in before["fields"]:
        excerpts.mark_outdated(memory, replaced_by=memory, until=timezone.now())
    if before["fields"]:
        reason = f"Edited directly: {', '.join(sorted(before['fields']))}."
        _log_change(log_run(collection, Trigger.EDIT, actor.label), memory, reason, before)
    return memory


def archive_memory(actor: Actor, memory_id: str | UUID) -> Decision:
    """A model's delete: out of every recall and prompt, but restored by an undo or by `restore_memory`."""
    actor.require(Scope.WRITE)
    with _locked(actor, memory_id) as (collection, memory):
        if memory.status != Status.ACTIVE:
            raise Conflict(f"This memory is {memory.status} already.")
        fields = {"status": Status.ARCHIVED, "archived_at": timezone.now()}
        before = changes.rewrite(collection, memory, fields, Vectors(), Facts())
        excerpts.mark_outdated(memory, replaced_by=None, until=timezone.now())
        return _log_change(log_run(collection, Trigger.TOOL, actor.label), memory, "Deleted by a model.", before)


def restore_memory(actor: Actor, memory_id: str | UUID) -> Memory:
    actor.require(Scope.WRITE)
    with _locked(actor, memory_id) as (collection, memory):
        if memory.status != Status.ARCHIVED:
            raise Conflict(f"Only an archived memory can be restored. This one is {memory.status}.")
        if memory.kind != Kind.EXCERPT and (twin := same_wording(collection, memory)):
            raise Conflict(f"Memory {twin.uuid} already says this.")
        fields: dict[str, Any] = {
            "status": Status.ACTIVE,
            "archived_at": None,
            "valid_until": None,
            "replaced_by_id": None,
        }
        # Or it would be archived again the same night.
        fields["importance"] = max(memory.full_importance or memory.importance, RESTORED_IMPORTANCE)
        before = changes.rewrite(collection, memory, fields, Vectors(), Facts())
        excerpts.mark_current(memory)
        _log_change(log_run(collection, Trigger.EDIT, actor.label), memory, "Restored.", before)
        return access_memory(actor, memory_id)


def note_feedback(actor: Actor, memory_id: str | UUID, verdict: str, comment: str) -> Decision:
    """Kept in the memory's history. It changes nothing."""
    actor.require(Scope.WRITE)
    comment = mask_within(clean_text(comment, "feedback_reason", limit=settings.MAX_MEMORY_CHARS, allow_blank=True))
    with _locked(actor, memory_id) as (collection, memory):
        run = log_run(collection, Trigger.FEEDBACK, actor.label)
        return _log_change(run, memory, f"Feedback: {verdict}. {comment}".strip(), {}, Verdict.IGNORE)


@contextmanager
def _locked(actor: Actor, memory_id: str | UUID) -> Iterator[tuple[Collection, Memory]]:
    with locked_collection(actor.tenant_id, access_memory(actor, memory_id).collection_id) as collection:
        if collection is None:
            raise NotFound("No such memory.")
        yield collection, access_memory(actor, memory_id)


def _log_change(
    run: ConsolidationRun, memory: Memory, reason: str, before: changes.Before, verdict: Verdict = Verdict.UPDATE
) -> Decision:
    return Decision.objects.create(
        tenant_id=run.tenant_id,
        run=run,
        verdict=verdict,
        text=memory.text,
        importance=memory.importance,
        reason=reason,
        memory=memory,
        before=before,
    )
