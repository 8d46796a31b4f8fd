"""Read-only: a change made here would skip re-embedding and forgetting."""

from django.contrib import admin

from agents.admin_site import ReadOnlyAdmin
from memory.models import Collection, Memory, Message, Posting, Session, Source, Usage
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
    exclude = ["embedding", "sketch"]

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
