"""Reads the conversation that a client sends with each request."""

import json
from collections import Counter
from typing import Any

from django.conf import settings

from agents.base.digests import digests
from agents.errors import Invalid
from agents.providers.thoughts import without_thoughts
from chat.proxy.open_webui import own_words
from memory.conversations.dialects.parts import text_of
from memory.conversations.drafts import NewMessage
from memory.conversations.tool_calls import function_calls
from memory.models import Role

LONGEST_HISTORY = 20_000  # messages and tool calls together; more than any model's context holds
# How Pydantic AI asks again, in the user's name.
FEEDBACK = ("Your previous response failed the application's validation", "Validation feedback:")
ROLES = {"user": Role.USER, "assistant": Role.ASSISTANT, "tool": Role.TOOL, "function": Role.TOOL}


def read_messages(sent: Any) -> list[NewMessage]:
    """Without system prompts. An id follows from a message and the one before it."""
    messages, before, asked = [], "", ""
    seen: Counter[str] = Counter()
    for one in (one for one in sent if one["role"] in ROLES):
        role, content = ROLES[one["role"]], one.get("content")
        text = own_words(content) if role == Role.USER else text_of(content)
        text = without_thoughts(text) if role == Role.ASSISTANT else text
        calls = _calls_in(one) if role == Role.ASSISTANT else []
        answers = one.get("tool_call_id") if role == Role.TOOL and isinstance(one.get("tool_call_id"), str) else None
        own = json.dumps([role, text.strip(), answers])
        # With the oldest key, which stays listed, so that a rotation does not make a conversation new.
        digest, before = digests("proxied message", before + own)[-1][:24], own
        seen[digest] += 1
        stored = text[: settings.MAX_MESSAGE_CHARS] if role != Role.USER else text if text.strip() else "[empty]"
        key, place = f"{digest}-{seen[digest]}", {"follows": asked} if role == Role.USER else {}
        messages.append(
            NewMessage(role, stored, key, tool_calls=function_calls(calls), tool_call_id=answers, provider_fields=place)
        )
        asked = key if role == Role.USER else asked
    return messages


def is_feedback(message: dict[str, Any]) -> bool:
    return message["role"] == "user" and text_of(message.get("content")).startswith(FEEDBACK)


def without_feedback(sent: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leaves out a framework's complaint about a reply, and that reply."""
    kept: list[dict[str, Any]] = []
    for message in sent:
        if not is_feedback(message):
            kept.append(message)
        elif kept and kept[-1]["role"] == "assistant":
            kept.pop()
    return kept


def check_shape(sent: Any) -> None:
    """Counts before anything is read, since a body has room for hundreds of thousands of messages."""
    limit = max(LONGEST_HISTORY, settings.MAX_MESSAGES)
    too_long = Invalid(f"Over the limit of {limit:,} messages and tool calls in a history.", field="messages")
    if isinstance(sent, list) and len(sent) > limit:
        raise too_long
    if not isinstance(sent, list) or not all(
        isinstance(one, dict) and isinstance(one.get("role"), str) for one in sent
    ):
        raise Invalid("Must be a list of messages, each with a role.", field="messages")
    if len(sent) + sum(len(_calls_in(one)) for one in sent) > limit:
        raise too_long


def _calls_in(message: dict[str, Any]) -> list[Any]:
    return calls if isinstance(calls := message.get("tool_calls"), list) else []
