"""Stores a memory that a caller gives directly, reconciled with what is known."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent, time_zone_of
from agents.base.compiled import compiled
from agents.base.rows import insert
from agents.base.validation import check_id
from agents.errors import Conflict, NotFound
from agents.models import DEFAULT_AGENT, Consolidation, Permission
from agents.models.agents import CRITICAL
from agents.runtime.writers import after_other_writes
from memory.consolidation import changes
from memory.consolidation.candidates import Candidate
from memory.consolidation.choice import built_in_judge
from memory.consolidation.reconcile import Prepared, date_and_place, decide, studied_lock
from memory.consolidation.sorts import date_written
from memory.conversations.run_queue import log_run, queue_review, uses_model
from memory.editing.fields import clean_fields
from memory.editing.known_ids import IdTaken, has_words
from memory.models import (
    Collection,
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
from memory.models.memories import EPISODES
from memory.store import excerpts, index, tombstones
from memory.store.graph import store as graph
from memory.store.graph.extraction import read_graph
from memory.store.graph.fragments import GraphFragment
from memory.store.outside import keep_private_out
from memory.store.owners import check_learning, collections_of, open_collection, owner_ids
from memory.store.reads import ShownMemory, access_memory, for_display, memories_by_id, with_origin
from memory.store.vectors import try_vectors_for, with_scale
from memory.text.sentences import Span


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
    facts: GraphFragment | None = None,
    origin: UUID | None = None,
    guard: Callable[[Collection], None] | None = None,
    **fields: Any,
) -> tuple[ShownMemory, bool]:
    """Store a memory, and return it with whether it is new. One that is known, by id or by meaning, is not added.

    `fields` are the memory's own, such as `text`. Without `reconcile` it is compared only with its exact wording.
    `said_in` cites messages, `connections` links other memories, and `replaces` supersedes one. An import gives its own
    graph `facts` and an `origin` to know it by. `guard` runs under the lock, and raises to stop the write.
    """
    actor.require(Permission.WRITE)
    actor.check_user(user)
    for link in connections:
        check_id(link["to"], "connections")
    with ExitStack() as held:
        # In turn, or a user's writes would take every core, and each would have to study the others afresh.
        held.enter_context(after_other_writes(actor.tenant_id, user))
        with actor.transaction():
            existing = collections_of(actor, user, agent).filter(agent__isnull=agent is None).first()
            agent_settings = access_agent(actor, agent or DEFAULT_AGENT)
        if existing is None and actor.space:  # a member's first words there are compared with the others' too
            with open_collection(actor, user, agent) as existing:
                pass
        draft = Memory(**clean_fields(fields, mask=agent_settings.mask_secrets))
        candidate = Candidate(draft, list(said_in), facts or read_graph(draft.text))
        date_and_place(candidate)
        vectors = with_scale(try_vectors_for([draft]))
        prepared, compared = Prepared(vectors, judge := built_in_judge()), [candidate] * reconcile
        if (user or actor.space) and draft.category != EPISODES:
            judge.classify(draft)
        if reconcile:
            prepared.judge.study(existing, compared, vectors)
        if (user or actor.space) and draft.sort and not fields.get("occurred_at"):
            date_written(draft, draft.stated_at.astimezone(time_zone_of(actor, user or "")))
        index.describe(draft)  # again, now that its sort and its day are known
        lock = partial(open_collection, actor, user, agent, fixed_plans=True)
        collection = held.enter_context(studied_lock(lock, compared, prepared))
        check_learning(collection)
        if trigger == Trigger.TOOL:
            keep_private_out(actor, collection, draft, vectors, [said for said, _ in said_in])
        if guard:
            guard(collection)
        if replayed := _replayed(actor, collection, draft, fields["text"]):
            return replayed, False
        targets = [(link["relation"], _connected(actor, collection, link["to"])) for link in connections]
        decision = decide(collection, log_run(collection, trigger, actor.label), candidate, prepared, compare=reconcile)
        assert decision.memory
        if replaces:
            _replace(access_memory(actor, replaces), decision)
        if targets:
            links = Link.objects.filter(origin=decision.memory)
            earlier = set(links.values_list("pk", flat=True))
            graph.link(decision.memory, targets)
            decision.before["links"] = sorted(set(links.values_list("pk", flat=True)) - earlier)
        decision.origin = origin
        insert([decision])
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


def replaced_by(actor: Actor, memory: Memory) -> list[ShownMemory]:
    """The facts that it has ended."""
    with actor.transaction(fixed_plans=True):
        if not (ended := _ended_by(memory.pk or 0)):
            return []
        return list(for_display(Memory.objects.filter(actor.reach(shared=True), pk__in=ended)).order_by("pk"))


@compiled
def _ended_by(memory: int) -> QuerySet[Memory, int]:
    ended = Memory.objects.filter(replaced_by=memory, status=Status.SUPERSEDED).exclude(kind=Kind.EXCERPT)
    return ended.values_list("pk", flat=True)


def remember_words(actor: Actor, *, user: str, agent: str, said_in: Message, text: str) -> ShownMemory:
    """Store what the user asked to have remembered, as a critical memory that cites their whole message."""
    if said_in.session.incognito:
        raise Conflict("This chat is incognito, so nothing in it can be remembered.")
    cited = [(said_in, Span(0, len(said_in.content)))]
    return add_memory(actor, user=user, agent=agent, text=text, explicit=True, importance=CRITICAL, said_in=cited)[0]


def _replayed(actor: Actor, collection: Collection, draft: Memory, unmasked: str) -> ShownMemory | None:
    """The answer to a write that was made before. Raises if its id is known with other words."""
    named = Memory.objects.filter(collection=collection, external_id=draft.external_id)
    known = named.first() if draft.external_id else None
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


def _in_place_of_forgotten(draft: Memory, tombstone: Tombstone, collection: Collection) -> ShownMemory:
    """A replay succeeds and stores nothing."""
    memory = Memory(external_id=draft.external_id, kind=draft.kind, status=tombstones.FORGOTTEN)
    memory.uuid = tombstone.memory or memory.uuid
    return with_origin(memory, **owner_ids(collection), cited=[])


def _replace(old: Memory, decision: Decision) -> None:
    new = decision.memory
    assert new
    if old.collection_id != new.collection_id or old.status != Status.ACTIVE:
        raise Conflict("Only a current memory of the same user, agent and space can be replaced.")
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
        Q(collection__user=collection.user) | Q(collection__user=None), collection__space=collection.space
    )
    named = in_reach.filter(collection=collection, external_id=memory_id)
    if found := (in_reach & memories_by_id(actor, [memory_id])).first() or named.first():
        return found
    raise NotFound("No such memory to connect to.", field="connections")
