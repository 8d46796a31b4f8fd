"""Tests the connection: asks each of an agent's models for what it will be used for."""

import time
from collections.abc import Callable
from functools import partial

from agents.errors import ProviderError
from agents.models import Agent
from agents.providers.completions import PromptMessage
from agents.providers.embeddings import embed
from agents.providers.language import chat_model, complete, memory_model, summary_model
from agents.providers.schemas import REFUSED, complete_with_schema, read_answer

GREETING = [{"role": "user", "content": "Answer with one word: ready?"}]
CALL_IT: list[PromptMessage] = [{"role": "user", "content": "Call the tool `ping`, and then say what it answered."}]
PING = {"name": "ping", "description": "Tests the connection.", "parameters": {"type": "object", "properties": {}}}
LIST_THEM = [{"role": "user", "content": 'Answer with JSON only, and list two colours: {"colours": ["...", "..."]}'}]
COLOURS = {
    "type": "object",
    "properties": {"colours": {"type": "array", "items": {"type": "string"}}},
    "required": ["colours"],
    "additionalProperties": False,
}
NO_MODEL = "No language model was called, because none is connected or named."
NO_TOOL_CALL = "It did not call the tool that it was asked to."
NO_TOOLS = "It refuses tools, so chat goes without them."
NO_JSON = "It did not answer with the JSON that it was asked for, so learning with it may fail."


def falls_short(report: str) -> bool:
    """Whether `try_models` found something missing, though nothing failed."""
    return any(finding in report for finding in (NO_MODEL, NO_TOOL_CALL, NO_TOOLS, NO_JSON))


def try_models(agent: Agent) -> str:
    reports = try_language_models(agent) or [NO_MODEL]
    return " ".join([f"Agent {agent.name}:", *reports, _report("The embedder", partial(embed, ["Ready?"]))])


def try_language_models(agent: Agent) -> list[str]:
    """A sentence or more for each. Raises if one cannot do its job."""
    reports = []
    for name in dict.fromkeys(filter(None, (chat_model(agent), memory_model(agent), summary_model(agent)))):
        reports.append(_report(name, partial(complete, name, GREETING, agent=agent)))
        try:
            reports += [_try_a_tool(agent, name)] if name == chat_model(agent) and agent.tool_rounds else []
            reports += [_try_a_schema(agent, name)] if name == memory_model(agent) else []
        except ProviderError as error:
            raise ProviderError(f"{name} answers, but failed with a tool or a schema. {error}") from None
    return reports


def _report(name: str, trial: Callable[[], object]) -> str:
    began = time.monotonic()
    try:
        trial()
    except ProviderError as error:
        raise ProviderError(f"{name} failed. {error}") from None
    return f"{name} answered in {(time.monotonic() - began) * 1000:,.0f} ms."


def _try_a_tool(agent: Agent, model: str) -> str:
    """Both halves, since providers mostly object to the second. Chat also works with no tools."""
    ask = partial(complete, model, agent=agent, tools=[{"type": "function", "function": PING}])
    try:
        said = ask(CALL_IT)
    except ProviderError as error:
        if error.upstream_status not in REFUSED:
            raise
        return NO_TOOLS
    if not said.tool_calls:
        return NO_TOOL_CALL
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "pong"} for call in said.tool_calls]
    ask([*CALL_IT, said.message, *results])
    return "It calls tools."


def _try_a_schema(agent: Agent, model: str) -> str:
    said, took_it = complete_with_schema(agent, model, LIST_THEM, COLOURS)
    try:
        read_answer(said.text, "colours")
    except ProviderError:
        return NO_JSON
    return "It follows a schema." if took_it else "It refuses a schema, but writes JSON without one."
