"""What a model is told about each tool. No tool has an argument that names an owner."""

from typing import Any

TEXT = {"type": "string"}
ID = {"type": "string", "description": "From recall_memories."}


def _tool(name: str, description: str, required: dict[str, Any], **optional: Any) -> dict[str, Any]:
    parameters = {
        "type": "object",
        "properties": required | optional,
        "required": list(required),
        "additionalProperties": False,
    }
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


SCHEMAS = {
    schema["function"]["name"]: schema
    for schema in [
        _tool(
            "store_memory",
            "Remember something that the user said and that will matter later, as one sentence that stands alone.",
            {"text": TEXT},
            kind={"type": "string", "enum": ["semantic", "episodic", "procedural"]},
            importance={"type": "number", "minimum": 0, "maximum": 1},
        ),
        _tool(
            "recall_memories",
            "Search your long-term memory of the user.",
            {"query": TEXT},
            limit={"type": "integer", "minimum": 1, "maximum": 20},
        ),
        _tool("replace_memory", "Replace a memory that is no longer true.", {"id": ID, "text": TEXT}),
        _tool("delete_memory", "Put away a memory that is wrong or unwanted. It can be restored.", {"id": ID}),
        _tool(
            "read_messages",
            "Read the conversation that a memory came from. Page 0 has its source, -1 is earlier and 1 later.",
            {"id": ID},
            page={"type": "integer", "minimum": -10_000, "maximum": 10_000},
        ),
        _tool(
            "set_scratchpad",
            "Keep a working note until this session ends. A null value removes it.",
            {"key": TEXT, "value": {"description": "Any JSON value."}},
            ttl_seconds={"type": "integer", "minimum": 1},
        ),
        _tool("read_scratchpad", "Read one working note, or all.", {}, key=TEXT),
    ]
}
