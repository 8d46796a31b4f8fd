from memory.models.audit import UNFINISHED, ConsolidationRun, Decision, RunStatus, Trigger, Verdict
from memory.models.collections import Collection
from memory.models.conversations import Message, Role, Session
from memory.models.graph import Entity, EntityType, Link, LinkType, Mention, Relation
from memory.models.memories import LEARNED_KINDS, Kind, Memory, Posting, Source, Status, Usage

__all__ = [
    "LEARNED_KINDS",
    "UNFINISHED",
    "Collection",
    "ConsolidationRun",
    "Decision",
    "Entity",
    "EntityType",
    "Kind",
    "Link",
    "LinkType",
    "Memory",
    "Mention",
    "Message",
    "Posting",
    "Relation",
    "Role",
    "RunStatus",
    "Session",
    "Source",
    "Status",
    "Trigger",
    "Usage",
    "Verdict",
]
