"""Episodes: what an agent was asked, what it did and how that went, as an episodic memory."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings

from agents.access.actor import Actor
from agents.base.validation import check_id, clean_text
from agents.errors import Invalid
from memory.editing.adding import add_memory
from memory.models import Kind, Memory
from memory.models.memories import EPISODES

SUCCESS_IMPORTANCE, FAILURE_IMPORTANCE = 0.5, 0.6  # there is more to learn from a failure


def record_episode(
    actor: Actor,
    *,
    user: str,
    agent: str,
    request: str,
    action: str,
    outcome: str,
    success: bool,
    tools: Sequence[str] = (),
    topic: str = "",
    **fields: Any,
) -> tuple[Memory, bool]:
    """`fields` are those of a memory, such as `external_id` and `occurred_at`."""
    for name, part in (("request", request), ("action", action), ("outcome", outcome)):
        clean_text(part, name, limit=settings.MAX_MEMORY_CHARS)
    used = f" (with {', '.join(check_id(tool, 'tools') for tool in tools)})" if tools else ""
    about = f" about {check_id(topic, 'topic')}" if topic else ""
    text = f"Request{about}: {request}\nAction{used}: {action}\n{'Succeeded' if success else 'Failed'}: {outcome}"
    if len(text) > settings.MAX_MEMORY_CHARS:
        raise Invalid(
            f"Together, the parts of an episode are over the limit of {settings.MAX_MEMORY_CHARS:,} characters."
        )
    fields.setdefault("importance", SUCCESS_IMPORTANCE if success else FAILURE_IMPORTANCE)
    return add_memory(
        actor,
        user=user,
        agent=agent,
        text=text,
        kind=Kind.EPISODIC,
        category=EPISODES,
        metadata={"topic": topic, "tools": list(tools), "success": success},
        reconcile=False,
        **fields,
    )
