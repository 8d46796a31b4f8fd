"""The messages of Anthropic's API, whose tool calls and results are blocks of content."""

import json
from typing import Any

from agents.providers.completions import PromptMessage
from agents.providers.roles import joined_content
from memory.conversations.dialects.parts import PartReader, read_content, records_in, string_in

TOOL_BLOCKS = ("tool_use", "tool_result")


def has_tool_blocks(content: Any) -> bool:
    return isinstance(content, list) and any(
        isinstance(one, dict) and one.get("type") in TOOL_BLOCKS for one in content
    )


def from_blocks(message: dict[str, Any], attachment: PartReader, field: str) -> list[PromptMessage]:
    """Each result becomes a message of its own, ahead of any words that came with it."""
    role, content, where = string_in(message, "role", field), message.get("content"), f"{field}.content"
    if not has_tool_blocks(content):
        return [{"role": role, "content": read_content(content, attachment, where)}]
    blocks = records_in(content, where)
    results = [_result(block, attachment, where) for block in blocks if block.get("type") == "tool_result"]
    calls = [_call(block, where) for block in blocks if block.get("type") == "tool_use"]
    said = read_content([block for block in blocks if block.get("type") not in TOOL_BLOCKS], attachment, where)
    rest = {"role": role, "content": said} | ({"tool_calls": calls} if calls else {})
    return results + [rest] * bool(said or calls)


def _call(block: dict[str, Any], field: str) -> dict[str, Any]:
    arguments = json.dumps(block.get("input") or {}, ensure_ascii=False)
    function = {"name": string_in(block, "name", field), "arguments": arguments}
    return {"id": string_in(block, "id", field), "type": "function", "function": function}


def _result(block: dict[str, Any], attachment: PartReader, field: str) -> PromptMessage:
    content = read_content(block.get("content"), attachment, field)
    content = joined_content("Error:", content, gap=" ") if block.get("is_error") else content
    return {"role": "tool", "content": content, "tool_call_id": string_in(block, "tool_use_id", field)}
