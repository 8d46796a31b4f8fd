"""Working memory: JSON values that belong to a session and expire."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.base.validation import check_id, check_json
from agents.errors import Invalid, NotFound
from agents.models import Permission
from memory.conversations.sessions import find_session, in_its_place, open_session
from memory.models import ScratchEntry, Session
from memory.signals import announce_read, announce_write
from memory.store.owners import open_collection
from memory.text.secrets import mask_within

DEFAULT_TTL, LONGEST_TTL = 24 * 60 * 60, 30 * 24 * 60 * 60


def set_value(
    actor: Actor,
    *,
    user: str,
    agent: str,
    session: str,
    key: str,
    value: Any,
    ttl_seconds: float = DEFAULT_TTL,
    incognito: bool | None = None,
) -> ScratchEntry:
    """Store a value in a session's working memory, until it expires or the session ends."""
    actor.require(Permission.WRITE)
    check_id(key, "key")
    check_json(value, "value")
    if not 0 < ttl_seconds <= LONGEST_TTL:
        raise Invalid(f"Must be over 0, and within the limit of {LONGEST_TTL:,}.", field="ttl_seconds")
    actor = in_its_place(actor, user=user, agent=agent, session=session)
    now = timezone.now()
    with open_collection(actor, user, agent) as collection:
        found = open_session(collection, session, incognito=incognito)
        check_key_count(live_entries(found).exclude(key=key).count() + 1)
        if collection.agent and collection.agent.mask_secrets:
            value = mask_within({key: value})[key]
        entry, created = ScratchEntry.objects.update_or_create(
            tenant_id=actor.tenant_id,
            session=found,
            key=key,
            defaults={"value": value, "updated_at": now, "expires_at": now + timedelta(seconds=ttl_seconds)},
        )
        announce_write(ScratchEntry, "added" if created else "changed", actor.tenant_id, [entry])
    return entry


def check_key_count(count: int) -> None:
    if count > settings.MAX_SCRATCH_KEYS:
        raise Invalid(f"Over the limit of {settings.MAX_SCRATCH_KEYS} keys in a session.", field="key")


def read_values(actor: Actor, *, user: str, agent: str, session: str, key: str | None = None) -> list[ScratchEntry]:
    """List a session's values, the last one set first."""
    actor.require(Permission.READ)
    actor = in_its_place(actor, user=user, agent=agent, session=session)
    with actor.transaction():
        entries = list(_chosen(find_session(actor, user=user, agent=agent, session=session), key))
    announce_read(ScratchEntry, actor.tenant_id, entries)
    return entries


def delete_values(actor: Actor, *, user: str, agent: str, session: str, key: str | None = None) -> int:
    actor.require(Permission.WRITE)
    actor = in_its_place(actor, user=user, agent=agent, session=session)
    with actor.transaction():
        deleted = _delete(actor.tenant_id, _chosen(find_session(actor, user=user, agent=agent, session=session), key))
    if key is not None and not deleted:
        raise NotFound("No such key.")
    return deleted


def clear(session: Session) -> int:
    return _delete(session.tenant_id, ScratchEntry.objects.filter(session=session))


def live_entries(session: Session) -> QuerySet[ScratchEntry]:
    return ScratchEntry.objects.filter(session=session, expires_at__gt=timezone.now()).order_by("-updated_at")


def _chosen(session: Session | None, key: str | None) -> QuerySet[ScratchEntry]:
    entries = live_entries(session) if session else ScratchEntry.objects.none()
    return entries if key is None else entries.filter(key=check_id(key, "key"))


def _delete(tenant_id: int, entries: QuerySet[ScratchEntry]) -> int:
    announce_write(ScratchEntry, "removed", tenant_id, entries.only("pk"))
    return entries.delete()[0]
