"""Memories, sessions and messages."""

import re
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from agents.access.actor import Actor
from agents.admin.fields import ShowsRefusal
from agents.admin.filters import SpaceFilter
from agents.admin.site import Caution, ForgettingAdmin, actor_over
from agents.errors import Invalid
from agents.pages.stale_forms import KeepsNewerValues
from memory.admin.links import link_to
from memory.admin.trail import address_in_transcript, beside, explained, quotes_of, with_messages
from memory.conversations.sessions import messages_in
from memory.editing.fields import clean_fields
from memory.editing.revising import restore_memory, revise_memory
from memory.forgetting import Forgotten, forget
from memory.models import LEARNED_KINDS, Collection, Decision, Kind, Memory, Message, Session, Status
from memory.text.sentences import gist

PREVIEW = 120  # characters
TRANSCRIPT, MOST_DECISIONS = 100, 50  # on a page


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

    def _collection(self, row: Any) -> Collection:
        return attrgetter(self.owner_path.replace("__", "."))(row)

    def user(self, row: Any) -> str:
        return link_to(self._collection(row).user)

    def agent(self, row: Any) -> str:
        return str(self._collection(row).agent or "Every agent")

    def space(self, row: Any) -> str:
        return link_to(self._collection(row).space)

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
    list_display = ["external_id", "tenant", "user", "agent", "space", "length", "active_at", "ended_at"]
    list_filter = ["tenant", SpaceFilter]
    search_fields = ["external_id", "collection__user__external_id"]
    fields = [("user", "agent", "space"), ("created_at", "ended_at"), "running_summary"]
    change_form_template = "admin/session.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(incognito=False)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.fields if obj and obj.running_summary else self.fields[:-1]

    @admin.display(description="messages")
    def length(self, session: Session) -> int:
        return session.message_count - session.forgotten_count - session.withdrawn_count

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """`at` in the address opens the page that has the message at that position."""
        said, at = messages_in(context["original"]).order_by("position"), request.GET.get("at", "")
        earlier = said.filter(position__lt=at).count() if re.fullmatch("[0-9]{1,9}", at) else 0
        page = Paginator(said, TRANSCRIPT).get_page(request.GET.get("page", earlier // TRANSCRIPT + 1))
        decisions = with_messages(Decision.objects.filter(message__in=list(page))).order_by("pk")
        context |= {"title": "Conversation", "page": page, "rows": beside(page, explained(decisions))}
        return super().render_change_form(request, context, *args, **kwargs)

    def forgetting(self, actor: Actor, row: Session) -> Callable[..., Forgotten]:
        return _in_session(actor, row)


@admin.register(Message)
class MessageAdmin(ContentAdmin):
    owner_path = "session__collection"
    list_display = ["__str__", "role", "name", "user", "conversation", "tenant", "at"]
    list_filter = ["tenant", "role", SpaceFilter]
    search_fields = ["content"]
    fields: ClassVar[
        Any
    ] = """content role name at user conversation space external_id off_record tool_calls model prompt_tokens
        completion_tokens error""".split()

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(session__incognito=False)

    def conversation(self, message: Message) -> str:
        return format_html('<a href="{}">{}</a>', address_in_transcript(message), message.session)

    def forgetting(self, actor: Actor, row: Message) -> Callable[..., Forgotten]:
        return partial(_in_session(actor, row.session), message=row.external_id)


class MemoryForm(ShowsRefusal, KeepsNewerValues, forms.ModelForm):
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


class AgentsOwnFilter(admin.SimpleListFilter):
    title, parameter_name = "whose it is", "whose"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("agent", "The agent's own"), ("others", "All others")]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        return queryset.filter(by_agent=self.value() == "agent") if self.value() else queryset


@admin.register(Memory)
class MemoryAdmin(ContentAdmin):
    may, form = ["change", "delete"], MemoryForm
    list_display = ["__str__", "kind", "status", "user", "space", "agents_own", "weight", "tenant"]
    list_filter = ["tenant", "kind", "status", "pinned", AgentsOwnFilter, SpaceFilter]
    search_fields = ["text", "collection__user__external_id"]
    actions = ["restore"]
    readonly_fields = """user agent space agents_own status occurred_at valid_until created_at access_count
        last_accessed_at uuid""".split()
    change_form_template = "admin/memory.html"
    fieldsets: ClassVar[Any] = [
        ("Correct it", {"fields": "text kind category tags importance pinned expires_at metadata shown".split()}),
        ("Its life", {"fields": readonly_fields}),
    ]

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        return lookup == "collection__user" or super().lookup_allowed(lookup, value, request)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(["text", "kind", "category"] if obj and obj.kind == Kind.EXCERPT else [])]

    @admin.display(description="the agent's own")
    def agents_own(self, memory: Memory) -> str:
        return "Yes" if memory.by_agent else "No"

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        memory = self.get_queryset(request).get(pk=context["original"].pk)  # not as the form has changed it
        decisions = with_messages(Decision.objects.filter(memory=memory)).order_by("-pk")
        context |= {
            "title": "Memory",
            "subtitle": None,
            "memory": memory,
            "quotes": quotes_of([memory.pk])[memory.pk][:MOST_DECISIONS],
            "decisions": explained(decisions[:MOST_DECISIONS]),
            "replaced": Memory.objects.filter(replaced_by=memory, kind__in=LEARNED_KINDS).order_by("-pk"),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        """Only once the core has accepted the edit."""
        log = partial(super().log_change, request, obj, message)
        transaction.on_commit(lambda: hasattr(request, "refusal") or log())

    @admin.display(description="importance", ordering="importance")
    def weight(self, memory: Memory) -> str:
        return f"{memory.importance:.2f}"

    def save_model(self, request: HttpRequest, obj: Memory, form: Any, change: bool) -> None:
        def save() -> str:
            revise_memory(actor_over(request, obj), obj.uuid, expected=form.replaced, **form.edits)
            return "The memory is saved."

        self.save_after_commit(request, save)

    def forgetting(self, actor: Actor, row: Memory) -> Callable[..., Forgotten]:
        user, space = row.collection.user, row.collection.space
        actor = actor.reading([space.name]) if space else actor
        return partial(forget, actor, user=user.external_id if user else None, ids=[row.uuid])

    @admin.action(description="Restore from the archive", permissions=["change"])
    def restore(self, request: HttpRequest, queryset: QuerySet[Memory]) -> None:
        archived = list(queryset.filter(status=Status.ARCHIVED))

        def restore_all() -> str:
            for memory in archived:
                restore_memory(actor_over(request, memory), memory.uuid)
            return f"Restored: {len(archived)}." if archived else Caution("None of those is archived.")

        self.after_commit(request, restore_all)
