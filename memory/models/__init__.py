from memory.models.audit import UNFINISHED, ConsolidationRun, Decision, RunStatus, Trigger, Verdict
from memory.models.collections import Collection
from memory.models.conversations import Message, Role, ScratchEntry, Session
from memory.models.graph import Entity, EntityType, Link, LinkType, Mention, Relation
from memory.models.memories import IN_PROFILE, LEARNED_KINDS, Kind, Memory, Posting, Source, Status, Usage
from memory.models.procedures import Procedure, ToolRun

__all__ = [
    "IN_PROFILE",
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
    "Procedure",
    "Relation",
    "Role",
    "RunStatus",
    "ScratchEntry",
    "Session",
    "Source",
    "Status",
    "ToolRun",
    "Trigger",
    "Usage",
    "Verdict",
]
