"""The tool calls in an assistant's message, whose arguments are JSON inside a string."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from django.conf import settings

from agents.base.validation import check_id, storable
from agents.errors import Invalid
from agents.providers.completions import ToolCall
from memory.text.secrets import mask_within

MOST_CALLS = 128


def clean_calls(calls: Sequence[ToolCall], field: str, *, mask: bool) -> list[ToolCall]:
    if len(calls) > MOST_CALLS:
        raise Invalid(f"Over the limit of {MOST_CALLS} calls.", field=field)
    if sum(len(call["function"]["arguments"]) for call in calls) > settings.MAX_MESSAGE_CHARS:
        raise Invalid(f"Over the limit of {settings.MAX_MESSAGE_CHARS:,} characters.", field=field)
    if len({call["id"] for call in calls}) < len(calls):
        raise Invalid("Two calls have the same id.", field=field)
    cleaned = [
        _call(check_id(call["id"], field), check_id(call["function"]["name"], field), call["function"]["arguments"])
        for call in calls
    ]
    return change_arguments(cleaned, mask_within) if mask else cleaned


def function_calls(calls: Any) -> list[ToolCall]:
    """Those that have an id and a name, each once and with no other field, from whatever a client or a model sent."""
    named = {}
    for call in calls if isinstance(calls, list) else ():
        function = call.get("function") if isinstance(call, dict) else None
        if isinstance(function, dict) and all(
            isinstance(one, str) and one for one in (call.get("id"), function.get("name"))
        ):
            arguments = function.get("arguments", "{}")
            written = arguments if isinstance(arguments, str) else json.dumps(arguments)
            named[call["id"]] = _call(call["id"], function["name"], written)
    return list(named.values())


def change_arguments(calls: Sequence[ToolCall], change: Callable[[Any], Any]) -> list[ToolCall]:
    """`change` gets the parsed arguments, or the string if a model wrote no valid JSON."""
    return [
        _call(call["id"], call["function"]["name"], _changed(call["function"]["arguments"], change)) for call in calls
    ]


def _changed(arguments: str, change: Callable[[Any], Any]) -> str:
    try:
        value = json.loads(arguments)
        changed = change(value)
    except (ValueError, RecursionError):
        return change(arguments)
    return arguments if changed == value else json.dumps(changed, ensure_ascii=False)


def _call(call_id: str, name: str, arguments: str) -> ToolCall:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": storable(arguments)}}
