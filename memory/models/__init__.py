from memory.models.collections import Collection
from memory.models.conversations import Message, Role, Session
from memory.models.memories import LEARNED_KINDS, Kind, Memory, Posting, Source, Status, Usage

__all__ = [
    "LEARNED_KINDS",
    "Collection",
    "Kind",
    "Memory",
    "Message",
    "Posting",
    "Role",
    "Session",
    "Source",
    "Status",
    "Usage",
]
