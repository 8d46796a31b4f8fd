"""Stores a record under the caller's own id, in place of whatever that id held."""

from contextlib import suppress
from typing import Any

from django.utils import timezone

from agents.access.actor import Actor
from agents.base.validation import check_id
from agents.errors import NotFound
from agents.models import Permission
from agents.runtime.writers import after_other_writes
from memory.editing.adding import add_memory
from memory.editing.revising import revise_memory
from memory.models import Collection, Memory, Status
from memory.store import tombstones
from memory.store.owners import collections_of
from memory.store.reads import ShownMemory
from memory.text.secrets import mask_within

RESET = "kind summary category tags metadata importance confidence pinned explicit expires_at".split()
CURRENT = {"status": Status.ACTIVE, "archived_at": None, "valid_until": None, "replaced_by_id": None}


class Taken(Exception):
    """Another process stored the id first."""


def put_memory(
    actor: Actor, *, user: str | None, agent: str | None, external_id: str, **fields: Any
) -> tuple[ShownMemory, bool]:
    """Returns it, and whether it is new. It is compared with nothing. Fields left out get their defaults."""
    actor.require(Permission.WRITE)
    actor.check_user(user)
    own = collections_of(actor, user, agent).filter(agent__isnull=agent is None)
    held = Memory.objects.filter(collection__in=own, external_id=check_id(external_id, "id"))

    def make_room(collection: Collection) -> None:
        if held.exists():
            raise Taken
        # Unlike a repeated write, this asks for the record to be there, even if it was once forgotten.
        for text in {fields["text"], mask_within(fields["text"])}:
            tombstones.take_back_record(collection, Memory(text=text, external_id=external_id))

    with after_other_writes(actor.tenant_id, user):
        while True:
            with actor.transaction():
                known = held.first()
            if known is None:
                with suppress(Taken):
                    owner: dict[str, Any] = {"user": user, "agent": agent, "external_id": external_id}
                    return add_memory(actor, **owner, reconcile=False, guard=make_room, **fields)
            else:
                with suppress(NotFound):  # forgotten meanwhile
                    return revise_memory(actor, known.uuid, **_replacing(known, fields)), False


def _replacing(known: Memory, fields: dict[str, Any]) -> dict[str, Any]:
    blank = Memory()
    moment = {"occurred_at": timezone.now()} if fields["text"].strip() != known.text else {}
    return {name: getattr(blank, name) for name in RESET} | moment | fields | CURRENT
