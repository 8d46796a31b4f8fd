from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest

from agents.admin_site import ReadOnlyAdmin, SuperuserAdmin
from agents.keys import revoke_keys
from agents.models import Agent, ApiKey, DailyUse, EndUser, Membership, Tenant
from agents.tenants import ensure_tenant


@admin.register(Tenant)
class TenantAdmin(SuperuserAdmin):
    list_display = ["name", "created_at"]
    search_fields = ["name"]
    fixed_fields = ["name"]

    def save_model(self, request: HttpRequest, obj: Tenant, form: ModelForm, change: bool) -> None:
        obj.save()
        ensure_tenant(obj.name)


@admin.register(DailyUse)
class DailyUseAdmin(ReadOnlyAdmin):
    list_display = ["day", "tenant", "tokens"]
    list_filter = ["tenant"]


@admin.register(Membership)
class MembershipAdmin(SuperuserAdmin):
    list_display = ["account", "tenant", "role"]
    list_filter = ["tenant", "role"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)


@admin.register(Agent)
class AgentAdmin(SuperuserAdmin):
    list_display = ["name", "tenant", "chat_model", "ranking"]
    list_filter = ["tenant"]
    fixed_fields = ["tenant", "name"]


@admin.register(EndUser)
class EndUserAdmin(ReadOnlyAdmin):
    list_display = ["external_id", "tenant", "time_zone", "created_at"]
    list_filter = ["tenant"]
    search_fields = ["external_id"]


@admin.register(ApiKey)
class ApiKeyAdmin(ReadOnlyAdmin):
    list_display = ["prefix", "name", "tenant", "scopes", "last_used_at", "revoked_at"]
    list_filter = ["tenant"]
    actions = ["revoke"]

    @admin.action(description="Revoke the selected keys", permissions=["view"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> None:
        messages.success(request, f"Keys revoked: {revoke_keys(queryset)}.")
