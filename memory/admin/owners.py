"""Tenants and end users. They are here because deleting one is an erasure."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator

from agents.access.actor import Actor
from agents.access.directory import save_user
from agents.access.tenants import ensure_tenant
from agents.admin.filters import MemberFilter
from agents.admin.site import ForgettingAdmin, actor_over
from agents.base.validation import check_time_zone
from agents.errors import Invalid
from agents.models import EndUser, SpaceMember, Tenant
from agents.pages.stale_forms import KeepsNewerValues, RowForm
from memory.forgetting import erase_tenant, erase_user
from memory.models import Memory, Message


def _receipt(counts: dict[str, int]) -> str:
    return "Erased: " + ", ".join(f"{count:,} {store.replace('_', ' ')}" for store, count in counts.items()) + "."


@admin.register(Tenant)
class TenantAdmin(ForgettingAdmin):
    may, fixed_fields = ["add", "change", "delete"], ["name"]
    form = RowForm
    list_display = ["name", "daily_token_cap", "created_at"]
    search_fields, ordering = ["name"], ["name"]

    def allows(self, request: HttpRequest, action: str, obj: Any) -> bool:
        return request.user.is_superuser

    def save_model(self, request: HttpRequest, obj: Tenant, form: Any, change: bool) -> None:
        obj.pk = ensure_tenant(obj.name).pk
        obj.save(update_fields=["daily_token_cap"])

    def preview(self, actor: Actor, row: Tenant) -> list[str]:
        return [
            f"{EndUser.objects.filter(tenant=row).count():,} end users with all their data",
            "its agents, keys and accounts",
        ]

    def remove(self, actor: Actor, row: Tenant) -> str:
        return _receipt(erase_tenant(actor).receipt)


class EndUserForm(KeepsNewerValues, forms.ModelForm):
    def clean_time_zone(self) -> str:
        try:
            return check_time_zone(self.cleaned_data["time_zone"])
        except Invalid as error:
            raise forms.ValidationError(error.fields["time_zone"]) from error


@admin.register(EndUser)
class EndUserAdmin(ForgettingAdmin):
    may, form = ["change", "delete"], EndUserForm
    list_display = [
        "external_id",
        "tenant",
        "account",
        "spaces",
        "time_zone",
        "learning_paused",
        "created_at",
        "look_inside",
    ]
    list_filter = ["tenant", "learning_paused", MemberFilter]
    list_select_related = ["tenant", "account"]
    search_fields, ordering = ["external_id"], ["-pk"]
    fields = ["external_id", "tenant", "account", "time_zone", "learning_paused", "look_inside", "shown"]
    readonly_fields = ["external_id", "tenant", "account", "look_inside"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        joined = SpaceMember.objects.filter(user=OuterRef("pk")).order_by("space__name").values("space__name")
        return super().get_queryset(request).annotate(space_names=ArraySubquery(joined))

    def spaces(self, user: Any) -> str:
        return Truncator(", ".join(user.space_names)).chars(80) or "-"

    def look_inside(self, user: EndUser) -> str:
        memories, playground = reverse("admin:memory_memory_changelist"), reverse("admin:playground")
        return format_html(
            '<a href="{0}?collection__user={2}">Memories</a> · <a href="{1}?user={2}">Playground</a>',
            memories,
            playground,
            user.pk,
        )

    def save_model(self, request: HttpRequest, obj: EndUser, form: Any, change: bool) -> None:
        save_user(actor_over(request, obj), obj.external_id, **form.edits)

    def preview(self, actor: Actor, row: EndUser) -> list[str]:
        memories, messages = (
            Memory.objects.filter(collection__user=row),
            Message.objects.filter(session__collection__user=row),
        )
        return [
            f"{memories.count():,} memories",
            f"{messages.count():,} messages",
            "their id, and the keys bound to them",
        ]

    def remove(self, actor: Actor, row: EndUser) -> str:
        return _receipt(erase_user(actor, row.external_id).receipt)
