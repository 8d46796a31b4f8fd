"""The items of OpenAI's Responses API, which its Agents SDK also keeps."""

from collections.abc import Sequence
from typing import Any

from agents.providers.completions import PromptMessage
from memory.conversations.dialects.parts import PartReader, read_content, string_in, unsupported


def from_items(items: Sequence[dict[str, Any]], attachment: PartReader, field: str) -> list[PromptMessage]:
    """Calls join the assistant's message before them. Each message has its first item as `item`."""
    messages: list[PromptMessage] = []
    for place, item in enumerate(items):
        kind, where = item.get("type") or "message", f"{field}.{place}"
        if kind == "message":
            content = read_content(item.get("content"), attachment, f"{where}.content")
            messages.append({"role": string_in(item, "role", where), "content": content, "item": item})
        elif kind == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": "", "item": item})
            function = {name: string_in(item, name, where) for name in ("name", "arguments")}
            call = {"id": string_in(item, "call_id", where), "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "function_call_output":
            content = read_content(item.get("output"), attachment, f"{where}.output")
            messages.append(
                {"role": "tool", "content": content, "tool_call_id": string_in(item, "call_id", where), "item": item}
            )
        elif kind != "reasoning":
            raise unsupported(f"An item of type `{kind}`", where)
    return messages
