"""Finds the collections that belong to a user and an agent."""

from django.db.models import Q, QuerySet

from agents.actor import Actor
from agents.directory import access_agent, agent_key, ensure_user
from agents.models import EndUser
from memory.models import Collection


def open_collection(actor: Actor, user: str | None, agent: str | None) -> Collection:
    """The collection to write to, made on first use and locked until the transaction ends."""
    actor.check_user(user)
    actor.check_agent(agent)
    found_agent = None if agent is None else access_agent(actor, agent)
    found_user = None if user is None else ensure_user(actor, user)
    collections = Collection.objects.select_for_update(no_key=True)
    collection, _ = collections.get_or_create(tenant_id=actor.tenant_id, user=found_user, agent=found_agent)
    collection.user, collection.agent = found_user, found_agent
    return collection


def lock_collection(collection_id: int) -> Collection | None:
    """Takes the locks of `open_collection`, in the same order. None if it has been erased."""
    collections = Collection.objects.filter(pk=collection_id)
    list(EndUser.objects.select_for_update(no_key=True).filter(pk__in=collections.values("user")))
    return collections.select_for_update(no_key=True).first()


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
