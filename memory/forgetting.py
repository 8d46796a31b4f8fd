"""Forgetting memories and sessions, and erasing users. Receipts count what went and hold no content."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.apps import apps
from django.db import transaction
from django.db.models import F, Q, QuerySet

from agents.actor import Actor
from agents.directory import visible_users
from agents.errors import Forbidden, NotFound
from agents.models import Scope
from agents.validation import check_id
from memory import excerpts, index
from memory.blanking import blank, repeats_of
from memory.graph import store as graph
from memory.models import (
    Collection,
    ConsolidationRun,
    Decision,
    Kind,
    Memory,
    Message,
    Role,
    Session,
    Source,
    Usage,
    Verdict,
)
from memory.owners import collections_of, lock_collection
from memory.reads import access_memory, for_display, memories_by_id, older_versions
from memory.text.sentences import Span
from memory.vectors import fill_missing

BLANKED = "blanked_messages"


@dataclass
class Forgotten:
    memories: list[Memory] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def receipt(self) -> dict[str, int]:
        named = {_store_name(label): count for label, count in self.counts.items() if count}
        return {"memories": 0, **dict(sorted(named.items()))}


def _store_name(label: str) -> str:
    return label if label == BLANKED else str(apps.get_model(label)._meta.verbose_name_plural).lower().replace(" ", "_")


def forget_memory(actor: Actor, memory_id: str | UUID) -> Forgotten:
    actor.require(Scope.ERASE)
    memory = access_memory(actor, memory_id)
    forgotten = forget(actor, user=memory.user, ids=[memory_id])  # type: ignore[attr-defined]
    if not forgotten.memories:
        raise NotFound("No such memory.")
    return forgotten


def forget(
    actor: Actor,
    *,
    user: str | None,
    agent: str | None = None,
    ids: Sequence[str | UUID] = (),
    session: str | None = None,
    dry_run: bool = False,
) -> Forgotten:
    """Forget these memories, or this session, with every agent unless one is named."""
    actor.require(Scope.ERASE)
    forgotten = Forgotten()
    with transaction.atomic(), actor.scope():
        found = collections_of(actor, user, actor.agent if agent is None else agent).order_by("pk")
        locked = filter(None, map(lock_collection, found.values_list("pk", flat=True)))
        collections = {collection.pk: collection for collection in locked}
        if session is None:
            _forget_memories(
                _with_all_that_says_it(memories_by_id(actor, ids).filter(collection__in=collections)), forgotten
            )
        else:
            sessions = Session.objects.filter(collection__in=collections, external_id=check_id(session, "session"))
            _forget_sessions(sessions, forgotten)
        if dry_run:
            transaction.set_rollback(True)
    if forgotten.counts[BLANKED] and not dry_run:
        for collection_id in collections:
            sum(fill_missing(collection_id, actor.tenant_id))
    return forgotten


def _forget_sessions(sessions: QuerySet[Session], forgotten: Forgotten) -> None:
    """A memory goes if any of its wording came from the session. One that the session only repeated stays."""
    messages = Message.objects.filter(session__in=sessions)
    enriched = Decision.objects.filter(message__in=messages, verdict=Verdict.UPDATE).values_list("memory", flat=True)
    doomed = Memory.objects.filter(session__in=sessions)
    _forget_memories({*doomed.values_list("pk", flat=True), *enriched}, forgotten, blank_sources=False)
    for rows in (Source.objects.filter(message__in=messages), Decision.objects.filter(message__in=messages)):
        forgotten.counts.update(rows.delete()[1])
    _clear_model_text(sessions, Q(session__in=sessions))
    # The emptied messages keep their ids, so that a replayed request cannot bring them back.
    forgotten.counts[BLANKED] += messages.exclude(content="").update(content="", name="", recallable=False)
    sessions.update(forgotten_count=F("message_count"), claimed_count=F("message_count"))


def _with_all_that_says_it(chosen: QuerySet[Memory]) -> set[int]:
    """What was learned from a forgotten excerpt would say it again, and so would an older version."""
    learned = excerpts.sharing_words_with(chosen.filter(kind=Kind.EXCERPT)).exclude(kind=Kind.EXCERPT)
    wanted = {*chosen.values_list("pk", flat=True), *learned.values_list("pk", flat=True)}
    return wanted | older_versions(wanted)


def _forget_memories(wanted: set[int], forgotten: Forgotten, *, blank_sources: bool = True) -> None:
    doomed = list(for_display(Memory.objects.filter(pk__in=wanted)).order_by("pk"))
    spans = _where_said(doomed, blank_sources)
    forgotten.memories += doomed
    collections = Collection.objects.filter(pk__in={memory.collection_id for memory in doomed})
    sessions = Session.objects.filter(
        pk__in=list(Message.objects.filter(pk__in=spans).values_list("session", flat=True))
    )
    _clear_model_text(sessions, Q(session__in=sessions) | Q(collection__in=collections, shown__overlap=list(wanted)))
    entities = graph.entities_of(doomed)
    for collection in collections:
        forgotten.counts.update(index.remove(collection, Memory.objects.filter(pk__in=wanted)))
        graph.take_back_tags(collection, {tag for memory in doomed for tag in memory.tags})
    forgotten.counts.update(graph.prune(entities))
    for message in Message.objects.filter(pk__in=spans).select_related("session"):
        if owner := lock_collection(message.session.collection_id):
            forgotten.counts.update(blank(owner, message, spans[message.pk]))
            forgotten.counts[BLANKED] += 1


def _clear_model_text(sessions: QuerySet[Session], runs: Q) -> None:
    """A model may have put the forgotten words anywhere in what it wrote after seeing them."""
    by_model = ConsolidationRun.objects.filter(runs).exclude(model="")
    Decision.objects.filter(run__in=by_model, verdict=Verdict.IGNORE).delete()
    Decision.objects.filter(run__in=by_model).update(
        reason="The model's reason was removed when something was forgotten."
    )
    by_model.update(raw_output=[])
    sessions.update(summary="")


def _where_said(memories: list[Memory], with_sources: bool) -> dict[int, list[Span]]:
    """By message: the words that said these memories, and the sentences in which a reply repeated them."""
    spans: dict[int, list[Span]] = defaultdict(list)
    said: dict[int, list[str]] = defaultdict(list)  # by the reply that may repeat it
    texts = {memory.pk: memory.text for memory in memories}
    for source in Source.objects.filter(memory__in=memories if with_sources else []).select_related("message"):
        message, cited = source.message, Span(source.start, source.end)
        spans[message.pk].append(cited)
        answer = Q(session=message.session_id, position=message.position + 1, role=Role.ASSISTANT)
        for reply_id in Message.objects.filter(answer).values_list("pk", flat=True):
            said[reply_id].append(cited.of(message.content))
    for usage in Usage.objects.filter(memory__in=memories):
        said[usage.reply_id].append(texts[usage.memory_id])
    for reply in Message.objects.filter(pk__in=said):
        spans[reply.pk] += repeats_of(said[reply.pk], reply)
    return {message_id: found for message_id, found in spans.items() if found}


def erase_user(actor: Actor, user: str) -> Forgotten:
    """Delete everything about a user, with their id and the keys bound to them."""
    actor.require(Scope.ERASE)
    actor.check_user(user)
    if actor.agent:
        raise Forbidden("Erasure spans all agents, so a key that is bound to one cannot do it.")
    with actor.scope():
        users = visible_users(actor).filter(external_id=user)
        list(users.select_for_update())
        counts = Counter(Memory.objects.filter(collection__user__in=users).only("pk").delete()[1])
        counts.update(users.delete()[1])
    return Forgotten(counts=counts)
