"""ChatGPT's conversations: a tree of messages, of which one branch was on screen."""

import json
import re
from contextlib import suppress
from typing import Any

from memory.conversations.drafts import NewMessage
from memory.transfer.formats.trees import OTHER_BRANCH, branch_to, leaves, newest
from memory.transfer.records import Reading, Records, Skip, Spoken, as_dict, as_list, label

MARKER = re.compile(r" ?(?:【[^【】]{0,200}†[^【】]{0,200}】|\ue200([^\ue200\ue201]*)\ue201)|[\ue202-\ue206]")
LINKS = ("url", "link_title", "video")
SAVED = "ChatGPT's saved memories are a history, with deleted ones in it. Import a pasted list of the current ones."


def read(conversation: dict[str, Any], where: str, reading: Reading) -> Records:
    nodes = {key: as_dict(node) for key, node in as_dict(conversation.get("mapping")).items()}
    if conversation.get("is_do_not_remember"):
        yield Skip(where, "Memory was turned off for this conversation.")
        return
    messages = {key: node["message"] for key, node in nodes.items() if isinstance(node.get("message"), dict)}
    if not messages:
        yield Skip(where, "The conversation has no messages.")
        return
    parents = {key: str(node.get("parent")) for key, node in nodes.items()}
    times = {key: reading.clock.read_if_possible(message.get("create_time")) for key, message in messages.items()}
    current = str(conversation.get("current_node"))
    shown = branch_to(current if current in nodes else newest(leaves(parents), times), parents)
    # A conversation with no id has a first message that has one.
    session = label(conversation, "conversation_id", "id") or next(
        (key for key in shown if key in messages), "imported"
    )
    at = reading.clock.read_if_possible(conversation.get("create_time"))
    for number, key in enumerate(key for key in shown if key in messages):
        message, at = messages[key], times[key] or at
        role, text = as_dict(message.get("author")).get("role"), _text(as_dict(message.get("content")))
        if reason := _why_hidden(message, role, text):
            yield Skip(f"{where}, message {number + 1}", reason)
        else:
            text = MARKER.sub(_as_shown, text) if role == "assistant" else text
            yield Spoken(
                f"{where}, message {number + 1}",
                session,
                NewMessage(str(role), text, label(message, "id") or key, at=at),
                has_unique_id=bool(label(conversation, "conversation_id", "id")),
            )
    for number in range(len(messages.keys() - set(shown))):
        yield Skip(f"{where}, other message {number + 1}", OTHER_BRANCH)


def _as_shown(marker: re.Match[str]) -> str:
    """A citation or a gallery leaves nothing. An entity, a product or a link stands in its sentence as a name."""
    kind, name = [*str(marker[1] or "").split("\ue202"), ""][:2]
    if kind.endswith("entity") or kind == "product":
        with suppress(ValueError, RecursionError):
            parts = as_list(json.loads(name, strict=False))  # its type, its name, and perhaps a description
            name = next((part for part in parts[1::-1] if isinstance(part, str)), "")
    elif kind not in LINKS:
        return ""
    return " " * marker[0].startswith(" ") + name


def _text(content: dict[str, Any]) -> str:
    if content.get("content_type", "text") not in ("text", "multimodal_text"):
        return ""
    # A voice chat has only its transcriptions.
    parts = [part.get("text") if isinstance(part, dict) else part for part in as_list(content.get("parts"))]
    return "\n".join(part for part in parts if isinstance(part, str) and part)


def _why_hidden(message: dict[str, Any], role: Any, text: str) -> str:
    metadata, kind = as_dict(message.get("metadata")), as_dict(message.get("content")).get("content_type")
    if message.get("recipient") == "bio" or kind == "model_editable_context":
        return SAVED
    if role == "tool" or message.get("recipient") not in (None, "all"):
        return "It is traffic between the assistant and a tool."
    is_hidden = metadata.get("is_visually_hidden_from_conversation") or metadata.get("is_thinking_preamble_message")
    if (
        role not in ("user", "assistant")
        or is_hidden
        or kind in ("thoughts", "reasoning_recap", "user_editable_context")
    ):
        return "It was not shown: a system message, custom instructions or reasoning."
    return "" if text.strip() else "It has no text."
