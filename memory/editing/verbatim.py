"""Stores a text as it is, compared with nothing but its exact copy."""

from typing import Any
from uuid import uuid4

from agents.access.actor import Actor
from agents.access.directory import access_agent
from memory.editing.adding import add_memory
from memory.editing.fields import clean_fields
from memory.models import LEARNED_KINDS, Collection, Memory, Status
from memory.store.owners import collections_of
from memory.store.passing import is_passing


class AlreadyStored(Exception):
    def __init__(self, memory: Memory) -> None:
        self.memory = memory


def store_verbatim(actor: Actor, *, user: str, agent: str, id_prefix: str, **fields: Any) -> tuple[Memory, bool]:
    """Returns the memory, and whether it is new. A copy has the same value in each of `fields`."""
    wanted = {"expires_at": None} | clean_fields(fields, mask=access_agent(actor, agent).mask_secrets)

    def stop_at_a_copy(collection: Collection) -> None:
        own = Memory.objects.filter(collection__in=collections_of(actor, user, agent), status=Status.ACTIVE)
        # A passing copy will not do: decay would take it.
        if copy := own.filter(kind__in=LEARNED_KINDS, **wanted).exclude(is_passing()).first():
            raise AlreadyStored(copy)

    # An id of its own keeps it apart from the same words with other metadata.
    own_id = id_prefix + uuid4().hex
    try:
        return add_memory(
            actor, user=user, agent=agent, external_id=own_id, reconcile=False, guard=stop_at_a_copy, **fields
        )
    except AlreadyStored as found:
        return found.memory, False
