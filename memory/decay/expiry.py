"""Deletes what has expired or lain archived, and the messages that retention no longer keeps.

This is not forgetting: the words that said a memory stay, and what was learned from a message stays.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import F, Max, Q, QuerySet
from django.db.models.functions import Greatest

from agents.scope import all_tenants
from memory.conversations.titles import clear_titles_if_empty
from memory.forgetting.logs import clear_model_text
from memory.models import Collection, Decision, Kind, Memory, Message, Session, Verdict
from memory.store import excerpts, index
from memory.store.graph import store as graph
from memory.store.owners import locked_collection

LATELY = timedelta(minutes=10)


def delete_memories(collection: Collection, ids: Sequence[int]) -> None:
    """The caller holds the collection's lock, here and below."""
    memories = Memory.objects.filter(pk__in=ids)
    entities = graph.entities_of(memories)
    index.remove(collection, memories)
    graph.prune(entities)


def delete_expired(collection: Collection, ids: Sequence[int]) -> None:
    _mark_outdated(ids)
    delete_memories(collection, ids)


def _mark_outdated(ids: Sequence[int]) -> None:
    for fact in Memory.objects.filter(pk__in=ids, sources__isnull=False).exclude(kind=Kind.EXCERPT).distinct():
        said = excerpts.sharing_words_with([fact]).filter(kind=Kind.EXCERPT, outdated=False)
        said.update(outdated=True, valid_until=fact.expires_at)


def mark_lately_expired(now: datetime) -> None:
    """So that an expired fact's words are not offered as current until the night."""
    with all_tenants("sweep"):
        lately = Memory.objects.filter(expires_at__range=(now - LATELY, now), session__isnull=False)
        found = list(lately.values_list("tenant", "collection", "pk")[:1_000])
    for tenant_id, collection_id, memory_id in found:
        with locked_collection(tenant_id, collection_id) as collection:
            if collection:
                _mark_outdated([memory_id])


def past_retention(collections: Sequence[int], before: datetime) -> QuerySet[Message]:
    kept = Q(position__gte=F("session__forgotten_count"))
    return Message.objects.filter(kept, session__collection__in=collections, created_at__lt=before)


def empty_messages(collection: Collection, ids: Sequence[int]) -> None:
    """They keep their ids, as forgotten messages do. `ids` are the earliest that their sessions still have."""
    messages = Message.objects.filter(pk__in=ids)
    index.remove(collection, Memory.objects.filter(kind=Kind.EXCERPT, pinned=False, sources__message__in=messages))
    Decision.objects.filter(message__in=messages, verdict=Verdict.IGNORE).delete()
    sessions = Session.objects.filter(pk__in=messages.values("session"))
    clear_model_text(sessions, Q(session__in=sessions))
    messages.update(content="", name="", recallable=False, tool_calls=[], tool_call_id="")
    for session_id, last in messages.values_list("session").annotate(last=Max("position")):
        Session.objects.filter(pk=session_id).update(
            forgotten_count=Greatest("forgotten_count", last + 1), claimed_count=Greatest("claimed_count", last + 1)
        )
    clear_titles_if_empty(sessions)
