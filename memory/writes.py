"""Adding and correcting memories. Every surface writes through here."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from agents.actor import Actor
from agents.directory import access_agent
from agents.errors import Conflict, Invalid, NotFound
from agents.models import DEFAULT_AGENT, Consolidation, Scope
from agents.validation import check_id, check_json, check_time, clean_text
from memory import excerpts
from memory.consolidation import changes
from memory.consolidation.candidates import Candidate
from memory.consolidation.learning import uses_model
from memory.consolidation.queue import log_run, queue_review
from memory.consolidation.reconcile import Prepared, date_and_place, decide, prepare, same_wording
from memory.consolidation.rules.entities import read_graph
from memory.graph import store as graph
from memory.graph.store import MOST_TAGS
from memory.models import LEARNED_KINDS, Collection, Decision, Kind, Link, Memory, Message, Status, Trigger, Verdict
from memory.owners import collections_of, lock_collection, open_collection
from memory.reads import access_memory, memories_by_id
from memory.text.secrets import mask_within
from memory.text.sentences import PIECE_SIZE, Span
from memory.vectors import Vectors, embedded_text, try_vectors_for


def add_memory(
    actor: Actor,
    *,
    user: str | None,
    agent: str | None,
    said_in: Sequence[tuple[Message, Span]] = (),
    connections: Sequence[dict[str, str]] = (),
    reconcile: bool = True,
    **fields: Any,
) -> tuple[Memory, bool]:
    """Returns the memory, and whether it is new. What is known already, by id or by meaning, is not stored again."""
    actor.require(Scope.WRITE)
    with actor.scope():
        existing = collections_of(actor, user, agent).filter(agent__isnull=agent is None).first()
        agent_settings = access_agent(actor, agent or DEFAULT_AGENT)
    draft = Memory(**clean_fields(fields, mask=agent_settings.mask_secrets))
    candidate = Candidate(draft, list(said_in), read_graph(draft.text))
    date_and_place(candidate)
    vectors = try_vectors_for([draft])
    prepared = prepare(existing, [candidate], vectors) if reconcile else Prepared(vectors)
    with actor.scope(fixed_plans=True):
        collection = open_collection(actor, user, agent)
        replayed = Memory.objects.filter(collection=collection, external_id=draft.external_id or "").first()
        if replayed:
            return access_memory(actor, replayed.uuid), False
        targets = [(link["relation"], _connected(actor, collection, link["to"])) for link in connections]
        decision = decide(
            collection, log_run(collection, Trigger.WRITE, actor.label), candidate, prepared, by_rules=reconcile
        )
        assert decision.memory
        if targets:
            links = Link.objects.filter(origin=decision.memory)
            earlier = set(links.values_list("pk", flat=True))
            graph.link(decision.memory, targets)
            decision.before["links"] = sorted(set(links.values_list("pk", flat=True)) - earlier)
        decision.save()
        learns = agent is not None and agent_settings.consolidation != Consolidation.OFF
        if (
            reconcile
            and learns
            and decision.verdict == Verdict.ADD
            and decision.compared
            and uses_model(agent_settings)
        ):
            queue_review(collection, draft, actor.label)
        return access_memory(actor, decision.memory.uuid), decision.memory is draft


def _connected(actor: Actor, collection: Collection, memory_id: str) -> Memory:
    """By Recallery's id or the caller's own, among the same user's memories and the agent's knowledge."""
    in_reach = Memory.objects.filter(actor.reach()).filter(
        Q(collection__user=collection.user) | Q(collection__user=None)
    )
    named = in_reach.filter(collection=collection, external_id=check_id(memory_id, "connections"))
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
    if len(fields.get("tags", ())) > MOST_TAGS:
        raise Invalid(f"Over the limit of {MOST_TAGS} tags.", field="tags")
    if "tags" in fields:
        cleaned["tags"] = list(dict.fromkeys(check_id(tag, "tags") for tag in fields["tags"]))
    if "metadata" in fields:
        check_json(fields["metadata"], "metadata")
    for name in ("occurred_at", "expires_at"):
        if fields.get(name):
            cleaned[name] = check_time(fields[name], name)
    for name in cleaned.keys() & {"text", "summary", "category", "tags", "metadata"} if mask else ():
        cleaned[name] = mask_within(cleaned[name])
    return cleaned


def revise_memory(actor: Actor, memory_id: str | UUID, **fields: Any) -> Memory:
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
    facts = read_graph(preview.text, preview.speaker)
    with actor.scope():
        collection = lock_collection(preview.collection_id)
        if collection is None:
            raise NotFound("No such memory.")
        memory = access_memory(actor, memory_id)
        if (
            memory.kind != Kind.EXCERPT
            and memory.status == Status.ACTIVE
            and (twin := same_wording(collection, preview))
        ):
            raise Conflict(f"Memory {twin.uuid} already says this.", field="text")
        before = changes.rewrite(collection, memory, fields, vectors, facts)
        if "text" in before["fields"]:
            excerpts.mark_outdated(memory, replaced_by=memory, until=timezone.now())
        if before["fields"]:
            Decision.objects.create(
                tenant_id=actor.tenant_id,
                run=log_run(collection, Trigger.EDIT, actor.label),
                verdict=Verdict.UPDATE,
                text=memory.text,
                importance=memory.importance,
                reason=f"Edited directly: {', '.join(sorted(before['fields']))}.",
                memory=memory,
                before=before,
            )
    return memory
