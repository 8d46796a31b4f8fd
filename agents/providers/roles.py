"""Orders a prompt as the strictest chat templates want it: one system message, then user and assistant in turn."""

from collections.abc import Sequence
from typing import Any

from agents.providers.completions import PromptMessage

INSTRUCTING = ("system", "developer")
NOTHING_SAID = "…"  # fills a turn that the template needs


def alternating(messages: Sequence[PromptMessage]) -> list[PromptMessage]:
    """No words are lost. Neighbours of one role are joined, and later system messages join the first."""
    system = [message | {"role": "system"} for message in messages if message["role"] in INSTRUCTING]
    ordered: list[PromptMessage] = []
    for message in [*system, *(message for message in messages if message["role"] not in INSTRUCTING)]:
        role, last = message["role"], ordered[-1] if ordered else {"role": None}
        if role == last["role"] and role in ("system", "user", "assistant"):
            ordered[-1] = _joined(last, message)
            continue
        if role == "assistant" and last["role"] in (None, "system"):
            ordered.append({"role": "user", "content": NOTHING_SAID})
        elif role == "user" and last["role"] == "tool":
            ordered.append({"role": "assistant", "content": NOTHING_SAID})
        ordered.append(message)
    return ordered


def _joined(first: PromptMessage, second: PromptMessage) -> PromptMessage:
    if first.get("name") != second.get("name"):
        first, second = _with_name_in_text(first), _with_name_in_text(second)
    calls = [call for message in (first, second) if isinstance(own := message.get("tool_calls"), list) for call in own]
    content = joined_content(first.get("content"), second.get("content"))
    return second | first | {"content": content} | ({"tool_calls": calls} if calls else {})


def _with_name_in_text(message: PromptMessage) -> PromptMessage:
    label = f"{message['name']}:" if message.get("name") else ""
    rest = {key: value for key, value in message.items() if key != "name"}
    return rest | {"content": joined_content(label, message.get("content"), gap=" ")}


def joined_content(*contents: Any, gap: str = "\n\n") -> Any:
    """Each is a string or a list of parts."""
    given = list(filter(None, contents))
    if all(isinstance(content, str) for content in given):
        return gap.join(given)
    return [part for one in given for part in (one if isinstance(one, list) else [{"type": "text", "text": one}])]
