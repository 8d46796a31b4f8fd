"""A user's open tasks and coming plans."""

from datetime import datetime

from agents.access.actor import Actor
from agents.models import Permission
from memory.context.moments import moment_for
from memory.recall.reach import announce_shown, find_reach
from memory.store.agenda import Agenda, agenda_of


def read_agenda(actor: Actor, *, user: str, agent: str, now: datetime | None = None) -> Agenda:
    actor.require(Permission.READ)
    reach = find_reach(actor, user, agent)
    with actor.transaction():
        agenda = agenda_of(reach.holds_for_user, moment_for(reach, now))
    announce_shown(actor, reach, [entry.memory for entry in agenda.entries])
    return agenda
