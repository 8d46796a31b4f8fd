"""Conversations: storing their messages, and reading them back."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left
from django.utils import timezone

from agents.actor import Actor
from agents.digests import digests
from agents.directory import access_agent, visible_users
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Scope
from agents.providers.language import ToolCall
from agents.scope import all_tenants, tenant_scope
from agents.validation import check_id, check_time, clean_text, storable
from memory import excerpts
from memory.buffers import cache
from memory.buffers.strategies import tell_strategy
from memory.consolidation.queue import queue_if_due
from memory.models import Collection, Message, Role, Session
from memory.owners import lock_collection, open_collection, own_collection
from memory.signals import announce_write
from memory.text.echoes import BLANK
from memory.text.secrets import mask_secrets, mask_within
from memory.tool_calls import clean_calls
from memory.vectors import try_vectors_for

INCOGNITO_LIFE = timedelta(days=1)  # after its last message


@dataclass(frozen=True)
class NewMessage:
    role: str
    content: str
    id: str | None = None
    name: str | None = None
    at: datetime | None = None
    recallable: bool = True
    off_record: bool = False
    listing: bool = False
    tool_calls: Sequence[ToolCall] = ()
    tool_call_id: str | None = None
    stamp: dict[str, Any] | None = None  # fields for its excerpts, which what is learned from it inherits
    identified_by: "NewMessage | None" = None  # for a derived id, if its words were blanked on the way in
    place: int | None = None  # for a derived id, if not its place in the request


def record_messages(
    actor: Actor,
    *,
    user: str,
    agent: str,
    session: str,
    messages: Sequence[NewMessage],
    incognito: bool | None = None,
    guard: Callable[[Collection], None] | None = None,
) -> list[Message]:
    """Store and index the messages that are not known yet, all or none, and return those.

    `guard` runs under the lock, and raises if the write should no longer happen.
    """
    actor.require(Scope.WRITE)
    check_message_count(len(messages))
    actor.check_agent(agent)
    mask = access_agent(actor, agent).mask_secrets
    drafts = [draft_message(message, place, mask=mask) for place, message in enumerate(messages)]
    with actor.scope():
        sessions = sessions_of(actor, user, agent).filter(external_id=check_id(session, "session"))
        drafts = _unknown(drafts, sessions)
        private = incognito or sessions.filter(incognito=True).exists() or is_paused(actor, user)
    if not drafts:
        return []
    if private:
        _take_off_record(drafts)
    cut = [excerpt for draft in drafts for excerpt in excerpts.cut(draft)]
    vectors = try_vectors_for([excerpt.memory for excerpt in cut])
    with actor.scope():
        collection = open_collection(actor, user, agent)
        if guard:
            guard(collection)
        stored = append_messages(collection, session, drafts, incognito=incognito)
        excerpts.store(collection, cut, vectors)
    return stored


def is_paused(actor: Actor, user: str) -> bool:
    with actor.scope():
        return visible_users(actor).filter(external_id=user, learning_paused=True).exists()


def _take_off_record(drafts: Sequence[Message]) -> None:
    for draft in drafts:
        draft.recallable, draft.off_record = False, True


def check_message_count(count: int) -> None:
    if count > settings.MAX_MESSAGES:
        raise Invalid(f"Over the limit of {settings.MAX_MESSAGES:,} messages in a request.", field="messages")


def draft_message(message: NewMessage, place: int, *, mask: bool = False) -> Message:
    """`place` is its position in the request."""
    field = f"messages.{place}"
    if message.role not in Role.values:
        raise Invalid(f"Must be one of: {', '.join(Role.values)}.", field=f"{field}.role")
    for name, role in (("tool_calls", Role.ASSISTANT), ("tool_call_id", Role.TOOL)):
        if getattr(message, name) and message.role != role:
            raise Invalid(f"Only a message with the role `{role}` has this.", field=f"{field}.{name}")
    content = clean_text(message.content, f"{field}.content", limit=settings.MAX_MESSAGE_CHARS, allow_blank=True)
    at = check_time(message.at, f"{field}.at") if message.at else None
    offset = at.utcoffset() if at else None
    ids = _derived_ids(message, place) if message.id is None else [check_id(message.id, f"{field}.id")]
    draft = Message(
        external_id=ids[0],
        role=message.role,
        name=check_id(message.name, f"{field}.name") if message.name else "",
        content=mask_secrets(content) if mask else content,
        at=at or timezone.now(),
        # UTC is how machines write time, and says nothing about where the speaker was.
        utc_offset=offset // timedelta(minutes=1) if offset else None,
        # A system message is the application's prompt, not something that was said.
        recallable=message.recallable and not message.off_record and message.role != Role.SYSTEM,
        off_record=message.off_record,
        listing=message.listing,
        tool_calls=clean_calls(message.tool_calls, f"{field}.tool_calls", mask=mask),
        tool_call_id=check_id(message.tool_call_id, f"{field}.tool_call_id") if message.tool_call_id else "",
    )
    draft.possible_ids = ids
    draft.stamp = message.stamp and message.stamp | {
        "metadata": mask_within(message.stamp["metadata"]) if mask else message.stamp["metadata"]
    }
    return draft


def derived_id(message: NewMessage, place: int) -> str:
    return _derived_ids(message, place)[0]


def _derived_ids(message: NewMessage, place: int) -> list[str]:
    """Keyed, because the id outlives a forgotten message and must not confirm a guess at its text."""
    message = message.identified_by or message
    at = check_time(message.at, "at").astimezone(UTC).isoformat() if message.at else None
    tools = [list(message.tool_calls), message.tool_call_id] if message.tool_calls or message.tool_call_id else []
    place = place if message.place is None else message.place
    return digests("message id", json.dumps([place, message.role, message.name or None, at, message.content, *tools]))


def _unknown(drafts: list[Message], sessions: QuerySet[Session]) -> list[Message]:
    by_id: dict[str, Message] = {}
    for draft in drafts:
        if by_id.setdefault(draft.external_id, draft).content != draft.content:
            raise Invalid("Two different messages have the same id.", field="messages")
    possible = [key for draft in by_id.values() for key in draft.possible_ids]
    stored = Message.objects.filter(session__in=sessions, external_id__in=possible)
    known = set(stored.values_list("external_id", flat=True))
    return [draft for draft in by_id.values() if known.isdisjoint(draft.possible_ids)]


def open_session(collection: Collection, external_id: str, *, incognito: bool | None = None) -> Session:
    """Made on first use. The caller holds the collection's lock."""
    session, _ = Session.objects.get_or_create(
        tenant_id=collection.tenant_id,
        collection=collection,
        external_id=check_id(external_id, "session"),
        defaults={"incognito": bool(incognito)},
    )
    if incognito not in (None, session.incognito):
        raise Conflict("This is chosen when a session begins. Use another session.", field="incognito")
    return session


def begin_session(actor: Actor, *, user: str, agent: str, session: str, incognito: bool | None = None) -> Session:
    actor.require(Scope.WRITE)
    with actor.scope():
        return open_session(open_collection(actor, user, agent), session, incognito=incognito)


def append_messages(
    collection: Collection, external_id: str, drafts: list[Message], *, incognito: bool | None = None
) -> list[Message]:
    """Returns those that were new. The caller holds the collection's lock."""
    session = open_session(collection, external_id, incognito=incognito)
    if session.message_count:
        # The same request may have got here first while this one was embedding.
        drafts = _unknown(drafts, Session.objects.filter(pk=session.pk))
    if not drafts:
        return []
    assert collection.user and collection.agent
    if session.incognito or collection.user.learning_paused:
        _take_off_record(drafts)
    for position, draft in enumerate(drafts, session.message_count):
        draft.tenant_id, draft.session, draft.position = collection.tenant_id, session, position
    session.message_count += len(drafts)
    session.active_at, session.ended_at = timezone.now(), None
    if session.incognito:
        session.claimed_count = session.message_count
    session.save()
    Message.objects.bulk_create(drafts)
    queue_if_due(collection, session, drafts[-1], "schedule")
    transaction.on_commit(partial(tell_strategy, collection.agent, session, drafts))
    announce_write(Message, "added", collection.tenant_id, drafts)
    return drafts


def delete_session(session: Session) -> None:
    """For an incognito session, on which nothing else rests."""
    cache.discard([session.pk])
    Session.objects.filter(pk=session.pk, incognito=True).delete()


def delete_abandoned(now: datetime) -> None:
    """Incognito sessions that nobody ended."""
    abandoned = Session.objects.filter(incognito=True, active_at__lt=now - INCOGNITO_LIFE)
    with all_tenants("sweep"):
        found = list(abandoned[:500])
    for session in found:
        with tenant_scope(session.tenant_id):
            if lock_collection(session.collection_id) and abandoned.filter(pk=session.pk).exists():
                delete_session(session)


def sessions_of(actor: Actor, user: str, agent: str) -> QuerySet[Session]:
    return Session.objects.filter(collection__in=own_collection(actor, user, agent))


def list_sessions(actor: Actor, *, user: str, agent: str, containing: str = "") -> QuerySet[Session]:
    """Each with a `title`: the opening of what the user first said."""
    actor.require(Scope.READ)
    said = Message.objects.filter(session=OuterRef("pk")).exclude(content__in=["", BLANK])
    title = Left(Subquery(said.filter(role=Role.USER).order_by("position").values("content")[:1]), 80)
    sessions = _unforgotten(sessions_of(actor, user, agent)).annotate(title=title)
    if wanted := storable(containing).strip()[:200]:
        return sessions.filter(Exists(said.filter(content__icontains=wanted, listing=False)))
    return sessions


def _unforgotten(sessions: QuerySet[Session]) -> QuerySet[Session]:
    return sessions.filter(Q(message_count__gt=F("forgotten_count")) | Q(message_count=0))


def find_session(actor: Actor, *, user: str, agent: str, session: str) -> Session | None:
    with actor.scope():
        return sessions_of(actor, user, agent).filter(external_id=check_id(session, "session")).first()


def access_session(actor: Actor, *, user: str, agent: str, session: str) -> Session:
    with actor.scope():
        sessions = _unforgotten(sessions_of(actor, user, agent))
        found = sessions.filter(external_id=check_id(session, "session")).first()
    if found is None:
        raise NotFound("No such session.")
    return found


def read_session(actor: Actor, *, user: str, agent: str, session: str) -> Session:
    actor.require(Scope.READ)
    return access_session(actor, user=user, agent=agent, session=session)


def list_messages(actor: Actor, *, user: str, agent: str, session: str) -> QuerySet[Message]:
    return messages_in(read_session(actor, user=user, agent=agent, session=session))


def messages_in(session: Session) -> QuerySet[Message]:
    return Message.objects.filter(session=session, position__gte=session.forgotten_count)


def find_message(actor: Actor, *, user: str, agent: str, session: str, id: str) -> Message | None:
    with actor.scope():
        sessions = sessions_of(actor, user, agent).filter(external_id=session)
        return Message.objects.filter(session__in=sessions, external_id=id).select_related("session").first()
