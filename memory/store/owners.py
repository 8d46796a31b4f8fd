"""Finds the collections that belong to a user and an agent, and locks them for writing."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypedDict

from django.db.models import Q, QuerySet

from agents.access.actor import Actor
from agents.access.directory import access_agent, agent_key, ensure_user, no_such_agent
from agents.access.spaces import check_member, lock_space
from agents.base.compiled import compiled
from agents.base.prepared import run_prepared
from agents.base.validation import check_id
from agents.errors import LearningPaused
from agents.models import Space
from agents.runtime.writers import after_other_writes, after_writes_in
from agents.scope import read_once, tenant_scope
from memory.models import Collection

LOCK = """
    SELECT FROM {table} WHERE id = ANY(ARRAY(SELECT {column} FROM memory_collection WHERE id = ANY(%s::bigint[])))
    ORDER BY id FOR NO KEY UPDATE
"""
LOCK_SPACES = LOCK.format(table="agents_space", column="space_id")
LOCK_USERS = LOCK.format(table="agents_enduser", column="user_id")
OWNERS_OF = """
    SELECT DISTINCT owner.id, owner.external_id, space.name FROM memory_collection collection
    LEFT JOIN agents_enduser owner ON owner.id = collection.user_id
    LEFT JOIN agents_space space ON space.id = collection.space_id
    WHERE collection.id = ANY(%s) ORDER BY owner.id
"""
OWN_COLLECTION = """
    SELECT own.id FROM agents_agent agent LEFT JOIN memory_collection own
    ON own.tenant_id = %(tenant)s AND own.agent_id = agent.id
    AND own.user_id = (SELECT id FROM agents_enduser WHERE tenant_id = %(tenant)s AND external_id = %(user)s)
    AND (SELECT name FROM agents_space WHERE id = own.space_id) IS NOT DISTINCT FROM %(space)s::text
    WHERE agent.tenant_id = %(tenant)s AND agent.name = %(agent)s
"""


class Owner(TypedDict):
    user: str | None  # in a space: the author
    agent: str | None
    space: str | None
    author_name: str | None  # what the space's other members call the author


@contextmanager
def open_collection(
    actor: Actor, user: str | None, agent: str | None, *, fixed_plans: bool = False
) -> Iterator[Collection]:
    """A transaction that holds the lock of the collection to write to, which is made on first use."""
    actor.check_agent(agent)
    with actor.writing(user, spaces=filter(None, [actor.space]), fixed_plans=fixed_plans):
        found_agent = None if agent is None else access_agent(actor, agent)
        space = None if actor.space is None else lock_space(actor, actor.space)
        check_member(actor, user, [actor.space])
        found_user = None if user is None else ensure_user(actor, user)
        ids = (one.pk if one else None for one in (found_user, found_agent, space))
        collection = next(iter(_locked_by_owner(actor.tenant_id, *ids)), None)
        if collection is None:
            collection, _ = Collection.objects.select_for_update(no_key=True).get_or_create(
                tenant_id=actor.tenant_id,
                user=found_user,
                agent=found_agent,
                space=space,
                defaults={"embedder": _embedder_of(space) if space else ""},
            )
        collection.user, collection.agent, collection.space = found_user, found_agent, space
        yield collection


@compiled
def _locked_by_owner(tenant: int, user: int | None, agent: int | None, space: int | None) -> QuerySet[Collection]:
    return Collection.objects.select_for_update(no_key=True).filter(tenant=tenant, user=user, agent=agent, space=space)


def _embedder_of(space: Space) -> str:
    """So that a new member's first fact can be compared with the others'."""
    others = Collection.objects.filter(space=space).exclude(embedder="")
    return others.values_list("embedder", flat=True).first() or ""


def check_learning(collection: Collection) -> None:
    """Raise if the user has paused learning."""
    if collection.user and collection.user.learning_paused:
        raise LearningPaused


@contextmanager
def locked_collection(tenant_id: int, collection_id: int, *, fixed_plans: bool = False) -> Iterator[Collection | None]:
    """A transaction that holds the lock of a collection known by its id. It gives None if that has been erased."""
    with _writing_to(tenant_id, [collection_id], fixed_plans):
        yield lock_collection(collection_id)


@contextmanager
def locked_collections(tenant_id: int, collection_ids: Iterable[int]) -> Iterator[None]:
    """A transaction that locks several collections in one order, so that two batches cannot wait for each other."""
    wanted = list(set(collection_ids))
    with _writing_to(tenant_id, wanted, False):
        lock_collections(wanted)
        yield


@contextmanager
def _writing_to(tenant_id: int, collection_ids: list[int], fixed_plans: bool) -> Iterator[None]:
    owners = read_once(tenant_id, OWNERS_OF, [collection_ids])
    with ExitStack() as waits:
        for _, user, _ in owners:
            waits.enter_context(after_other_writes(tenant_id, user))
        waits.enter_context(after_writes_in(tenant_id, (space for _, _, space in owners if space)))
        with tenant_scope(tenant_id, fixed_plans=fixed_plans):
            yield


@contextmanager
def writing_everywhere(actor: Actor, user: str | None) -> Iterator[None]:
    """A transaction that is going to lock all that a user has, in their spaces too."""
    with actor.transaction():
        spaces = list(all_collections_of(actor, user, None).exclude(space=None).values_list("space__name", flat=True))
    with actor.writing(user, spaces=spaces):
        yield


def lock_collection(collection_id: int) -> Collection | None:
    return next(iter(lock_collections([collection_id])), None)


def lock_collections(collection_ids: Iterable[int]) -> list[Collection]:
    """Lock spaces, then users, then collections, in a transaction that the above or `Actor.writing` has begun.

    A space's lock covers all its members' collections there, since one member's fact may replace another's.
    """
    wanted = sorted(set(collection_ids))
    run_prepared(LOCK_SPACES, [wanted])
    run_prepared(LOCK_USERS, [wanted])
    return _locked_by_id(wanted)


@compiled
def _locked_by_id(ids: list[int]) -> QuerySet[Collection]:
    return Collection.objects.filter(pk__in=ids).select_for_update(no_key=True).order_by("pk")


def owner_ids(collection: Collection) -> Owner:
    """Its user, agent and space, as callers know them."""
    user, agent, space = collection.user, collection.agent, collection.space
    return Owner(
        user=user.external_id if user else None,
        agent=agent.name if agent else None,
        space=space.name if space else None,
        author_name=user.known_as if user and space else None,
    )


def own_collection(actor: Actor, user: str, agent: str) -> list[int]:
    """The id of the one that holds this user's conversations with this agent, if there is one."""
    actor.check_agent(check_id(agent, "agent"))
    actor.check_user(user)
    check_member(actor, user, [actor.space])
    wanted = {"tenant": actor.tenant_id, "user": user, "agent": agent, "space": actor.space}
    if not (rows := read_once(actor.tenant_id, OWN_COLLECTION, wanted)):
        raise no_such_agent()
    return [key for (key,) in rows if key]


def collections_of(actor: Actor, user: str | None, agent: str | None) -> QuerySet[Collection]:
    """A user's collections where the actor writes, as one agent sees them, or with no agent as all do.

    No user: the agent's own.
    """
    actor.check_agent(agent)
    if actor.space is None:
        return _of_user(actor, user, agent).filter(space=None)
    check_member(actor, user, [actor.space])
    return _of_user(actor, user, agent).filter(space__name=actor.space)


def readable_collections(actor: Actor, user: str | None, agent: str | None) -> QuerySet[Collection]:
    """The same, with what the user has put in the spaces that they are in."""
    check_member(actor, user, actor.spaces or ())
    collections = all_collections_of(actor, user, agent)
    return collections.filter(Q(space=None) | Q(space__in=actor.spaces_joined_by(user))) if user else collections


def listed_collections(actor: Actor, user: str | None, agent: str | None) -> QuerySet[Collection]:
    """The same, with what the other members have put in the spaces that the actor names."""
    own = readable_collections(actor, user, agent)
    if not (named := list(filter(None, actor.spaces or ()))):
        return own
    return own | _of_agent(actor, agent).filter(space__name__in=named)


def all_collections_of(actor: Actor, user: str | None, agent: str | None) -> QuerySet[Collection]:
    """For forgetting and export, which also reach what the user has put in a space that they have left."""
    collections = _of_user(actor, user, agent).filter(actor.in_its_spaces())
    return collections.filter(space=None) if user is None and actor.spaces is None else collections


def _of_user(actor: Actor, user: str | None, agent: str | None) -> QuerySet[Collection]:
    actor.check_user(user)
    collections = _of_agent(actor, agent)
    return collections.filter(user=None) if user is None else collections.filter(user__external_id=user)


def _of_agent(actor: Actor, agent: str | None) -> QuerySet[Collection]:
    collections = Collection.objects.filter(tenant_id=actor.tenant_id)
    if (agent := actor.agent if agent is None else agent) is None:
        return collections
    actor.check_agent(agent)
    return collections.filter(Q(agent=agent_key(actor, agent)) | Q(agent=None))
