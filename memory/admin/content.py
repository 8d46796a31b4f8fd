"""Memories, sessions and messages."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from agents.access.actor import Actor
from agents.admin.filters import SpaceFilter
from agents.admin.site import ForgettingAdmin, actor_over
from agents.errors import Invalid
from agents.pages.stale_forms import KeepsNewerValues
from memory.editing.fields import clean_fields
from memory.editing.revising import restore_memory, revise_memory
from memory.forgetting import Forgotten, forget
from memory.models import LEARNED_KINDS, Kind, Memory, Message, Session, Status
from memory.text.sentences import gist

PREVIEW = 120


class ContentAdmin(ForgettingAdmin):
    may = ["delete"]
    owner_path = "collection"

    @property
    def space_path(self) -> str:
        return f"{self.owner_path}__space"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return (
            super()
            .get_queryset(request)
            .select_related("tenant", *(f"{self.owner_path}__{owner}" for owner in ("user", "agent", "space")))
        )

    def forgetting(self, actor: Actor, row: Any) -> Callable[..., Forgotten]:
        raise NotImplementedError

    def preview(self, actor: Actor, row: Any) -> list[str]:
        forgotten = self.forgetting(actor, row)(dry_run=True)
        facts = [
            f"Memory: {gist(memory.text, PREVIEW)}" for memory in forgotten.memories if memory.kind != Kind.EXCERPT
        ]
        return (facts + [f"Words: {gist(' … '.join(blanked.words), PREVIEW)}" for blanked in forgotten.blanked])[:50]

    def remove(self, actor: Actor, row: Any) -> str:
        return self.forgetting(actor, row)().in_words


def _in_session(actor: Actor, session: Any) -> Callable[..., Forgotten]:
    owner = session.collection
    actor = actor.reading([owner.space and owner.space.name])  # the same id may be in use in another space
    return partial(forget, actor, user=owner.user.external_id, agent=owner.agent.name, session=session.external_id)


@admin.register(Session)
class SessionAdmin(ContentAdmin):
    list_display = [
        "external_id",
        "tenant",
        "collection__user",
        "collection__agent",
        "collection__space",
        "transcript",
        "active_at",
        "ended_at",
    ]
    list_filter = ["tenant", SpaceFilter]
    search_fields = ["external_id", "collection__user__external_id"]
    exclude = ["seal"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(incognito=False)

    def transcript(self, session: Session) -> str:
        address = reverse("admin:memory_message_changelist")
        return format_html(
            '<a href="{}?session={}">{} messages</a>',
            address,
            session.pk,
            session.message_count - session.forgotten_count,
        )

    def forgetting(self, actor: Actor, row: Session) -> Callable[..., Forgotten]:
        return _in_session(actor, row)


@admin.register(Message)
class MessageAdmin(ContentAdmin):
    owner_path = "session__collection"
    list_display = ["__str__", "role", "name", "session", "tenant", "at"]
    list_filter = ["tenant", "role", SpaceFilter]
    search_fields = ["content"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(session__incognito=False)

    def forgetting(self, actor: Actor, row: Message) -> Callable[..., Forgotten]:
        return partial(_in_session(actor, row.session), message=row.external_id)


class MemoryForm(KeepsNewerValues, forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in self.fields.keys() & {"tags", "metadata", "expires_at"}:
            self.fields[name].required = False
        for name in self.fields.keys() & {"text", "metadata"}:
            self.fields[name].widget.attrs["rows"] = 3
        if "kind" in self.fields:
            self.fields["kind"].choices = [(kind.value, kind.label) for kind in LEARNED_KINDS]  # type: ignore[attr-defined]
            self.fields["category"].widget = forms.TextInput()

    def clean_text(self) -> str:
        return self.cleaned_data["text"].replace("\r\n", "\n")

    def clean_metadata(self) -> dict[str, Any]:
        return self.cleaned_data["metadata"] or {}

    def clean(self) -> None:
        super().clean()
        try:
            clean_fields(self.cleaned_data)
        except Invalid as error:
            raise forms.ValidationError(error.fields) from error
        if not 0 <= self.cleaned_data.get("importance", 0) <= 1:
            self.add_error("importance", "Must be from 0 to 1.")


@admin.register(Memory)
class MemoryAdmin(ContentAdmin):
    may, form = ["change", "delete"], MemoryForm
    list_display = ["__str__", "kind", "status", "user", "collection__space", "by_agent", "weight", "tenant"]
    list_filter = ["tenant", "kind", "status", "pinned", "by_agent", SpaceFilter]
    search_fields = ["text", "collection__user__external_id"]
    actions = ["restore"]
    readonly_fields = """uuid collection by_agent status outdated replaced_by session occurred_at valid_until created_at
        access_count last_accessed_at""".split()
    fieldsets: ClassVar[Any] = [
        (None, {"fields": "text kind category tags importance pinned expires_at metadata shown".split()}),
        ("Its life", {"fields": readonly_fields}),
    ]

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        return lookup == "collection__user" or super().lookup_allowed(lookup, value, request)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(["text", "kind", "category"] if obj and obj.kind == Kind.EXCERPT else [])]

    def user(self, memory: Memory) -> Any:
        return memory.collection.user

    @admin.display(description="importance", ordering="importance")
    def weight(self, memory: Memory) -> str:
        return f"{memory.importance:.2f}"

    def save_model(self, request: HttpRequest, obj: Memory, form: Any, change: bool) -> None:
        def save() -> str:
            revise_memory(actor_over(request, obj), obj.uuid, expected=form.replaced, **form.edits)
            return "The memory is saved."

        self.after_commit(request, save)

    def forgetting(self, actor: Actor, row: Memory) -> Callable[..., Forgotten]:
        user, space = row.collection.user, row.collection.space
        actor = actor.reading([space.name]) if space else actor
        return partial(forget, actor, user=user.external_id if user else None, ids=[row.uuid])

    @admin.action(description="Restore from the archive", permissions=["change"])
    def restore(self, request: HttpRequest, queryset: QuerySet[Memory]) -> None:
        archived = list(queryset.filter(status=Status.ARCHIVED))
        self.after_commit(
            request,
            lambda: f"Restored: {len([restore_memory(actor_over(request, row), row.uuid) for row in archived])}.",
        )
