"""Asks a model for JSON of a given shape, as strictly as its provider allows, and finds the JSON in its answer."""

import json
import re
from typing import Any

from agents.errors import PromptTooLong, ProviderError
from agents.models import Agent
from agents.providers.completions import Completion, PromptMessage
from agents.providers.language import complete, quirks_of
from agents.providers.quirks import Quirk

REFUSED = (400, 422, 501)  # how providers say that they do not take a parameter
MOST_STARTS = 50  # places tried as the start of the JSON


def is_refusal(error: ProviderError) -> bool:
    return error.upstream_status in REFUSED and not isinstance(error, PromptTooLong)


def complete_with_schema(
    agent: Agent, model: str, prompt: list[PromptMessage], schema: dict[str, Any]
) -> tuple[Completion, bool]:
    """With whether the provider took a schema. A refusal is remembered only if a plainer request then works."""
    quirks, plain = quirks_of(agent, model), _without_bounds(schema)
    attempts = [(schema, Quirk.NO_BOUNDS_IN_SCHEMAS)] * (plain != schema) + [(plain, Quirk.NO_SCHEMAS)]
    refused, answer = [], None
    for shape, quirk in [attempt for attempt in attempts if attempt[1] not in quirks]:
        wanted = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": shape}}
        try:
            answer = complete(model, prompt, agent=agent, response_format=wanted)
            break
        except ProviderError as error:
            if not is_refusal(error):
                raise
            refused.append(quirk)
    outcome = answer or complete(model, prompt, agent=agent), answer is not None
    for quirk in refused:
        quirks.add(quirk)
    return outcome


def _without_bounds(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {name: _without_bounds(value) for name, value in schema.items() if name != "maxItems"}


def read_answer(text: str, key: str) -> dict[str, Any]:
    """The last object that has the list, wherever prose or a fence puts it. An unreadable answer is an error."""
    decoder, found, place = json.JSONDecoder(strict=False), None, 0
    for _ in range(MOST_STARTS):
        start = re.compile(r"[{\[]").search(text, place)
        if start is None:
            break
        try:
            value, place = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            place = start.end()
            continue
        if isinstance(value, dict) and isinstance(value.get(key), list):
            found = value
        elif isinstance(value, list) and text.strip("` \n").removeprefix("json").strip() == text[start.start() : place]:
            found = {key: value}
    if found is None:
        raise ProviderError(f"The language model's answer is not JSON with a list of {key}.")
    return found
