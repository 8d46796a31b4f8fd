from memory.models.audit import (
    TOLD_DIRECTLY,
    UNFINISHED,
    ConsolidationRun,
    DecayRun,
    Decision,
    RunStatus,
    Trigger,
    Verdict,
)
from memory.models.collections import Collection, Tombstone
from memory.models.conversations import Message, Role, ScratchEntry, Session
from memory.models.graph import Entity, EntityType, Link, LinkType, Mention, Relation
from memory.models.imports import ImportJob, SkippedRecord, UploadPart
from memory.models.memories import IN_PROFILE, LEARNED_KINDS, Kind, Memory, Posting, Sort, Source, Status, Usage
from memory.models.procedures import Procedure, ToolRun

__all__ = [
    "IN_PROFILE",
    "LEARNED_KINDS",
    "TOLD_DIRECTLY",
    "UNFINISHED",
    "Collection",
    "ConsolidationRun",
    "DecayRun",
    "Decision",
    "Entity",
    "EntityType",
    "ImportJob",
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
    "SkippedRecord",
    "Sort",
    "Source",
    "Status",
    "Tombstone",
    "ToolRun",
    "Trigger",
    "UploadPart",
    "Usage",
    "Verdict",
]
