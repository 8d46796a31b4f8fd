"""What a model is shown, and how its budget is shared out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import dropwhile, pairwise
from typing import Any

from django.conf import settings
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent, time_zone_of
from agents.base.validation import check_time, clean_text
from agents.models import Agent, Permission
from agents.providers.completions import PromptMessage
from agents.providers.own_fields import restored
from agents.providers.roles import NOTHING_SAID, alternating, joined_content
from memory.buffers.strategies import window_of
from memory.buffers.window import MESSAGE_OVERHEAD, Limits, Said, Window, answered, latest, squeeze, tokens_of, total
from memory.context import Context, build_context
from memory.context.blocks import LEAST_WORDS, block, frame_cost
from memory.conversations.sessions import find_session, in_its_place
from memory.models import Message, Role, Session
from memory.signals import announce_read
from memory.store.filters import Filters
from memory.text.dates import local_time
from memory.text.quoting import as_data
from memory.text.secrets import MASK, mask_secrets
from memory.text.terms import fold
from memory.text.tokens import count_tokens, shorten

INCOGNITO = "This chat is incognito: you will remember nothing of it afterwards."
MESSAGE_SHORTENED = "The message was shortened to fit the agent's context_window."
SYSTEM_OVERHEAD = MESSAGE_OVERHEAD + 4  # and the blank lines between its parts
DROPPED_AT_ONCE = 10  # messages


@dataclass(frozen=True)
class PromptPlan:
    """Every part but the memories, cut to fit, and the room that is left for those."""

    budget: int
    system: str
    summary: list[str]
    history: list[Said]
    message: Said
    memory_tokens: int
    shortened: list[str] = field(default_factory=list)  # in words for an operator


@dataclass(frozen=True)
class Prompt:
    plan: PromptPlan
    context: Context
    steps: Sequence[Said] = ()  # this turn's tool calls and results so far

    @cached_property
    def remembered(self) -> str:
        """The memories, and what the summary adds to them."""
        told = fold(self.context.text) if self.plan.summary else ""
        summary = [line for line in self.plan.summary if fold(line.partition(": ")[2] or line).rstrip(".!") not in told]
        return "\n\n".join(filter(None, [self.context.text, block("summary", summary)]))

    @property
    def text(self) -> str:
        """All that is remembered, for a caller who has a system prompt and a message of their own."""
        return "\n\n".join(filter(None, [self.remembered, block("conversation", _transcript(self.plan.history))]))

    def messages(self, originals: Sequence[PromptMessage] = ()) -> list[PromptMessage]:
        """What is remembered goes with the newest message, so that providers can cache all that comes before it.

        The steps push out history, and are then shortened. `originals` are the steps as the provider wrote them.
        """
        system, asked = {"role": "system", "content": self.plan.system}, self.plan.message.for_prompt
        has_message = bool(self.plan.message.content or self.steps) or MESSAGE_SHORTENED in self.plan.shortened
        if has_message:
            asked["content"] = joined_content(self.remembered, asked["content"])
        else:
            system["content"] = joined_content(self.plan.system, self.remembered)
        room = self.plan.budget - tokens_of(system) - tokens_of(asked) if self.steps else 0
        later = squeeze(self.steps, room) or Limits(room).fit(self.steps)
        history = _history(self.plan.history, room - total(later), as_text=False) if later else self.plan.history
        past, steps = ([said.for_prompt for said in part] for part in (history, later))
        messages = [system, *past, *[asked] * has_message, *restored(steps, originals)]
        return alternating(restored(messages, [said.provider_fields for said in (*history, *later)]))

    @property
    def degraded(self) -> list[str]:
        return [*self.context.degraded, *self.plan.shortened]


def plan_prompt(
    *, budget: int, memory_tokens: int, system: str, window: Window, message: Said, text_tokens: int | None = None
) -> PromptPlan:
    """Share the window between system prompt, memory, message and history.

    The system prompt may take half. Memory keeps its room, up to a third, and the message comes before history.
    """
    shortened = []
    if (fitted := shorten(system, budget // 2)) != system:
        shortened.append("The system prompt was shortened to half of the prompt's budget.")
    left = budget - count_tokens(fitted) - SYSTEM_OVERHEAD
    asked = next(iter(squeeze([message], left - min(memory_tokens, left // 3))), replace(message, name="", content=""))
    if asked != message:
        shortened.append(MESSAGE_SHORTENED)
    left -= asked.tokens
    left = left if text_tokens is None else min(left, text_tokens)
    past = left - min(memory_tokens, left // 2)
    summary = _summary_lines(window.summary, past // 3)
    summary_cost = count_tokens(block("summary", summary)) + 2 * bool(summary)
    history = _history(window.messages, past - summary_cost, as_text=text_tokens is not None)
    room = left - summary_cost - _history_cost(history, as_text=text_tokens is not None)
    most = memory_tokens if text_tokens is None else text_tokens
    return PromptPlan(budget, fitted, summary, history, asked, max(min(most, room), 0), shortened)


def _summary_lines(summary: str, room: int) -> list[str]:
    room -= frame_cost("summary") + 2
    text = "\n".join(as_data(line) for line in summary.splitlines() if line.strip())
    return shorten(text, room).splitlines() if room >= LEAST_WORDS else []


def _history(messages: Sequence[Said], room: int, *, as_text: bool) -> list[Said]:
    tokens = room
    while (history := answered(Limits(tokens).fit(answered(messages)))) and _history_cost(
        history, as_text=as_text
    ) > room:
        tokens -= max((_history_cost(history, as_text=as_text) - room) // 2, 1 + tokens // 50)
    return history


def _history_cost(history: Sequence[Said], *, as_text: bool) -> int:
    written = count_tokens(block("conversation", _transcript(history))) + 2 if as_text and history else 0
    roles = ["system", *(said.role for said in history), "user"]
    filled_in = sum(pair in (("system", "assistant"), ("tool", "user")) for pair in pairwise(roles))
    return max(total(history) + filled_in * (MESSAGE_OVERHEAD + count_tokens(NOTHING_SAID)), written)


def _transcript(history: Sequence[Said]) -> list[str]:
    lines = []
    for said in history:
        calls = [f"(calls {call['function']['name']} {call['function']['arguments']})" for call in said.tool_calls]
        lines.append(f"- {said.role}: " + as_data(" ".join([said.for_prompt["content"], *calls])))
    return lines


def build_prompt(
    actor: Actor,
    *,
    user: str,
    agent: Agent,
    message: Said,
    session: Session | None,
    now: datetime,
    model: str = "",
    reserved: int = 0,
    max_tokens: int | None = None,
    incognito: bool | None = None,
    touch: bool = True,
    filters: Filters = Filters(),  # noqa: B008 (frozen)
    min_score: float | None = None,
) -> Prompt:
    """Build the whole prompt for a turn. `reserved` tokens are kept free for the schemas of tools.

    A provider's own fields go only to the `model` that wrote them. With none, it is the caller's.
    """
    window = window_of(agent, session, message.position).screened(agent) if session else Window()
    if message.pk:  # otherwise the caller sent it only to have it back
        [message] = Window([message]).screened(agent).messages
    announce_read(Message, actor.tenant_id, window.messages)
    is_incognito = bool(incognito or (session and session.incognito))
    plan = plan_prompt(
        budget=agent.prompt_budget - reserved,
        memory_tokens=agent.memory_budget,
        system="\n\n".join(
            filter(None, [agent.system_prompt, f"Today is {now:%A, %Y-%m-%d}.", INCOGNITO * is_incognito])
        ),
        window=window,
        message=message,
        text_tokens=max_tokens,
    )
    history = plan.history if plan.summary or max_tokens else _from_a_round_place(plan.history, session)
    plan = replace(plan, history=[_for_model(said, model) for said in history])
    # The rest of a shortened message can still be recalled.
    in_view = [said for said in plan.history if not said.shortened] + [message]
    context = build_context(
        actor,
        user=user,
        agent=agent,
        query=query_from(message.content) or None,
        max_tokens=plan.memory_tokens,
        now=now,
        filters=replace(filters, except_messages=[said.pk for said in in_view if said.pk]),
        min_score=min_score,
        session=session,
        history=window.messages,
        asked=message,
        incognito=incognito,
        touch=touch,
    )
    return Prompt(plan, context)


def _from_a_round_place(history: list[Said], session: Session | None) -> list[Said]:
    """A long history that lost a message with each turn would never be cached, so it loses several at once."""
    if not session or len(history) < 3 * DROPPED_AT_ONCE or history[0].position < session.opening + 2:
        return history
    start = -(-history[0].position // DROPPED_AT_ONCE) * DROPPED_AT_ONCE
    return list(dropwhile(lambda said: said.position < start or said.role != Role.USER, history)) or history


def _for_model(said: Said, model: str) -> Said:
    return said if said.provider_fields.get("model", "") == model else replace(said, provider_fields={})


def prompt_for_query(
    actor: Actor,
    *,
    user: str,
    agent: str,
    query: str | None = None,
    session: str | None = None,
    max_tokens: int | None = None,
    now: datetime | None = None,
    **options: Any,
) -> Prompt:
    """For a caller with a model of their own, who may or may not have stored the query already.

    `options` are those of `build_prompt`.
    """
    actor.require(Permission.READ)
    actor.check_user(user)
    actor.check_agent(agent)
    query = "" if query is None else clean_text(query, "query", limit=settings.MAX_QUERY_CHARS)
    found, last, before = None, [], []
    if session is not None:
        actor = in_its_place(actor, user=user, agent=agent, session=session)
        found = find_session(actor, user=user, agent=agent, session=session)
    if found:
        with actor.transaction():
            last = list(dropwhile(lambda said: said.role != Role.USER, Limits(0, turns=1).read(found)))
            before = latest(found, 1, last[0].position) if last and MASK in last[0].content else []
    previous = before[0].content if before else ""
    is_open = last and all(said.tool_calls or said.role == Role.TOOL for said in last[1:])
    if not (is_open and last[0].content.strip() in (query.strip(), mask_secrets(query.strip(), after=previous))):
        last = [Said(0, "", found.message_count if found else 0, Role.USER, query)]
    prompt = build_prompt(
        actor,
        user=user,
        agent=access_agent(actor, agent),
        message=last[0],
        session=found,
        now=local_time(check_time(now, "now") if now else timezone.now(), time_zone_of(actor, user)),
        max_tokens=max_tokens,
        **options,
    )
    return replace(prompt, steps=answered(last[1:]))


def query_from(text: str) -> str:
    text, half = text.strip(), (settings.MAX_QUERY_CHARS - 1) // 2
    return text if len(text) <= settings.MAX_QUERY_CHARS else f"{text[:half]} {text[-half:]}"
