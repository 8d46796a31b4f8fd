"""Takes messages back, as when a turn is edited or a reply regenerated.

What only they taught goes, and what that had replaced is current again. Unlike a forget it leaves no mark, so the same
words may come back.
"""

from collections.abc import Sequence

from django.db.models import F, Max
from django.db.models.functions import Least

from agents.access.actor import Actor
from agents.errors import NotFound
from agents.models import Permission
from memory.buffers.copies import drop_copies
from memory.consolidation.undo import hand_back_replaced
from memory.conversations.sessions import find_message, in_its_place
from memory.conversations.titles import clear_titles_if_empty
from memory.forgetting.sources import gaps_in, resting_on
from memory.models import ConsolidationRun, Decision, Memory, Message, Role, Session, Source
from memory.store import index
from memory.store.graph import store as graph
from memory.store.owners import locked_collection
from memory.text.echoes import BLANK


def withdraw_message(actor: Actor, *, user: str, agent: str, session: str, id: str) -> None:
    actor.require(Permission.ERASE)
    actor = in_its_place(actor, user=user, agent=agent, session=session)
    message = find_message(actor, user=user, agent=agent, session=session, id=id)
    if message is None or message.position < message.session.forgotten_count:
        raise NotFound("No such message.")
    withdraw(actor, message.session, [message.pk])


def withdraw(actor: Actor, session: Session, message_ids: Sequence[int]) -> None:
    """A user's message that lost words to a forget stays as a blank, since its id is what keeps those out."""
    with locked_collection(actor.tenant_id, session.collection_id) as collection:
        if collection is None or not Session.objects.filter(pk=session.pk).exists():
            return
        session.refresh_from_db()
        messages = Message.objects.filter(session=session, pk__in=message_ids, position__gte=session.forgotten_count)
        plan = resting_on(messages)
        plan.memories = {key: memory for key, memory in plan.memories.items() if not memory.pinned}
        hand_back_replaced(plan.memories)
        entities = graph.entities_of(list(plan.memories.values()))
        index.remove(collection, Memory.objects.filter(pk__in=plan.memories))
        graph.prune(entities)
        Memory.objects.filter(session=session, position__in=messages.values("position")).update(position=None)
        Decision.objects.filter(message__in=messages).delete()
        Source.objects.filter(message__in=messages).delete()
        messages.filter(role=Role.USER, content__contains=BLANK).update(content=BLANK)
        messages.exclude(role=Role.USER, content=BLANK).delete()
        ConsolidationRun.objects.filter(session=session).exclude(raw_output=[]).update(raw_output=[])
        drop_copies(Session.objects.filter(pk=session.pk))
        _close_up(session)
        session.refresh_from_db()


def _close_up(session: Session) -> None:
    """The next message takes the place of those at the end, so that it stands beside what it answers."""
    last = Message.objects.filter(session=session).aggregate(last=Max("position", default=-1))["last"]
    end = max(last + 1, session.forgotten_count)
    counts = {name: Least(F(name), end) for name in ("message_count", "claimed_count", "cleared_count")}
    gaps = gaps_in(session, session.forgotten_count, end)
    Session.objects.filter(pk=session.pk).update(**counts, withdrawn_count=gaps)
    clear_titles_if_empty(Session.objects.filter(pk=session.pk))
    ConsolidationRun.objects.filter(session=session, end__gt=end).update(
        **{name: Least(F(name), end) for name in ("start", "reached", "end")}
    )
