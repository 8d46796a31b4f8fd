"""The latest messages that fit some limits."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from agents.base.compiled import compiled
from agents.models import Agent
from agents.providers.completions import PromptMessage, ToolCall
from memory.models import Message, Role, Session
from memory.text.secrets import safe_for_prompt
from memory.text.tokens import count_tokens, shorten

MESSAGE_OVERHEAD = 6  # tokens that a chat template puts around a message
MOST_MESSAGES = 1_000
LONG_ARGUMENTS, LEFT_OUT = 200, '{"note": "Too long to show."}'
# What was listed may have changed since, and would come back as if it were current.
IN_PLACE_OF_LISTING = "(Answered from memory.)"


@dataclass(frozen=True)
class Said:
    """A message, in values that JSON can hold."""

    pk: int
    id: str
    position: int
    role: str
    content: str
    at: str = ""
    name: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    tool_call_id: str = ""
    listing: bool = False
    shortened: bool = False
    provider_fields: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, message: Message) -> "Said":
        copied = (
            "pk",
            "position",
            "role",
            "content",
            "name",
            "tool_calls",
            "tool_call_id",
            "listing",
            "provider_fields",
        )
        return cls(id=message.external_id, at=message.at.isoformat(), **{key: getattr(message, key) for key in copied})

    @property
    def for_prompt(self) -> PromptMessage:
        content = IN_PLACE_OF_LISTING if self.listing else self.content
        # Providers accept only a few characters in `name`.
        named = f"{self.name}: {content}" if self.name and self.role == Role.USER else content
        tools = {"tool_calls": self.tool_calls, "tool_call_id": self.tool_call_id}
        return {"role": str(self.role), "content": named} | {key: value for key, value in tools.items() if value}

    @cached_property
    def tokens(self) -> int:
        return tokens_of(self.for_prompt)


def tokens_of(message: PromptMessage) -> int:
    calls = json.dumps(message["tool_calls"], ensure_ascii=False) if "tool_calls" in message else ""
    return MESSAGE_OVERHEAD + sum(map(count_tokens, (message["content"], calls, message.get("tool_call_id", ""))))


def total(messages: Sequence[Said]) -> int:
    return sum(said.tokens for said in messages)


@dataclass(frozen=True)
class Window:
    messages: Sequence[Said] = ()
    summary: str = ""

    def screened(self, agent: Agent) -> "Window":
        """As the agent's model may see it: without secrets, or sentences that may hold one."""
        if not agent.mask_secrets:
            return self
        messages = [replace(said, content=safe_for_prompt(said.content)) for said in self.messages]
        return Window(messages, safe_for_prompt(self.summary))


@dataclass(frozen=True)
class Limits:
    tokens: int
    messages: int = MOST_MESSAGES
    turns: int | None = None  # if set, turns are kept or dropped whole

    @classmethod
    def of_messages(cls, agent: Agent) -> "Limits":
        return cls(agent.buffer_tokens, agent.buffer_messages)

    @classmethod
    def of_turns(cls, agent: Agent) -> "Limits":
        return cls(agent.buffer_tokens, turns=agent.buffer_turns)

    @classmethod
    def of(cls, agent: Agent) -> "Limits":
        """The tightest that the agent's strategy may apply."""
        used = set(agent.buffer_tiers if agent.buffer == "composite" else [agent.buffer])
        by_turns = used & {"window", "summary"}
        messages = agent.buffer_messages if used - by_turns else MOST_MESSAGES
        tokens = agent.buffer_tokens - (summary_budget(agent) if "summary" in used else 0)
        return cls(tokens, messages, agent.buffer_turns if by_turns else None)

    @property
    def depth(self) -> int:
        """The furthest back to read. Twice the messages, as system messages and stray results take no place."""
        return min(2 * self.messages, MOST_MESSAGES)

    def read(self, session: Session, before: int | None = None) -> list[Said]:
        """Enough to fill these limits. The caller is in the tenant's scope."""
        end = session.message_count if before is None else before
        asked = Message.objects.filter(session=session, role=Role.USER, position__lt=end).order_by("-position")
        start = asked.values_list("position", flat=True)[self.turns - 1 : self.turns].first() if self.turns else None
        return latest(session, min(self.depth, end - (start or 0)), end)

    def hold(self, messages: Sequence[Said]) -> bool:
        turns = len(_turns([[said] for said in messages]))
        return len(messages) <= self.messages and turns <= (self.turns or turns) and total(messages) <= self.tokens

    def fit(self, messages: Sequence[Said]) -> list[Said]:
        """The latest that fit, oldest first. A long paste is shortened, since the next message is about it."""
        groups = with_their_results(messages)
        if self.turns:
            groups = _turns(groups)[-self.turns :]
        kept: list[Said] = []
        left = self.tokens
        for group in reversed(groups):
            if len(kept) + len(group) > self.messages:
                break
            if total(group) > left:
                could_never_fit = total(group) > self.tokens and left >= self.tokens // 4
                return squeeze(group, left) + kept if could_never_fit else kept
            kept, left = group + kept, left - total(group)
        return kept


def summary_budget(agent: Agent) -> int:
    """Part of the buffer's tokens."""
    return min(agent.summary_tokens, agent.buffer_tokens // 2)


def latest(session: Session, count: int, before: int | None = None) -> list[Said]:
    """The caller is in the tenant's scope. A system message is the application's prompt, which it sends itself."""
    end = session.message_count if before is None else before
    return [Said.of(message) for message in _between(session.pk, max(session.opening, end - count), end)]


@compiled
def _between(session: int, start: int, end: int) -> QuerySet[Message]:
    messages = Message.objects.filter(session=session, position__gte=start, position__lt=end)
    return messages.exclude(role=Role.SYSTEM).order_by("position")


def with_their_results(messages: Sequence[Said]) -> list[list[Said]]:
    """Each message, with the results of the calls in it. A result whose call is not among them is left out."""
    groups: list[list[Said]] = []
    waiting: dict[str, list[Said]] = {}
    for said in messages:
        if said.role != Role.TOOL:
            groups.append([said])
            waiting |= {call["id"]: groups[-1] for call in said.tool_calls}
        elif said.tool_call_id in waiting:
            waiting.pop(said.tool_call_id).append(said)
    return groups


def answered(messages: Sequence[Said]) -> list[Said]:
    """Without the calls that have no result, which a provider would refuse."""
    complete = []
    for first, *results in with_their_results(messages):
        done = {result.tool_call_id for result in results}
        calls = [call for call in first.tool_calls if call["id"] in done]
        if calls or first.content:
            complete += [first if calls == first.tool_calls else replace(first, tool_calls=calls), *results]
    return complete


def _turns(groups: list[list[Said]]) -> list[list[Said]]:
    """A turn begins where the user speaks."""
    turns: list[list[Said]] = []
    for group in groups:
        if not turns or group[0].role == Role.USER:
            turns.append([])
        turns[-1] += group
    return turns


def squeeze(messages: Sequence[Said], budget: int) -> list[Said]:
    """Shortens the longest of them until all fit. Empty if they cannot."""
    if sum(replace(said, content="").tokens for said in messages) > budget // 2 and total(messages) > budget:
        messages = [_without_long_arguments(said) for said in messages]
    bare = [replace(said, content="").tokens for said in messages]
    left = budget - sum(bare)
    squeezed = list(messages)
    for done, place in enumerate(sorted(range(len(messages)), key=lambda place: messages[place].tokens - bare[place])):
        said, share = messages[place], left // (len(messages) - done)
        if said.tokens - bare[place] > share:
            if not (content := shorten(said.content, share)):
                return []
            squeezed[place] = replace(said, content=content, shortened=True)
        left -= squeezed[place].tokens - bare[place]
    return squeezed if left >= 0 else []


def _without_long_arguments(said: Said) -> Said:
    """Cut anywhere, they would not be JSON."""
    calls = [
        call | {"function": call["function"] | {"arguments": LEFT_OUT}}
        if len(call["function"]["arguments"]) > LONG_ARGUMENTS
        else call
        for call in said.tool_calls
    ]
    return replace(said, tool_calls=calls) if said.tool_calls else said
