"""Replies for when no language model is connected."""

from collections.abc import Sequence

from memory.models import Memory
from memory.recall import Hit

NO_MODEL = "No language model is connected, so I can only store what you say and list what I remember."
MOST_LISTED = 8


def offline_reply(hits: Sequence[Hit], remembered: Memory | None) -> str:
    if remembered:
        return f"I will remember this:\n- {remembered.text}\n\n{NO_MODEL}"
    if not hits:
        return f"I have stored that. Nothing else that I remember is related to it.\n\n{NO_MODEL}"
    return "\n".join(["I remember:", *(_line(hit.memory) for hit in hits), "", NO_MODEL])


def _line(memory: Memory) -> str:
    label = f"{memory.occurred_at.day} {memory.occurred_at:%b %Y}" + (", outdated" if memory.outdated else "")
    return f"- ({label}) {' '.join(memory.attributed(memory.summary or None).split())}"
