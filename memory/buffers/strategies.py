"""The conversation strategies. Every message is in PostgreSQL before any of them hears of it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from django.conf import settings
from django.utils.module_loading import import_string

from agents.errors import Conflict
from agents.models import Agent, TierReads
from agents.scope import tenant_scope
from memory.buffers import cache, summary
from memory.buffers.window import Limits, Said, Window, latest
from memory.models import Message, Role, Session
from memory.text.tokens import count_tokens

logger = logging.getLogger(__name__)


class Strategy(Protocol):
    """What RECALLERY_BUFFERS may list. It is built with the agent, and called outside any transaction."""

    def read(self, session: Session, before: int) -> Window | None:
        """What to show of the messages whose position is under `before`. None is a miss."""

    def write(self, session: Session, messages: Sequence[Said]) -> None:
        """These have just been stored."""


@dataclass
class Buffer:
    agent: Agent

    def limits(self) -> Limits:
        return Limits.of_messages(self.agent)

    def read(self, session: Session, before: int) -> Window:
        limits = self.limits()
        with tenant_scope(session.tenant_id):
            return Window(limits.fit(limits.read(session, before)))

    def write(self, session: Session, messages: Sequence[Said]) -> None:
        """PostgreSQL has them already."""


class SlidingWindow(Buffer):
    def limits(self) -> Limits:
        return Limits.of_turns(self.agent)


class Summarizing(SlidingWindow):
    def limits(self) -> Limits:
        return summary.active_limits(self.agent)

    def read(self, session: Session, before: int) -> Window:
        window = super().read(session, before)
        start = window.messages[0].position if window.messages else before
        return replace(window, summary=summary.up_to(self.agent, session, start))

    def write(self, session: Session, messages: Sequence[Said]) -> None:
        summary.update_if_due(self.agent, session)


class Cached(Buffer):
    def read(self, session: Session, before: int) -> Window | None:  # type: ignore[override]
        # One more than the limits need, since chat reads what came before the message that it has just stored.
        held = cache.load(session, session.message_count, self.limits().depth + 1)
        if held is None or before < session.message_count - 1:
            return None
        first = before - self.limits().depth
        return Window(self.limits().fit([said for said in held if first <= said.position < before]))

    def write(self, session: Session, messages: Sequence[Said]) -> None:
        depth = self.limits().depth + 1
        held = cache.load(session, messages[0].position, depth)
        if held is None:
            with tenant_scope(session.tenant_id):
                held = latest(session, depth, messages[0].position)
        added = [said for said in messages if said.role != Role.SYSTEM]
        cache.save(session, messages[-1].position + 1, depth, [*held, *added])


class Composite(Buffer):
    def tiers(self) -> list[Strategy]:
        return [strategy_called(name, self.agent) for name in self.agent.buffer_tiers]

    def read(self, session: Session, before: int) -> Window:
        windows = (tier.read(session, before) for tier in self.tiers())
        if self.agent.buffer_reads == TierReads.FIRST_HIT:
            return next(filter(None, windows), None) or Buffer.read(self, session, before)
        # A tier that misses must not take its messages with it.
        found = [window or Buffer.read(self, session, before) for window in windows]
        by_position = {said.position: said for window in reversed(found) for said in window.messages}
        text = next((window.summary for window in found if window.summary), "")
        limits = Limits(self.agent.buffer_tokens - count_tokens(text))
        return Window(limits.fit([by_position[position] for position in sorted(by_position)]), text)

    def write(self, session: Session, messages: Sequence[Said]) -> None:
        for tier in self.tiers():
            _write_safely(tier, session, messages)


BUILT_IN = {"buffer": Buffer, "window": SlidingWindow, "summary": Summarizing, "composite": Composite, "cache": Cached}


def strategy_called(name: str, agent: Agent) -> Strategy:
    if name in BUILT_IN:
        return BUILT_IN[name](agent)
    if name not in settings.BUFFERS:
        raise Conflict(f"The agent's strategy {name} is no longer listed in RECALLERY_BUFFERS.")
    return import_string(name)(agent)


def window_of(agent: Agent, session: Session, before: int | None = None) -> Window:
    """Read a session's short-term memory through the agent's strategy."""
    before = session.message_count if before is None else before
    return strategy_called(agent.buffer, agent).read(session, before) or Buffer(agent).read(session, before)


def tell_strategy(agent: Agent, session: Session, messages: Sequence[Message]) -> None:
    """Tell the agent's strategy of messages that have been committed."""
    if agent.buffer in BUILT_IN or agent.buffer in settings.BUFFERS:
        _write_safely(strategy_called(agent.buffer, agent), session, list(map(Said.of, messages)))


def _write_safely(strategy: Strategy, session: Session, messages: Sequence[Said]) -> None:
    """The messages are stored, so their request must not be told that it failed."""
    try:
        strategy.write(session, messages)
    except Exception as error:
        logger.error("%s failed to take new messages: %s", type(strategy).__name__, type(error).__name__)
