"""What callers do with short-term memory: read it and clear it."""

from dataclasses import dataclass

from django.db.models import F, Sum

from agents.access.actor import Actor
from agents.access.directory import access_agent
from agents.models import Permission
from memory.buffers.copies import drop_copies
from memory.buffers.strategies import window_of
from memory.buffers.window import Window, total
from memory.conversations import scratchpad
from memory.conversations.run_queue import queue_evicted
from memory.conversations.sessions import access_session, in_its_place, messages_in, read_session, sessions_of
from memory.models import Message, Session
from memory.signals import announce_read, announce_write
from memory.store.owners import lock_collection
from memory.store.shown import note_shown
from memory.text.tokens import count_tokens


@dataclass(frozen=True)
class ShortTerm:
    strategy: str
    window: Window
    statistics: dict[str, int]


def read_window(actor: Actor, *, user: str, agent: str, session: str) -> ShortTerm:
    found = read_session(actor, user=user, agent=agent, session=session)
    agent_settings = access_agent(actor, agent)
    window = window_of(agent_settings, found)
    announce_read(Message, actor.tenant_id, window.messages)
    note_shown(actor, user, [found.collection_id])
    with actor.transaction():
        used = messages_in(found).aggregate(
            prompt_tokens=Sum("prompt_tokens", default=0), completion_tokens=Sum("completion_tokens", default=0)
        )
    first = window.messages[0].position if window.messages else found.message_count
    statistics = {
        "messages": found.message_count - found.forgotten_count,
        "in_window": len(window.messages),
        "evicted": first - found.forgotten_count,
        "awaiting_consolidation": found.message_count - found.claimed_count,
        "window_tokens": total(window.messages),
        "summary_tokens": count_tokens(window.summary),
        "token_limit": agent_settings.buffer_tokens,
    }
    return ShortTerm(agent_settings.buffer, window, statistics | used)


def clear_windows(actor: Actor, *, user: str, agent: str, session: str | None) -> int:
    """Empties the window, summary and scratchpad of one session, or with None of all. Nothing is forgotten."""
    actor.require(Permission.WRITE)
    actor = actor if session is None else in_its_place(actor, user=user, agent=agent, session=session)
    with actor.writing(user, spaces=filter(None, [actor.space])):
        sessions = sessions_of(actor, user, agent)
        if session is not None:
            sessions = sessions.filter(pk=access_session(actor, user=user, agent=agent, session=session).pk)
        for collection_id in set(sessions.values_list("collection", flat=True)):
            lock_collection(collection_id)
        cleared = list(sessions)
        for found in cleared:
            queue_evicted(found, found.message_count, actor.label)
            scratchpad.clear(found)
        drop_copies(sessions)
        sessions.update(cleared_count=F("message_count"))
        announce_write(Session, "cleared", actor.tenant_id, cleared)
    return len(cleared)
