"""Conversations: storing their messages, and reading them back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.actor import Actor
from agents.directory import access_agent
from agents.errors import Invalid, NotFound
from agents.models import Scope
from agents.validation import check_id, check_time, clean_text
from memory import excerpts
from memory.consolidation.queue import queue_if_due
from memory.models import Collection, Message, Role, Session
from memory.owners import open_collection, own_collection
from memory.text.secrets import mask_secrets
from memory.vectors import try_vectors_for


@dataclass(frozen=True)
class NewMessage:
    role: str
    content: str
    id: str | None = None
    name: str | None = None
    at: datetime | None = None
    recallable: bool = True


def record_messages(
    actor: Actor, *, user: str, agent: str, session: str, messages: Sequence[NewMessage]
) -> list[Message]:
    """Store and index the messages that are not known yet, all or none, and return those."""
    actor.require(Scope.WRITE)
    check_message_count(len(messages))
    actor.check_agent(agent)
    mask = access_agent(actor, agent).mask_secrets
    drafts = [draft_message(message, place, mask=mask) for place, message in enumerate(messages)]
    with actor.scope():
        drafts = _unknown(drafts, sessions_of(actor, user, agent).filter(external_id=check_id(session, "session")))
    if not drafts:
        return []
    cut = [excerpt for draft in drafts for excerpt in excerpts.cut(draft)]
    vectors = try_vectors_for([excerpt.memory for excerpt in cut])
    with actor.scope():
        collection = open_collection(actor, user, agent)
        stored = append_messages(collection, session, drafts)
        excerpts.store(collection, [excerpt for excerpt in cut if excerpt.message.pk], vectors)
    return stored


def check_message_count(count: int) -> None:
    if count > settings.MAX_MESSAGES:
        raise Invalid(f"Over the limit of {settings.MAX_MESSAGES:,} messages in a request.", field="messages")


def draft_message(message: NewMessage, place: int, *, mask: bool = False) -> Message:
    """`place` is its position in the request."""
    field = f"messages.{place}"
    if message.role not in Role.values:
        raise Invalid(f"Must be one of: {', '.join(Role.values)}.", field=f"{field}.role")
    content = clean_text(message.content, f"{field}.content", limit=settings.MAX_MESSAGE_CHARS, allow_blank=True)
    at = check_time(message.at, f"{field}.at") if message.at else None
    offset = at.utcoffset() if at else None
    return Message(
        external_id=derived_id(message, place) if message.id is None else check_id(message.id, f"{field}.id"),
        role=message.role,
        name=check_id(message.name, f"{field}.name") if message.name else "",
        content=mask_secrets(content) if mask else content,
        at=at or timezone.now(),
        # UTC is how machines write time, and says nothing about where the speaker was.
        utc_offset=offset // timedelta(minutes=1) if offset else None,
        # A system message is the application's prompt, not something that was said.
        recallable=message.recallable and message.role != Role.SYSTEM,
    )


def derived_id(message: NewMessage, place: int) -> str:
    """Keyed, because the id outlives a forgotten message and must not confirm a guess at its text."""
    at = check_time(message.at, "at").astimezone(UTC).isoformat() if message.at else None
    identity = json.dumps([place, message.role, message.name or None, at, message.content])
    return salted_hmac("message id", identity, algorithm="sha256").hexdigest()[:32]


def _unknown(drafts: list[Message], sessions: QuerySet[Session]) -> list[Message]:
    by_id: dict[str, Message] = {}
    for draft in drafts:
        if by_id.setdefault(draft.external_id, draft).content != draft.content:
            raise Invalid("Two different messages have the same id.", field="messages")
    known = Message.objects.filter(session__in=sessions, external_id__in=by_id)
    for external_id in known.values_list("external_id", flat=True):
        del by_id[external_id]
    return list(by_id.values())


def append_messages(collection: Collection, external_id: str, drafts: list[Message]) -> list[Message]:
    """Returns those that were new. The caller holds the collection's lock."""
    session, created = Session.objects.get_or_create(
        tenant_id=collection.tenant_id, collection=collection, external_id=external_id
    )
    if not created:
        # The same request may have got here first while this one was embedding.
        drafts = _unknown(drafts, Session.objects.filter(pk=session.pk))
    for position, draft in enumerate(drafts, session.message_count):
        draft.tenant_id, draft.session, draft.position = collection.tenant_id, session, position
    if drafts:
        session.message_count += len(drafts)
        session.active_at, session.ended_at = timezone.now(), None
        session.save()
        Message.objects.bulk_create(drafts)
        queue_if_due(collection, session, drafts[-1], "schedule")
    return drafts


def sessions_of(actor: Actor, user: str, agent: str) -> QuerySet[Session]:
    return Session.objects.filter(collection__in=own_collection(actor, user, agent))


def list_sessions(actor: Actor, *, user: str, agent: str) -> QuerySet[Session]:
    actor.require(Scope.READ)
    return _unforgotten(sessions_of(actor, user, agent))


def _unforgotten(sessions: QuerySet[Session]) -> QuerySet[Session]:
    return sessions.filter(message_count__gt=F("forgotten_count"))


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
