"""Takes a history as a framework holds it, and leaves only what `POST messages` stores."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from agents.providers.completions import OWN_FIELDS
from agents.providers.own_fields import storable_fields_of
from agents.providers.thoughts import without_thoughts
from memory.conversations.dialects.anthropic_blocks import from_blocks, has_tool_blocks
from memory.conversations.dialects.parts import read_content, text_of
from memory.conversations.dialects.responses_items import from_items

# What SDKs put on a message or a call, and says nothing that is kept. Any other unknown field is still an error.
PASSED_OVER = {*OWN_FIELDS, "refusal", "annotations", "audio", "parsed", "provider_specific_fields", "cache_control"}
NO_ID = "__fake_id__"  # what the Agents SDK gives every item of a chat-completions model


def plain_messages(sent: list[Any]) -> list[tuple[Any, dict[str, Any]]]:
    """Each with the fields that its provider wants back. What is no message is left for the caller to refuse."""
    return [
        (_plain(one, f"messages.{place}.content"), storable_fields_of(one)) if isinstance(one, dict) else (one, {})
        for place, one in enumerate(_as_chat_messages(sent))
    ]


def _as_chat_messages(sent: list[Any]) -> Iterator[Any]:
    for are_items, run in groupby(sent, _is_an_item):
        if are_items:
            for message in from_items(list(run), dict, "messages"):
                item = message.pop("item")
                own = {"id": item.get("id"), "at": item.get("at")} if item.get("id") != NO_ID else {}
                yield message | own | ({"name": item.get("name")} if item.get("role") else {})
            continue
        for one in run:
            if isinstance(one, dict) and has_tool_blocks(one.get("content")):
                *results, last = from_blocks(one, dict, "messages")
                own = {"id": one.get("id")} if "type" in one else one  # a whole reply also has its model and usage
                yield from [*results, own | last]
            else:
                yield one


def _is_an_item(sent: Any) -> bool:
    return isinstance(sent, dict) and "type" in sent and not has_tool_blocks(sent.get("content"))


def _plain(message: dict[str, Any], field: str) -> dict[str, Any]:
    plain = {name: value for name, value in message.items() if name not in PASSED_OVER}
    if plain.get("function_call", "") is None:
        del plain["function_call"]
    if plain.get("role") == "developer":
        plain["role"] = "system"
    if isinstance(plain.get("content"), list):
        plain["content"] = text_of(read_content(plain["content"], dict, field))
    if plain.get("role") == "assistant" and isinstance(said := plain.get("content") or message.get("refusal"), str):
        plain["content"] = without_thoughts(said)
    if isinstance(calls := plain.get("tool_calls"), list):
        plain["tool_calls"] = [
            {name: value for name, value in call.items() if name not in PASSED_OVER} if isinstance(call, dict) else call
            for call in calls
        ]
    return plain
