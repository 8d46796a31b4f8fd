"""Read-only: a change made here would skip re-embedding and forgetting."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from agents.admin_site import ReadOnlyAdmin
from memory.models import (
    Collection,
    ConsolidationRun,
    DecayRun,
    Decision,
    Entity,
    ImportJob,
    Link,
    Memory,
    Mention,
    Message,
    Posting,
    Procedure,
    Relation,
    ScratchEntry,
    Session,
    SkippedRecord,
    Source,
    Tombstone,
    ToolRun,
    UploadPart,
    Usage,
)
from memory.models.memories import FOR_THE_DATABASE
from memory.text.sentences import gist

PREVIEW = 120


@admin.register(Collection)
class CollectionAdmin(ReadOnlyAdmin):
    list_display = ["id", "tenant", "user__external_id", "agent", "size", "embedder"]
    list_select_related = ["tenant", "user", "agent"]
    list_filter = ["tenant"]


@admin.register(Session)
class SessionAdmin(ReadOnlyAdmin):
    list_display = [
        "external_id",
        "tenant",
        "collection__user__external_id",
        "message_count",
        "active_at",
        "ended_at",
    ]
    list_select_related = ["tenant", "collection__user"]
    list_filter = ["tenant"]
    search_fields = ["external_id", "collection__user__external_id"]
    exclude = ["seal"]


@admin.register(Message)
class MessageAdmin(ReadOnlyAdmin):
    list_display = ["preview", "role", "name", "session__external_id", "tenant", "at"]
    list_select_related = ["tenant", "session"]
    list_filter = ["tenant", "role"]
    search_fields = ["content"]

    def preview(self, message: Message) -> str:
        return gist(message.content, PREVIEW)


@admin.register(Memory)
class MemoryAdmin(ReadOnlyAdmin):
    list_display = [
        "preview",
        "kind",
        "status",
        "collection__user__external_id",
        "tenant",
        "importance",
        "occurred_at",
    ]
    list_select_related = ["tenant", "collection__user"]
    list_filter = ["tenant", "kind", "status", "pinned"]
    search_fields = ["text", "collection__user__external_id"]
    exclude = FOR_THE_DATABASE

    def preview(self, memory: Memory) -> str:
        return gist(memory.text, PREVIEW)


@admin.register(Source)
class SourceAdmin(ReadOnlyAdmin):
    list_display = ["id", "memory_id", "message_id", "start", "end"]


@admin.register(Usage)
class UsageAdmin(ReadOnlyAdmin):
    list_display = ["id", "memory_id", "reply_id", "score"]


@admin.register(Posting)
class PostingAdmin(ReadOnlyAdmin):
    list_display = ["term", "memory_id", "count"]


@admin.register(ConsolidationRun)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "tenant", "trigger", "status", "extractor", "model", "duration_ms", "error"]
    list_filter = ["tenant", "status", "trigger"]


@admin.register(Decision)
class DecisionAdmin(ReadOnlyAdmin):
    list_display = ["text", "verdict", "reason", "tenant", "created_at", "undone_at"]
    list_filter = ["tenant", "verdict"]
    search_fields = ["text"]


@admin.register(Entity)
class EntityAdmin(ReadOnlyAdmin):
    list_display = ["name", "type", "tenant"]
    list_filter = ["tenant", "type"]
    exclude = ["embedding"]


@admin.register(Mention)
class MentionAdmin(ReadOnlyAdmin):
    list_display = ["name", "entity_id", "memory_id"]


@admin.register(Relation)
class RelationAdmin(ReadOnlyAdmin):
    list_display = ["subject__name", "predicate", "object__name", "memory_id"]
    list_select_related = ["subject", "object"]


@admin.register(Link)
class LinkAdmin(ReadOnlyAdmin):
    list_display = ["origin_id", "relation", "target_id"]


@admin.register(ScratchEntry)
class ScratchEntryAdmin(ReadOnlyAdmin):
    list_display = ["key", "session_id", "tenant", "expires_at"]


@admin.register(Procedure)
class ProcedureAdmin(ReadOnlyAdmin):
    list_display = ["task_type", "tools", "runs", "successes", "tenant"]


@admin.register(ToolRun)
class ToolRunAdmin(ReadOnlyAdmin):
    list_display = ["id", "procedure_id"]


@admin.register(DecayRun)
class DecayRunAdmin(ReadOnlyAdmin):
    list_display = ["as_of", "tenant", "actor", "counts", "finished_at"]
    list_filter = ["tenant"]


@admin.register(Tombstone)
class TombstoneAdmin(ReadOnlyAdmin):
    list_display = ["id", "collection_id", "forgotten_at"]


@admin.register(ImportJob)
class ImportAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "tenant", "status", "format", "done", "total", "error"]
    list_filter = ["tenant", "status"]


@admin.register(SkippedRecord)
class SkippedRecordAdmin(ReadOnlyAdmin):
    list_display = ["where", "reason", "job_id"]


@admin.register(UploadPart)
class UploadPartAdmin(ReadOnlyAdmin):
    list_display = ["job_id", "number"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[UploadPart]:
        return super().get_queryset(request).defer("content")
