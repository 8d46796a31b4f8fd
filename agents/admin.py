from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents import invitations
from agents.admin_access import EndsAccess, GrantsAccess, lock_operator
from agents.admin_site import ScopedAdmin, membership_of
from agents.errors import Forbidden, RecalleryError
from agents.keys import issue, revoke_keys
from agents.models import BUFFERS, Agent, ApiKey, DailyUse, Delivery, EndUser, Invitation, Membership, Scope, Webhook
from agents.pages.resubmission import refuse_resubmission
from agents.providers.trial import try_models
from agents.resets import reset_path
from agents.stale_forms import KeepsNewerValues, RowForm

admin.site.unregister(User)


class AccountForm(KeepsNewerValues, UserChangeForm):
    pass


@admin.register(User)
class AccountAdmin(EndsAccess, UserAdmin):
    form = AccountForm
    fieldsets: ClassVar[Any] = [
        (None, {"fields": ["username", "password", "shown"]}),
        *(UserAdmin.fieldsets or ())[1:],
    ]
    ended_by = "Turning off “Active” or “Superuser status”"

    def holdings(self, rows: Sequence[User]) -> Q:
        return Q(holder__in=rows)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Without the account, its owner could no longer erase what is remembered."""
        *listed, protected = super().get_deleted_objects(objs, request)
        remembered = EndUser.objects.filter(account__in=objs).select_related("account")
        advice = [f"The memory of {user.account}. First erase “{user}” under End users." for user in remembered]
        return *listed, protected + advice


@admin.register(DailyUse)
class DailyUseAdmin(ScopedAdmin):
    list_display = ["day", "tenant", "tokens"]
    list_filter = ["tenant"]
    is_internal = True


class GrantsRoles(GrantsAccess):
    def allows(self, request: HttpRequest, action: str, obj: Any) -> bool:
        own = membership_of(request)
        is_within = own is None or obj is None or (own.may_grant(obj.role) and obj != own)
        return super().allows(request, action, obj) and is_within

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        own = membership_of(request)
        kwargs["choices"] = [choice for choice in Membership.Role.choices if own is None or own.may_grant(choice[0])]
        return super().formfield_for_choice_field(db_field, request, **kwargs)


@admin.register(Membership)
class MembershipAdmin(EndsAccess, GrantsRoles):
    may, fixed_fields = ["add", "change", "delete"], ["tenant", "account"]
    form = RowForm
    list_display = ["account", "tenant", "role", "created_at"]
    list_filter = ["tenant", "role"]
    list_select_related = ["account", "tenant"]
    actions = ["make_reset_link"]
    ended_by = "Lowering the role"

    def holdings(self, rows: Sequence[Membership]) -> Q:
        return Q(Q(pk=None), *(Q(holder=row.account_id, tenant=row.tenant_id) for row in rows), _connector=Q.OR)

    def has_add_permission(self, request: HttpRequest) -> bool:
        """An operator invites instead. A choice of accounts would show other tenants' people."""
        return request.user.is_superuser

    @admin.action(description="Make a link to reset the password", permissions=["view"])
    def make_reset_link(self, request: Any, queryset: QuerySet[Membership]) -> HttpResponse | None:
        try:
            if len(queryset) != 1:
                raise Forbidden("Select one person.")
            with transaction.atomic():
                path = reset_path(queryset[0], by=request.user)
                refuse_resubmission(request)
        except RecalleryError as error:
            messages.error(request, str(error))
            return None
        self.log_change(request, queryset[0], "Made a link to reset the password.")
        advice = f"Give it to {queryset[0].account}. It works once, for a day."
        return self.show_once(request, "Reset link", request.build_absolute_uri(path), advice)


@admin.register(Invitation)
class InvitationAdmin(GrantsRoles):
    may = ["add", "delete"]
    list_display = ["__str__", "tenant", "holder", "expires_at"]
    list_select_related = ["tenant", "holder"]

    def save_model(self, request: Any, obj: Invitation, form: Any, change: bool) -> None:
        self.hold(request, obj)
        request.secret = request.build_absolute_uri(invitations.issue(obj))

    def response_add(self, request: Any, obj: Invitation, post_url_continue: Any = None) -> HttpResponse:
        return self.show_once(
            request, "Invitation", request.secret, "Send it to one person. It works once, for a week."
        )


AGENT_GROUPS = {
    "Chat": "system_prompt chat_model provider_url provider_key context_window reply_tokens tool_rounds",
    "Recall": "memory_tokens min_score ranking weights rerank",
    "Short-term memory": """buffer buffer_tokens buffer_messages buffer_turns buffer_tiers buffer_reads
        summary_tokens summary_model summary_prompt""",
    "Learning": """consolidation idle_minutes extractor memory_model extraction_instructions categories
        min_importance mask_secrets""",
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


class KeyForm(forms.ModelForm):
    maker: Membership | None = None  # none for a superuser
    scopes = forms.MultipleChoiceField(
        choices=Scope.choices,
        initial=[Scope.READ, Scope.WRITE],
        widget=forms.CheckboxSelectMultiple,
        help_text="Erase forgets and erases. Admin changes agents.",
    )

    def clean(self) -> None:
        tenant = self.cleaned_data.get("tenant")
        for name in ("agent", "end_user"):
            if (bound := self.cleaned_data.get(name)) and tenant and bound.tenant_id != tenant.pk:
                self.add_error(name, "It belongs to another tenant.")
        is_bound = self.cleaned_data.get("agent") or self.cleaned_data.get("end_user")
        erases_tenant = {Scope.ERASE, Scope.ADMIN} <= set(self.cleaned_data.get("scopes", ())) and not is_bound
        if erases_tenant and self.maker and self.maker.role != Membership.Role.OWNER:
            self.add_error("scopes", "Erase and admin together can erase the whole tenant. Ask an owner for that key.")


@admin.register(ApiKey)
class ApiKeyAdmin(GrantsAccess):
    may = ["add"]
    list_display = ["__str__", "name", "tenant", "scopes", "agent", "end_user", "holder", "last_used_at", "revoked_at"]
    list_filter = ["tenant"]
    list_select_related = ["tenant", "agent", "end_user", "holder"]
    autocomplete_fields = ["agent", "end_user"]
    actions = ["revoke"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs | ({} if obj else {"form": KeyForm}))
        form.maker = membership_of(request)  # Django makes the class anew for each request
        return form

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [
            "tenant",
            "name",
            "scopes",
            "agent",
            "end_user",
            *(["holder", "created_at", "last_used_at", "revoked_at"] if obj else []),
        ]

    def save_model(self, request: Any, obj: ApiKey, form: Any, change: bool) -> None:
        self.hold(request, obj)
        request.secret = issue(obj)

    def response_add(self, request: Any, obj: ApiKey, post_url_continue: Any = None) -> HttpResponse:
        return self.show_once(request, "New API key", request.secret, "Send it as “Authorization: Bearer KEY”.")

    @admin.action(description="Revoke the selected keys", permissions=["view"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> None:
        for key in queryset.filter(revoked_at=None):
            self.log_change(request, key, "Revoked.")
        messages.success(request, f"Keys revoked: {revoke_keys(queryset)}.")


@admin.register(Webhook)
class WebhookAdmin(ScopedAdmin):
    may, form = ["change"], RowForm
    list_display = ["url", "tenant", "events", "holder", "enabled"]
    list_select_related = ["tenant", "holder"]
    readonly_fields = ["tenant", "url", "events", "holder"]

    def save_model(self, request: HttpRequest, obj: Webhook, form: Any, change: bool) -> None:
        if form.edits.get("enabled"):
            obj.holder = lock_operator(request)
        obj.save()


@admin.register(Delivery)
class DeliveryAdmin(ScopedAdmin):
    list_display = ["created_at", "tenant", "webhook", "event", "status", "attempts", "error"]
    list_filter = ["tenant", "status", "event"]
    list_select_related = ["tenant", "webhook"]
