"""What a provider wants back with the tool calls that it made: Gemini its signatures, and DeepSeek its thoughts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from agents.providers.completions import OWN_FIELDS, PromptMessage

NOT_KEPT = "(Not kept.)"  # DeepSeek takes any text
SIGNATURE = re.compile(r"[\w+/=.-]{1,100000}", re.A)


def own_fields_of(message: PromptMessage) -> PromptMessage:
    """The message with nothing but those, and the ids of its calls. Empty if it has none."""
    calls = [{"id": call["id"], **_own(call)} for call in _calls(message)]
    has_any = _own(message) or any(len(call) > 1 for call in calls)
    return _own(message) | {"tool_calls": calls} if has_any else {}


def storable_fields_of(message: PromptMessage) -> PromptMessage:
    """The same without any words, since thoughts are never stored."""
    calls = [
        {"id": call["id"], "extra_content": {"google": {"thought_signature": signature}}}
        for call in _calls(message)
        if (signature := _signature(call))
    ]
    kept = {"reasoning_content": NOT_KEPT * isinstance(message.get("reasoning_content"), str), "tool_calls": calls}
    return {name: value for name, value in kept.items() if value}


def restored(messages: Sequence[PromptMessage], originals: Sequence[PromptMessage]) -> list[PromptMessage]:
    """Gives messages the fields that they lack, from the originals with the same calls."""
    by_id = defaultdict(list)
    for original in originals:
        for call in _calls(original):
            by_id[call["id"]].append((original, call))
    thinks = {"reasoning_content": NOT_KEPT} if any("reasoning_content" in one for one in originals) else {}
    whole = []
    for message in reversed(messages):  # from the end, as some providers number each turn's calls anew
        found = {call["id"]: by_id[call["id"]].pop() for call in _calls(message) if by_id[call["id"]]}
        if found:
            calls = [_own(found[call["id"]][1]) | call if call["id"] in found else call for call in _calls(message)]
            message = message | _own(next(iter(found.values()))[0]) | _own(message) | {"tool_calls": calls}
        whole.append(message | thinks | _own(message) if message["role"] == "assistant" else message)
    return whole[::-1]


def _own(record: dict[str, Any]) -> dict[str, Any]:
    return {name: record[name] for name in OWN_FIELDS if record.get(name) is not None}


def _calls(message: PromptMessage) -> list[dict[str, Any]]:
    calls = message.get("tool_calls")
    listed = calls if isinstance(calls, list) else []
    return [call for call in listed if isinstance(call, dict) and isinstance(call.get("id"), str)]


def _signature(call: dict[str, Any]) -> str:
    with suppress(LookupError, TypeError):
        if SIGNATURE.fullmatch(found := call["extra_content"]["google"]["thought_signature"]):
            return found
    return ""
