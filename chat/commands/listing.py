"""How a memory reads in a chat reply's list."""

from memory.models import Memory, Status


def listed(memory: Memory) -> str:
    """A memory on one line, for a person."""
    is_old = memory.outdated or memory.status != Status.ACTIVE
    label = f"{memory.occurred_at.day} {memory.occurred_at:%b %Y}" + (", outdated" if is_old else "")
    return f"({label}) {' '.join(memory.attributed(memory.summary or None).split())}"
