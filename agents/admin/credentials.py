"""The admin's pages for API keys and webhooks."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from agents.access.keys import issue, revoke_keys
from agents.admin.filters import SpaceFilter
from agents.admin.granting import GrantsAccess, lock_operator
from agents.admin.site import ScopedAdmin, membership_of
from agents.models import (
    ApiKey,
    Delivery,
    Membership,
    Permission,
    Webhook,
)
from agents.pages.stale_forms import RowForm

BINDINGS = ("agent", "end_user", "space")


class KeyForm(forms.ModelForm):
    maker: Membership | None = None  # none for a superuser
    scopes = forms.MultipleChoiceField(
        choices=Permission.choices,
        initial=[Permission.READ, Permission.WRITE],
        widget=forms.CheckboxSelectMultiple,
        help_text="Erase forgets and erases. Admin changes agents.",
    )

    def clean(self) -> None:
        tenant = self.cleaned_data.get("tenant")
        for name in BINDINGS:
            if (bound := self.cleaned_data.get(name)) and tenant and bound.tenant_id != tenant.pk:
                self.add_error(name, "It belongs to another tenant.")
        user, space = self.cleaned_data.get("end_user"), self.cleaned_data.get("space")
        if user and space and not space.members.filter(user=user).exists():
            self.add_error("space", "That end user is not a member of it.")
        is_bound = any(self.cleaned_data.get(name) for name in BINDINGS)
        scopes = set(self.cleaned_data.get("scopes", ()))
        erases_tenant = {Permission.ERASE, Permission.ADMIN} <= scopes and not is_bound
        if erases_tenant and self.maker and self.maker.role != Membership.Role.OWNER:
            self.add_error("scopes", "Erase and admin together can erase the whole tenant. Ask an owner for that key.")


@admin.register(ApiKey)
class ApiKeyAdmin(GrantsAccess):
    may = ["add"]
    list_display = ["__str__", "name", "state", "held_by", "scopes", "bound_to", "last_used_at", "tenant"]
    list_filter, space_path = ["tenant", SpaceFilter], "space"
    list_select_related = ["tenant", *BINDINGS, "holder", "origin"]
    autocomplete_fields = BINDINGS
    search_fields = ["name", "prefix", "holder__username"]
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
            *BINDINGS,
            *(["held_by", "created_at", "last_used_at", "revoked_at"] if obj else []),
        ]

    def save_model(self, request: Any, obj: ApiKey, form: Any, change: bool) -> None:
        self.hold(request, obj)
        request.secret = issue(obj)

    def response_add(self, request: Any, obj: ApiKey, post_url_continue: Any = None) -> HttpResponse:
        return self.show_once(request, "New API key", request.secret, "Send it as “Authorization: Bearer KEY”.")

    @admin.action(description="Revoke the selected keys", permissions=["view"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> HttpResponse | None:
        if not (live := list(queryset.filter(revoked_at=None))):
            messages.warning(request, "Those keys were revoked already.")
        elif "post" not in request.POST:
            lead = "Whatever uses them stops working at once, and so do their portal links. This cannot be undone."
            lines = [f"{key.name or 'Unnamed key'} ({key})" for key in live]
            return self.ask_first(request, "Revoke these keys?", "Revoke", lead=lead, lines=lines, rows=live)
        else:
            for key in live:
                self.log_change(request, key, "Revoked.")
            messages.success(request, f"Keys revoked: {revoke_keys(queryset)}.")
        return None

    @admin.display(ordering="revoked_at")
    def state(self, key: ApiKey) -> str:
        return "Revoked" if key.revoked_at else "Live"

    def bound_to(self, key: ApiKey) -> str:
        bound = {"agent": key.agent, "user": key.end_user, "space": key.space}
        return ", ".join(f"{kind} {row}" for kind, row in bound.items() if row) or "-"

    @admin.display(description="made or held by", ordering="holder__username")
    def held_by(self, key: ApiKey) -> str:
        maker = str(key.holder or "The shell, or unknown")
        return f"{maker}, through {key.origin}" if key.origin else maker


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
