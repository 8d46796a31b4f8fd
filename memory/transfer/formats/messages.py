"""One message with named fields: OpenAI's shape, our own, or a row of a table."""

import json
import unicodedata
from typing import Any

from agents.errors import Invalid
from memory.conversations.drafts import NewMessage
from memory.transfer.formats import people
from memory.transfer.records import Reading, Spoken, as_dict, as_list, first, label

DEFAULT_SESSION = "imported"
ROLE = ("role", "sender")
TEXT = ("content", "text", "message", "body")
SESSION = ("session", "sessionid", "conversationid", "threadid", "chatid", "conversation")
ID, NAME = ("id", "messageid"), ("name", "speaker", "author")
TIME = ("at", "timestamp", "createdat", "datetime", "date", "time", "createtime", "created", "when")
KNOWN = {*ROLE, *TEXT, *SESSION, *ID, *NAME, *people.USER, *TIME}
ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system", "function": "tool"}


def read(record: dict[str, Any], where: str, reading: Reading, session: str = DEFAULT_SESSION) -> Spoken:
    """`record` has plain keys."""
    role = unicodedata.normalize("NFKC", label(record, *ROLE) or "").lower().rstrip(".:")
    at, local_time = reading.clock.read_with_local(first(record, *TIME), where, has_exact_times=True)
    calls = [read_call(as_dict(call)) for call in as_list(record.get("toolcalls"))]
    message = NewMessage(
        ROLES.get(role, role),
        _text(record, may_be_missing=bool(calls)),
        id=label(record, *ID),
        name=label(record, *NAME),
        at=at,
        tool_calls=calls,
        tool_call_id=label(record, "toolcallid"),
    )
    return Spoken(where, label(record, *SESSION) or session, message, people.owners_of(record), local_time)


def _text(record: dict[str, Any], *, may_be_missing: bool) -> str:
    content = next((record[key] for key in TEXT if record.get(key) is not None), "" if may_be_missing else None)
    if isinstance(content, list):
        parts = [part.get("text") if isinstance(part, dict) else part for part in content]
        if not (texts := [part for part in parts if isinstance(part, str)]) and not may_be_missing:
            raise Invalid("It has no text.", field="content")
        return "\n".join(texts)
    if not isinstance(content, str):
        raise Invalid("It has no text." if content is None else "Must be a string.", field="content")
    return content


def read_call(call: dict[str, Any]) -> dict[str, Any]:
    function = as_dict(call.get("function"))
    arguments = function.get("arguments", "{}")
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": label(call, "id") or "", "function": {"name": label(function, "name") or "", "arguments": written}}
