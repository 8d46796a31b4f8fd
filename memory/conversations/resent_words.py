"""Keeps forgotten words out of the store when a client still has them, and sends them again in its history."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from agents.access.actor import Actor
from agents.providers.completions import ToolCall
from memory.conversations.drafts import NewMessage
from memory.conversations.replays import lost_from
from memory.conversations.tool_calls import change_arguments
from memory.models import Role
from memory.store.owners import all_collections_of
from memory.store.tombstones import Screen
from memory.text.echoes import BLANK, Closeness, Echoes


@dataclass
class Unkept:
    """Sentences that a client's history shows its model, and that we do not keep. A reply may repeat them."""

    forgotten: list[str] = field(default_factory=list)
    unrecorded: list[str] = field(default_factory=list)  # perhaps erased, perhaps said elsewhere

    def blanked(self, text: str, calls: Sequence[ToolCall] = ()) -> tuple[str, list[ToolCall]]:
        kept = list(calls)
        for echoes, closeness in self._echoes:
            for span in reversed(echoes.spans_in(text, closeness)):
                text = text[: span.start] + BLANK + text[span.end :]
            kept = _blank_calls(kept, echoes, closeness)
        return text, kept

    def from_replies(self, messages: Sequence[NewMessage]) -> list[NewMessage]:
        """What the user says is left alone, since they may tell it again on purpose."""
        return [
            said if said.role == Role.USER else _reworded(said, *self.blanked(said.content, said.tool_calls))
            for said in messages
        ]

    @cached_property
    def _echoes(self) -> list[tuple[Echoes, Closeness]]:
        kinds = ((self.forgotten, Closeness.EXPOSED), (self.unrecorded, Closeness.ELSEWHERE))
        return [(Echoes.of(texts), closeness) for texts, closeness in kinds if texts]


def _blank_calls(calls: list[ToolCall], echoes: Echoes, closeness: Closeness) -> list[ToolCall]:
    return change_arguments(calls, lambda value: echoes.blank_json(value, closeness))


def _reworded(said: NewMessage, content: str, calls: list[ToolCall]) -> NewMessage:
    return replace(said, content=content, tool_calls=calls, identified_by=said.identified_by or said)


def screen_history(actor: Actor, user: str, history: Sequence[NewMessage]) -> list[NewMessage]:
    """Blank what the user has had forgotten, in messages that were said before the turn that brings them."""
    with actor.transaction():
        screen = Screen(all_collections_of(actor, user, None), None)
    return [
        _reworded(
            said,
            screen.blanked(said.content, said.at),
            [screen.blanked_call(call, said.at) for call in said.tool_calls],
        )
        for said in history
    ]


def screen_conversation(actor: Actor, user: str, messages: Sequence[NewMessage]) -> list[NewMessage]:
    """For a conversation that names no session, and so cannot be compared with one. Its last turn counts as new."""
    if not (start := turn_start(messages)):
        return list(messages)
    history = screen_history(actor, user, messages[:start])
    pairs = zip(messages, history, strict=False)
    lost = [words for sent, kept in pairs if BLANK in kept.content for words in lost_from(sent.content, kept.content)]
    return Unkept(lost).from_replies([*history, *messages[start:]])


def turn_start(messages: Sequence[NewMessage]) -> int:
    """Where the user's latest unbroken run of messages begins. A system prompt before it is no history."""
    start = max((place for place, message in enumerate(messages) if message.role == Role.USER), default=0)
    while start and messages[start - 1].role in (Role.USER, Role.SYSTEM):
        start -= 1
    return start
