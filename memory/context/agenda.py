"""A user's open tasks and coming plans."""

from datetime import datetime

from agents.access.actor import Actor
from agents.models import Permission
from memory.context.moments import moment_for
from memory.models import Memory
from memory.recall.reach import find_reach
from memory.signals import announce_read
from memory.store.agenda import Agenda, agenda_of


def read_agenda(actor: Actor, *, user: str, agent: str, now: datetime | None = None) -> Agenda:
    actor.require(Permission.READ)
    reach = find_reach(actor, user, agent)
    with actor.transaction():
        agenda = agenda_of(reach.holds_for_user, moment_for(reach, now))
    announce_read(Memory, actor.tenant_id, (entry.memory for entry in agenda.entries))
    return agenda
