"""The admin's pages for agents, and for the tokens that they use."""

from functools import partial
from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents.admin.site import ScopedAdmin
from agents.models import (
    BUFFERS,
    Agent,
    DailyUse,
)
from agents.pages.stale_forms import KeepsNewerValues
from agents.providers.trial import try_models


@admin.register(DailyUse)
class DailyUseAdmin(ScopedAdmin):
    list_display = ["day", "tenant", "tokens"]
    list_filter = ["tenant"]
    is_internal = True


AGENT_GROUPS = {
    "Chat": """system_prompt chat_model provider_url provider_key request_parameters allowed_models context_window
        reply_tokens tool_rounds""",
    "Recall": "memory_tokens min_score ranking weights rerank",
    "Short-term memory": """buffer buffer_tokens buffer_messages buffer_turns buffer_tiers buffer_reads
        summary_tokens summary_model summary_prompt""",
    "Learning": """consolidation idle_minutes extractor memory_model extraction_instructions categories
        min_importance learns_own_work mask_secrets""",
    "Decay and retention": """fade_after_days fade_under_accesses fade_episodic fade_semantic fade_procedural
        critical_importance archive_under_importance archive_under_accesses archive_days retention_days""",
}


class AgentForm(KeepsNewerValues, forms.ModelForm):
    provider_key = forms.RegexField(
        r"^[ -~]*$",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text="Stored encrypted, and never shown. Blank keeps it, unless the URL changes.",
    )

    def clean(self) -> None:
        seen_url = self.cleaned_data.get("provider_url")
        super().clean()
        if self.cleaned_data.get("provider_key") and self.cleaned_data.get("provider_url", seen_url) != seen_url:
            self.add_error("provider_key", "The provider's URL was changed while the form was open. Open it again.")

    def save(self, commit: bool = True) -> Agent:
        self.instance.set_provider_key(
            self.cleaned_data["provider_key"] or None, earlier_url=self.initial.get("provider_url", "")
        )
        return super().save(commit)


@admin.register(Agent)
class AgentAdmin(ScopedAdmin):
    may, fixed_fields = ["add", "change"], ["tenant", "name"]
    list_display = ["name", "tenant", "chat_model", "buffer", "consolidation"]
    list_filter = ["tenant"]
    list_select_related = ["tenant"]
    search_fields, ordering = ["name"], ["tenant", "name"]
    actions = ["test_connection"]
    form, change_form_template = AgentForm, "admin/agent.html"
    fieldsets: ClassVar[Any] = [
        (None, {"fields": ["tenant", "name", "shown"]}),
        *((group, {"fields": names.split()}) for group, names in AGENT_GROUPS.items()),
    ]

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        if db_field.name == "buffer":
            kwargs["widget"] = forms.Select(choices=[(name, name) for name in (*BUFFERS, *settings.BUFFERS)])
        elif db_field.get_internal_type() in ("TextField", "JSONField"):
            kwargs["widget"] = forms.Textarea({"rows": 3, "class": "vLargeTextField"})
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def response_change(self, request: HttpRequest, obj: Agent) -> HttpResponse:
        if "_test" not in request.POST:
            return super().response_change(request, obj)
        self.after_commit(request, partial(try_models, obj))
        return redirect(request.path)

    @admin.action(description="Test the connection", permissions=["view"])
    def test_connection(self, request: HttpRequest, queryset: QuerySet[Agent]) -> None:
        for agent in queryset:
            self.after_commit(request, partial(try_models, agent))
