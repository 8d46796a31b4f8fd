"""Clients resend the whole conversation each time. This finds its session, and what is new in it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db.models import Count, Max

from agents.actor import Actor
from agents.digests import digests
from agents.errors import Invalid
from memory.models import Message, Role
from memory.owners import collections_of
from memory.sessions import NewMessage, check_message_count, draft_message, record_messages, sessions_of
from memory.tombstones import Screen
from memory.transfer.formats.messages import read_call

PREFIX = "openai-"
RECENT_SESSIONS, COMPARED = 200, 40
ROLES = {"user": Role.USER, "assistant": Role.ASSISTANT, "tool": Role.TOOL, "function": Role.TOOL}


def text_of(content: Any) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = [part for part in content if isinstance(part, dict)]
    texts = [part["text"] for part in parts if isinstance(part.get("text"), str)]
    return "\n".join(texts) or "[attachment]" * bool(parts)


def read_messages(sent: Any) -> list[NewMessage]:
    """Without system prompts, which are never stored. An id follows from a message and the one before it."""
    if not isinstance(sent, list) or not all(
        isinstance(one, dict) and isinstance(one.get("role"), str) for one in sent
    ):
        raise Invalid("Must be a list of messages, each with a role.", field="messages")
    messages, before = [], ""
    seen: Counter[str] = Counter()
    for one in (one for one in sent if one["role"] in ROLES):
        role, text = ROLES[one["role"]], text_of(one.get("content"))
        calls = one.get("tool_calls") if role == Role.ASSISTANT and isinstance(one.get("tool_calls"), list) else []
        answers = one.get("tool_call_id") if role == Role.TOOL and isinstance(one.get("tool_call_id"), str) else None
        own = json.dumps([role, text.strip(), answers])
        # With the oldest key, which stays listed, so that a rotation does not make a conversation new.
        digest, before = digests("proxied message", before + own)[-1][:24], own
        seen[digest] += 1
        stored = text[: settings.MAX_MESSAGE_CHARS] if role != Role.USER else text if text.strip() else "[empty]"
        messages.append(
            NewMessage(role, stored, f"{digest}-{seen[digest]}", tool_calls=function_calls(calls), tool_call_id=answers)
        )
    if not any(message.role == Role.USER for message in messages):
        raise Invalid("There must be a message from the user.", field="messages")
    return messages


def function_calls(calls: Any) -> list[dict[str, Any]]:
    read = [read_call(call) for call in calls or () if isinstance(call, dict)]
    return list({call["id"]: call for call in read if call["id"] and call["function"]["name"]}.values())


def recognise(actor: Actor, user: str, agent: str, messages: Sequence[NewMessage]) -> str:
    """The session that has most of the latest messages, or a new one."""
    ids = [message.id for message in messages if message.role != Role.ASSISTANT][-COMPARED:]
    with actor.scope():
        recent = sessions_of(actor, user, agent).filter(external_id__startswith=PREFIX).order_by("-active_at")
        known = Message.objects.filter(session__in=recent[:RECENT_SESSIONS], external_id__in=ids)
        if len(ids) == 1:
            # An opening such as "hi" is a retry only while nothing has followed it.
            known = known.filter(session__message_count__lte=len(messages) + 1)
        best = known.values_list("session__external_id").annotate(shared=Count("pk"), latest=Max("session"))
        found = best.order_by("-shared", "-latest").first()
    return found[0] if found else PREFIX + uuid4().hex


def catch_up(actor: Actor, user: str, agent: str, session: str, messages: Sequence[NewMessage]) -> None:
    """Stores what came before the last message and is not known, such as a conversation that began elsewhere.

    Only what is new counts towards the limit on messages, or a long conversation could not go on.
    """
    draft_message(messages[-1], len(messages) - 1)  # if it will be refused, nothing before it may be stored
    recent = [said.id for said in messages[-settings.MAX_MESSAGES - 2 :]]
    with actor.scope():
        stored = Message.objects.filter(session__in=sessions_of(actor, user, agent).filter(external_id=session))
        positions = dict(stored.filter(external_id__in=recent).values_list("external_id", "position"))
        last = max((place for place, said in enumerate(messages) if said.id in positions), default=None)
        new = list(messages[0 if last is None else last + 1 : -1])
        if last is not None and new and new[0].role == Role.ASSISTANT:
            # Our own reply, which the client may have changed, is stored already.
            new = new[stored.filter(position=positions[messages[last].id or ""] + 1, role=Role.ASSISTANT).exists() :]
        if not new:
            return
        check_message_count(len(new) + 1)
        for place, said in enumerate(new, len(messages) - len(new) - 1):
            draft_message(said, place)
        screen = Screen(collections_of(actor, user, actor.agent), None)
    new = [replace(said, content=screen.blanked(said.content, None)) for said in new]
    record_messages(actor, user=user, agent=agent, session=session, messages=new)
