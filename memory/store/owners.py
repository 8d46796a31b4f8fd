"""Finds the collections that belong to a user and an agent, and locks them for writing."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from django.db.models import Q, QuerySet

from agents.access.actor import Actor
from agents.access.directory import access_agent, agent_key, ensure_user
from agents.errors import LearningPaused
from agents.models import EndUser
from agents.runtime.writers import after_other_writes
from agents.scope import read_once, tenant_scope
from memory.models import Collection

USERS_OF = """
    SELECT DISTINCT owner.id, owner.external_id FROM memory_collection collection
    LEFT JOIN agents_enduser owner ON owner.id = collection.user_id WHERE collection.id = ANY(%s) ORDER BY owner.id
"""


@contextmanager
def open_collection(
    actor: Actor, user: str | None, agent: str | None, *, fixed_plans: bool = False
) -> Iterator[Collection]:
    """A transaction that holds the lock of the collection to write to, which is made on first use."""
    actor.check_agent(agent)
    with actor.writing(user, fixed_plans=fixed_plans):
        found_agent = None if agent is None else access_agent(actor, agent)
        found_user = None if user is None else ensure_user(actor, user)
        collections = Collection.objects.select_for_update(no_key=True)
        collection, _ = collections.get_or_create(tenant_id=actor.tenant_id, user=found_user, agent=found_agent)
        collection.user, collection.agent = found_user, found_agent
        yield collection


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
    """A transaction that locks several collections, user by user, so that two batches cannot wait for each other."""
    wanted = list(set(collection_ids))
    with _writing_to(tenant_id, wanted, False):
        for collection_id in (
            Collection.objects.filter(pk__in=wanted).order_by("user", "pk").values_list("pk", flat=True)
        ):
            lock_collection(collection_id)
        yield


@contextmanager
def _writing_to(tenant_id: int, collection_ids: list[int], fixed_plans: bool) -> Iterator[None]:
    with ExitStack() as waits:
        for _, user in read_once(tenant_id, USERS_OF, [collection_ids]):
            waits.enter_context(after_other_writes(tenant_id, user))
        with tenant_scope(tenant_id, fixed_plans=fixed_plans):
            yield


def lock_collection(collection_id: int) -> Collection | None:
    """Lock a collection, and first its user, in a transaction that the above or `Actor.writing` has begun."""
    collections = Collection.objects.filter(pk=collection_id)
    list(EndUser.objects.select_for_update(no_key=True).filter(pk__in=collections.values("user")))
    return collections.select_for_update(no_key=True).first()


def owner_ids(collection: Collection) -> tuple[str | None, str | None]:
    """Its user's id and its agent's name, as callers know them."""
    return collection.user.external_id if collection.user else None, collection.agent.name if collection.agent else None


def own_collection(actor: Actor, user: str, agent: str) -> QuerySet[Collection]:
    """The one that holds this user's conversations with this agent, if there is one."""
    return collections_of(actor, user, agent).exclude(agent=None)


def collections_of(actor: Actor, user: str | None, agent: str | None) -> QuerySet[Collection]:
    """A user's collections as one agent sees them, or with no agent as all do. No user: the agent's own."""
    actor.check_user(user)
    actor.check_agent(agent)
    collections = Collection.objects.filter(tenant_id=actor.tenant_id)
    collections = collections.filter(user=None) if user is None else collections.filter(user__external_id=user)
    return collections if agent is None else collections.filter(Q(agent=agent_key(actor, agent)) | Q(agent=None))
