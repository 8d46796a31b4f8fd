"""Erasing keeps nothing, not even an id."""

from collections import Counter

from agents.actor import Actor
from agents.directory import visible_users
from agents.errors import Forbidden
from agents.models import Scope
from memory.buffers import cache
from memory.forgetting.receipts import Forgotten
from memory.models import Memory, Session
from memory.signals import announce_write


def erase_user(actor: Actor, user: str) -> Forgotten:
    """Delete everything about a user, with their id and the keys bound to them."""
    actor.require(Scope.ERASE)
    actor.check_user(user)
    if actor.agent:
        raise Forbidden("Erasure spans all agents, so a key that is bound to one cannot do it.")
    with actor.scope():
        users = visible_users(actor).filter(external_id=user)
        list(users.select_for_update())
        cache.discard(Session.objects.filter(collection__user__in=users).values_list("pk", flat=True))
        memories = Memory.objects.filter(collection__user__in=users).only("pk")
        announce_write(Memory, "removed", actor.tenant_id, memories)
        counts = Counter(memories.delete()[1])
        counts.update(users.delete()[1])
    return Forgotten(counts=counts)
