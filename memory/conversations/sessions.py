"""Conversations: storing their messages, and reading them back."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, Left, NullIf
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.access.spaces import check_member
from agents.base.compiled import compiled
from agents.base.rows import insert, reload, save_fields
from agents.base.validation import check_id, storable
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Permission
from agents.scope import all_tenants, read_once
from memory.buffers import cache
from memory.buffers.strategies import tell_strategy
from memory.conversations.drafts import NewMessage, draft_message, mask_drafts
from memory.conversations.replays import Arrival, arrivals_of, forgotten_in, new_among, with_ids
from memory.conversations.resent_words import Unkept
from memory.conversations.run_queue import queue_if_due
from memory.models import Collection, Message, Role, Session
from memory.signals import announce_write
from memory.store import excerpts, tombstones
from memory.store.outside import SAW_ONLY_THE_SPACE
from memory.store.owners import locked_collection, open_collection, own_collection, readable_collections
from memory.store.shown import note_shown, was_shown_outside
from memory.store.vectors import try_vectors_for
from memory.text.echoes import BLANK

INCOGNITO_LIFE = timedelta(days=1)  # after its last message
LOOKED_BACK = 4  # messages of a resent history in which masking looks for a question, or a secret to be repeated
IS_PAUSED = "SELECT 1 FROM agents_enduser WHERE tenant_id = %s AND external_id = %s AND learning_paused"
# The spaces, of those that the user is still in, where they have a session with this id. NULL is their own memory.
PLACES = """
    SELECT (SELECT name FROM agents_space WHERE id = own.space_id) FROM memory_collection own, LATERAL (
        SELECT active_at FROM memory_session WHERE collection_id = own.id AND external_id = %(session)s
        AND (message_count > forgotten_count OR message_count = 0) OFFSET 0) found
    WHERE user_id = (SELECT id FROM agents_enduser WHERE tenant_id = %(tenant)s AND external_id = %(user)s)
    AND agent_id + 0 = (SELECT id FROM agents_agent WHERE tenant_id = %(tenant)s AND name = %(agent)s)
    AND (space_id IS NULL OR space_id IN (SELECT space_id FROM agents_spacemember WHERE user_id = own.user_id))
    ORDER BY active_at DESC
"""


def record_messages(
    actor: Actor,
    *,
    user: str,
    agent: str,
    session: str,
    messages: Sequence[NewMessage],
    incognito: bool | None = None,
    guard: Callable[[Collection], None] | None = None,
    after: str = "",
) -> list[Message]:
    """Store and index the messages that are no replays, all or none, and return those.

    `guard` runs under the lock, and raises if the write should no longer happen. `after` is what was said just
    before the messages, if the session may not hold it: it may have asked for a secret.
    """
    actor.require(Permission.WRITE)
    check_message_count(len(messages))
    actor.check_agent(agent)
    mask = access_agent(actor, agent).mask_secrets
    arrivals = arrivals_of(messages, [draft_message(message, place) for place, message in enumerate(messages)])
    with actor.transaction(fixed_plans=True):
        found = find_session(actor, user=user, agent=agent, session=session)
        new = new_among(arrivals, found)
        private = incognito or (found and found.incognito) or is_paused(actor, user)
        latest = "".join(_latest_words(found.pk)) if found and mask and new and not after else after
        replies = [arrival.draft for arrival in new if arrival.draft.role != Role.USER]
        if replies and was_shown_outside(actor, user, actor.space, found):
            for draft in replies:
                draft.recallable = False
        if found and new:
            _blank_echoes(new, arrivals, found)
    if not new:
        return []
    if mask:
        start = max(arrivals.index(new[0]) - LOOKED_BACK, 0)
        mask_drafts([arrival.draft for arrival in arrivals[start:]], after=latest)
    if actor.is_bound_to_space:
        for draft in replies:
            draft.provider_fields = draft.provider_fields | {SAW_ONLY_THE_SPACE: True}
    if private:
        _mark_off_record([arrival.draft for arrival in new])
    cut = [excerpt for arrival in new for excerpt in excerpts.cut(arrival.draft, mask=mask)]
    vectors = try_vectors_for([excerpt.memory for excerpt in cut])
    with open_collection(actor, user, agent, fixed_plans=True) as collection:
        if guard:
            guard(collection)
        opened = open_session(collection, session, incognito=incognito)
        # Again under the lock: the same request may have got here first while this one was embedding.
        still_new = set(new_among(arrivals, opened))
        stored = _append(collection, opened, [arrival.draft for arrival in new if arrival in still_new])
        excerpts.store(collection, cut, vectors)
    return stored


def _blank_echoes(new: Sequence[Arrival], request: Sequence[Arrival], session: Session) -> None:
    """A reply that was written with a resent history in view may repeat what has been forgotten from it."""
    unkept = Unkept(forgotten_in(list(set(request) - set(new)), session))
    for draft in (arrival.draft for arrival in new if arrival.draft.role != Role.USER):
        draft.content, draft.tool_calls = unkept.blanked(draft.content, draft.tool_calls)


@compiled
def _latest_words(session: int) -> QuerySet[Message, str]:
    spoken = Message.objects.filter(session=session).exclude(role=Role.SYSTEM).exclude(content="")
    return spoken.order_by("-position").values_list("content", flat=True)[:1]


def is_paused(actor: Actor, user: str) -> bool:
    actor.check_user(user)
    return bool(read_once(actor.tenant_id, IS_PAUSED, [actor.tenant_id, user]))


def _mark_off_record(drafts: Sequence[Message]) -> None:
    """They are stored, but never recalled or learned from."""
    for draft in drafts:
        draft.recallable, draft.off_record = False, True


def check_message_count(count: int) -> None:
    if count > settings.MAX_MESSAGES:
        raise Invalid(f"Over the limit of {settings.MAX_MESSAGES:,} messages in a request.", field="messages")


def open_session(collection: Collection, external_id: str, *, incognito: bool | None = None) -> Session:
    """Find a session, or begin it. The caller holds the collection's lock."""
    if (session := next(iter(_named(collection.pk, check_id(external_id, "session"))), None)) is None:
        was_incognito = tombstones.take_incognito_mark(collection, external_id)
        session = Session.objects.create(
            tenant_id=collection.tenant_id,
            collection=collection,
            external_id=external_id,
            incognito=was_incognito if incognito is None else incognito,
        )
    if incognito not in (None, session.incognito):
        raise Conflict("This is chosen when a session begins. Use another session.", field="incognito")
    return session


def begin_session(actor: Actor, *, user: str, agent: str, session: str, incognito: bool | None = None) -> Session:
    actor.require(Permission.WRITE)
    with open_collection(actor, user, agent) as collection:
        return open_session(collection, session, incognito=incognito)


def append_messages(collection: Collection, external_id: str, drafts: list[Message]) -> list[Message]:
    """Store the drafts whose ids are not known yet, and return them. The caller holds the collection's lock."""
    session = open_session(collection, external_id)
    known = {stored.external_id for stored in with_ids(session.pk, [draft.external_id for draft in drafts])}
    return _append(collection, session, [draft for draft in drafts if draft.external_id not in known])


def _append(collection: Collection, session: Session, drafts: list[Message]) -> list[Message]:
    if not drafts:
        return []
    assert collection.user and collection.agent
    if session.incognito or collection.user.learning_paused:
        _mark_off_record(drafts)
    for position, draft in enumerate(drafts, session.message_count):
        draft.tenant_id, draft.session, draft.position = collection.tenant_id, session, position
    session.message_count += len(drafts)
    session.active_at, session.ended_at = timezone.now(), None
    if session.incognito:
        session.claimed_count = session.message_count
    save_fields(session, "message_count", "claimed_count", "active_at", "ended_at")
    insert(drafts)
    queue_if_due(collection, session, drafts, "schedule")
    transaction.on_commit(partial(tell_strategy, collection.agent, session, drafts))
    announce_write(Message, "added", collection.tenant_id, drafts)
    return drafts


def delete_session(session: Session) -> None:
    """Delete an incognito session, on which nothing else rests."""
    cache.discard([session.pk])
    Session.objects.filter(pk=session.pk, incognito=True).delete()


def delete_abandoned(now: datetime) -> None:
    """Delete the incognito sessions that nobody ended."""
    abandoned = Session.objects.filter(incognito=True, active_at__lt=now - INCOGNITO_LIFE)
    with all_tenants("sweep"):
        found = list(abandoned[:500])
    for session in found:
        with locked_collection(session.tenant_id, session.collection_id) as collection:
            if collection and abandoned.filter(pk=session.pk).exists():
                tombstones.for_incognito_session(collection, session.external_id)
                delete_session(session)


def sessions_of(actor: Actor, user: str, agent: str) -> QuerySet[Session]:
    return Session.objects.filter(collection__in=own_collection(actor, user, agent))


def list_sessions(actor: Actor, *, user: str, agent: str, containing: str = "") -> QuerySet[Session]:
    """List a user's sessions, each with a `title`: the one they gave it, or the opening of what they first said.

    An incognito session is left out, and is reached only by its id.
    """
    actor.require(Permission.READ)
    return _listed(sessions_of(actor, user, agent), containing)


def list_sessions_everywhere(actor: Actor, *, user: str, agent: str, containing: str = "") -> QuerySet[Session]:
    """The same, with the user's own sessions in their spaces. Each has the name of its `space`, or None."""
    actor.require(Permission.READ)
    sessions = Session.objects.filter(collection__in=readable_collections(actor, user, agent))
    return _listed(sessions.annotate(space=F("collection__space__name")), containing)


def title_of(session: Session) -> str | None:
    """As in a list. The caller is in the tenant's scope."""
    return Session.objects.filter(pk=session.pk).values_list(_title(), flat=True).first()


def _listed(sessions: QuerySet[Session], containing: str) -> QuerySet[Session]:
    sessions = _unforgotten(sessions).filter(incognito=False).annotate(title=_title())
    if wanted := storable(containing).strip()[:200]:
        is_said = Exists(_said().filter(content__icontains=wanted, listing=False))
        return sessions.filter(is_said | Q(given_title__icontains=wanted))
    return sessions


def _said() -> QuerySet[Message]:
    return Message.objects.filter(session=OuterRef("pk")).exclude(content__in=["", BLANK])


def _title() -> Coalesce:
    first = Subquery(_said().filter(role=Role.USER).order_by("position").values("content")[:1])
    return Coalesce(NullIf("given_title", Value("")), Left(first, 80), output_field=TextField())


def _unforgotten(sessions: QuerySet[Session]) -> QuerySet[Session]:
    return sessions.filter(Q(message_count__gt=F("forgotten_count")) | Q(message_count=0))


def find_session(actor: Actor, *, user: str, agent: str, session: str) -> Session | None:
    with actor.transaction():
        collections, name = own_collection(actor, user, agent), check_id(session, "session")
        return next((found for key in collections for found in _named(key, name)), None)


@compiled
def _named(collection: int, name: str) -> QuerySet[Session]:
    return Session.objects.filter(collection=collection, external_id=name).select_related("collection")


def in_each_place(actor: Actor, *, user: str, agent: str, session: str) -> list[Actor]:
    """The actor within each space where the user has a session with this id, their own memory first.

    So only a write of messages has to name the space. Without it, the words stay the user's own.
    """
    if actor.space is not None:
        return [actor]
    check_member(actor, user, actor.spaces or ())
    actor.check_user(user)
    actor.check_agent(agent)
    wanted = {"tenant": actor.tenant_id, "user": user, "agent": agent, "session": check_id(session, "session")}
    found = read_once(actor.tenant_id, PLACES, wanted)
    spaces = [space for (space,) in found if actor.spaces is None or space in actor.spaces]
    return [actor.within(space) for space in sorted(spaces, key=bool)] or [actor]


def in_its_place(actor: Actor, *, user: str, agent: str, session: str) -> Actor:
    return in_each_place(actor, user=user, agent=agent, session=session)[0]


def access_session(actor: Actor, *, user: str, agent: str, session: str) -> Session:
    """Find a session that still has messages, or raise `NotFound`. It checks no permission; `read_session` does."""
    found = find_session(actor, user=user, agent=agent, session=session)
    if found is None or 0 < found.message_count <= found.forgotten_count:
        raise NotFound("No such session.")
    return found


def read_session(actor: Actor, *, user: str, agent: str, session: str) -> Session:
    actor.require(Permission.READ)
    actor = in_its_place(actor, user=user, agent=agent, session=session)
    return access_session(actor, user=user, agent=agent, session=session)


def list_messages(actor: Actor, *, user: str, agent: str, session: str) -> QuerySet[Message]:
    found = read_session(actor, user=user, agent=agent, session=session)
    note_shown(actor, user, [found.collection_id])
    return messages_in(found)


def messages_in(session: Session) -> QuerySet[Message]:
    return Message.objects.filter(session=session, position__gte=session.forgotten_count)


def find_message(actor: Actor, *, user: str, agent: str, session: str, id: str) -> Message | None:
    with actor.transaction(fixed_plans=True):
        found = find_session(actor, user=user, agent=agent, session=session)
        if not (found and (known := with_ids(found.pk, [id]))):
            return None
        reload(message := known[0])
    message.session = found
    return message
