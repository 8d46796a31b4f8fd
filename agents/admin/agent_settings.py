"""The admin's pages for agents, and for the tokens that they use."""

from functools import partial
from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents.admin.site import Caution, ScopedAdmin
from agents.base.sealing import can_unseal
from agents.models import (
    BUFFERS,
    Agent,
    DailyUse,
)
from agents.pages.stale_forms import KeepsNewerValues
from agents.providers.trial import falls_short, try_models


@admin.register(DailyUse)
class DailyUseAdmin(ScopedAdmin):
    list_display = ["day", "tenant", "tokens"]
    list_filter = ["tenant"]
    is_internal = True


AGENT_GROUPS = {
    "Chat": """system_prompt chat_model provider_url provider_key remove_provider_key request_parameters
        allowed_models context_window reply_tokens tool_rounds""",
    "Recall": "memory_tokens min_score ranking weights rerank",
    "Short-term memory": """buffer buffer_tokens buffer_messages buffer_turns buffer_tiers buffer_reads
        summary_tokens summary_model summary_prompt""",
    "Learning": """consolidation idle_minutes extractor memory_model extraction_instructions categories
        min_importance learns_own_work mask_secrets""",
    "Decay and retention": """fade_after_days fade_under_accesses fade_episodic fade_semantic fade_procedural
        critical_importance archive_under_importance archive_under_accesses archive_days retention_days""",
}
MOVED = (
    "The stored key is never sent to another URL. Enter the key for this one, or tick “Remove the stored key” below."
)


class AgentForm(KeepsNewerValues, forms.ModelForm):
    provider_key = forms.RegexField(
        r"^[ -~]*$",
        required=False,
        # Only a key that was just typed comes back, when the form has an error. The stored one is never loaded.
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}, render_value=True),
        help_text="No key is stored. One that you enter is stored encrypted, and never shown.",
        error_messages={"invalid": "A key has only printable ASCII characters."},
    )
    remove_provider_key = forms.BooleanField(label="Remove the stored key", required=False, initial=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        key = self.fields["provider_key"]
        if not self.instance.sealed_provider_key:
            self.fields["remove_provider_key"].widget = forms.HiddenInput()
        elif can_unseal(self.instance.sealed_provider_key):
            key.help_text = "A key is stored, encrypted. Leave this blank to keep it, or enter one to replace it."
            key.widget.attrs["placeholder"] = "•••••••• (stored)"
        else:
            key.help_text = "A key is stored, but it was encrypted with another SECRET_KEY. Enter it again."

    def clean(self) -> None:
        seen_url = self.cleaned_data.get("provider_url")
        super().clean()
        key, removes = self.cleaned_data.get("provider_key"), self.cleaned_data.get("remove_provider_key")
        url = self.cleaned_data.get("provider_url", self.instance.provider_url)
        if key and self.cleaned_data.get("provider_url", seen_url) != seen_url:
            self.add_error("provider_key", "The provider's URL was changed while the form was open. Open it again.")
        elif key and removes:
            self.add_error("remove_provider_key", "You have also entered a key. Untick this to store that one.")
        elif self.instance.sealed_provider_key and url != self.instance.provider_url and not (key or removes):
            self.add_error("provider_key", MOVED)

    def save(self, commit: bool = True) -> Agent:
        key = "" if self.cleaned_data["remove_provider_key"] else self.cleaned_data["provider_key"] or None
        self.instance.set_provider_key(key, earlier_url=self.initial.get("provider_url", ""))
        return super().save(commit)


def _test(agent: Agent) -> str:
    report = try_models(agent)
    return Caution(report) if falls_short(report) else report


@admin.register(Agent)
class AgentAdmin(ScopedAdmin):
    may, fixed_fields = ["add", "change"], ["tenant", "name"]
    list_display = ["name", "tenant", "chat_model", "own_key", "buffer", "consolidation"]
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

    @admin.display(description="provider key")
    def own_key(self, agent: Agent) -> str:
        return "Stored" if agent.sealed_provider_key else "-"

    def response_change(self, request: HttpRequest, obj: Agent) -> HttpResponse:
        if "_test" not in request.POST:
            return super().response_change(request, obj)
        messages.success(request, "The settings are saved.")
        self.after_commit(request, partial(_test, obj))
        return redirect(request.path)

    @admin.action(description="Test the connection", permissions=["view"])
    def test_connection(self, request: HttpRequest, queryset: QuerySet[Agent]) -> None:
        for agent in queryset:
            self.after_commit(request, partial(_test, agent))
