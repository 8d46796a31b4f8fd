"""The model's part of a turn: it writes, calls tools, and writes on."""

import json
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from agents.access.directory import time_zone_of
from agents.errors import ProviderError
from agents.models import Agent
from agents.providers.completions import Completion, PromptMessage, ToolCall
from agents.providers.language import chat_model, complete, quirks_of, stream
from agents.providers.own_fields import storable_fields_of
from agents.providers.quirks import Quirk
from agents.providers.schemas import is_refusal
from chat.prompt import Prompt, build_prompt
from chat.tools.execution import READING, Outcome, Toolbox, offered
from memory.buffers.window import Said, tokens_of
from memory.conversations.drafts import NewMessage
from memory.conversations.run_queue import queue_evicted
from memory.conversations.sessions import is_paused
from memory.conversations.tool_calls import function_calls
from memory.models import Message, Role
from memory.recall import Hit
from memory.replies import Work, forgotten_since
from memory.text.tokens import count_tokens

MOST_CALLS = 8  # in one round
NO_TOOLS = "The language model refused the request with tools, so it was asked without them."


class StreamEvent(NamedTuple):
    name: str
    data: dict[str, Any]


@dataclass
class Answer:
    text: str = ""
    hits: list[Hit] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)
    work: Work = field(default_factory=Work)
    unstored: str = ""  # shown after the text, once, and kept nowhere: what has just been forgotten


def converse(
    toolbox: Toolbox, agent: Agent, asked: Message, *, streaming: bool
) -> Generator[StreamEvent, None, Answer]:
    """Have the model answer, running the tools that it calls."""
    tools, reserved = _tools_for(toolbox, agent, asked)
    prompt = _prompt(toolbox, agent, asked, reserved)
    work = Work(prompt.plan.history, "\n".join(prompt.plan.summary), model=chat_model(agent))
    answer = Answer(hits=list(prompt.context.hits), degraded=prompt.degraded, work=work)
    steps: list[Said] = []
    earlier: list[PromptMessage] = []  # of this turn, as the provider wrote them
    for rounds_left in range(agent.tool_rounds if tools else 0, -1, -1):
        # With no tools in its last round, the model has to answer.
        messages = replace(prompt, steps=steps).messages(earlier)
        said = yield from _ask(agent, answer, messages, tools if rounds_left else [], streaming)
        work.provider_fields = fields_to_store(said, work.model)
        calls = function_calls(said.tool_calls[:MOST_CALLS])
        if not (calls and rounds_left) or said.shortfall:
            break
        if sum(len(call["function"]["arguments"]) for call in calls) > settings.MAX_MESSAGE_CHARS:
            raise ProviderError("The language model's tool calls are too long.")
        earlier.append(said.message)
        steps.append(Said(0, "", 0, Role.ASSISTANT, said.text, tool_calls=calls))
        _keep(answer, asked, Role.ASSISTANT, "", tool_calls=calls, provider_fields=work.provider_fields)
        for call in calls:
            outcome = _run(toolbox, asked, answer, call)
            steps.append(Said(0, "", 0, Role.TOOL, outcome.content, tool_call_id=call["id"]))
            yield StreamEvent("tool", {"name": call["function"]["name"], "ok": outcome.ok})
    if not answer.text.strip():
        if said.shortfall:
            raise ProviderError(f"{said.shortfall} It has no text.", transient=False)
        raise ProviderError(
            "The language model kept calling tools." if said.tool_calls else "The language model's reply was empty."
        )
    work.shortfall = said.shortfall
    answer.text = answer.text[: settings.MAX_MESSAGE_CHARS]
    return answer


def fields_to_store(said: Completion, model: str) -> dict[str, Any]:
    """With the model's name, since another provider would refuse them."""
    return kept | {"model": model} if (kept := storable_fields_of(said.message)) else {}


def _tools_for(toolbox: Toolbox, agent: Agent, asked: Message) -> tuple[list[dict[str, Any]], int]:
    """With what their schemas cost. A small window is better spent on the conversation."""
    if not agent.tool_rounds:
        return [], 0
    tools = offered(incognito=asked.session.incognito, paused=is_paused(toolbox.actor, toolbox.user))
    cost = count_tokens(json.dumps(tools))
    return (tools, cost) if cost <= agent.prompt_budget // 3 else ([], 0)


def _prompt(toolbox: Toolbox, agent: Agent, asked: Message, reserved: int) -> Prompt:
    actor, user, session = toolbox.actor, toolbox.user, asked.session
    now = timezone.now().astimezone(time_zone_of(actor, user))
    prompt = build_prompt(
        actor,
        user=user,
        agent=agent,
        message=Said.of(asked),
        session=session,
        now=now,
        model=chat_model(agent),
        reserved=reserved,
    )
    queue_evicted(session, next((said.position for said in prompt.plan.history), asked.position), "schedule")
    return prompt


def _ask(
    agent: Agent, answer: Answer, messages: list[PromptMessage], tools: list[dict[str, Any]], streaming: bool
) -> Generator[StreamEvent, None, Completion]:
    quirks = quirks_of(agent, answer.work.model)
    extras: dict[str, Any] = {"tools": tools} if tools and Quirk.NO_TOOLS not in quirks else {}
    if streaming:
        extras["stream_options"] = {"include_usage": True}
    try:
        said = yield from _call(answer, messages, extras | {"agent": agent}, streaming)
    except ProviderError as error:
        if not extras or not is_refusal(error) or answer.work.steps:
            raise
        said = yield from _call(answer, messages, {"agent": agent}, streaming)
        quirks.add(Quirk.NO_TOOLS if "tools" in extras else Quirk.NO_STREAM_OPTIONS)
    answer.degraded += [NO_TOOLS] * (bool(tools) and Quirk.NO_TOOLS in quirks)
    answer.work.prompt_tokens += said.prompt_tokens or sum(map(tokens_of, messages))
    answer.work.completion_tokens += said.completion_tokens or count_tokens(said.text)
    return said


def _call(
    answer: Answer, messages: list[PromptMessage], extras: dict[str, Any], streaming: bool
) -> Generator[StreamEvent, None, Completion]:
    gap = "\n\n" if answer.text else ""  # after what it wrote before calling a tool
    if streaming:
        said = yield from _tokens(stream(answer.work.model, messages, **extras), gap)
    else:
        said = complete(answer.work.model, messages, **extras)
    answer.text += said.text and gap + said.text
    return said


def _tokens(pieces: Generator[str, None, Completion], gap: str) -> Generator[StreamEvent, None, Completion]:
    with closing(pieces):
        while True:
            try:
                yield StreamEvent("token", {"text": gap + next(pieces)})
            except StopIteration as end:
                return end.value
            gap = ""


def _run(toolbox: Toolbox, asked: Message, answer: Answer, call: ToolCall) -> Outcome:
    name = call["function"]["name"]
    with toolbox.actor.transaction():
        is_stale = name not in READING and forgotten_since(asked, answer.hits, answer.work)
    if is_stale:
        outcome = Outcome({"error": "The user has just had something forgotten. Store nothing in this turn."})
    else:
        outcome = toolbox.execute(name, call["function"]["arguments"])
    known = {hit.memory.pk for hit in answer.hits}
    answer.hits += [hit for hit in outcome.hits if hit.memory.pk not in known]
    # What it read is not kept twice: later turns would take the copy for current, and forgetting would chase it.
    kept = '{"note": "Shown at the time, and not kept."}' if name in READING and outcome.ok else outcome.content
    _keep(answer, asked, Role.TOOL, kept, tool_call_id=call["id"])
    return outcome


def _keep(answer: Answer, asked: Message, role: Role, content: str, **fields: Any) -> None:
    steps = answer.work.steps
    steps.append(NewMessage(role, content, f"step-{asked.position}-{len(steps)}", off_record=True, **fields))
