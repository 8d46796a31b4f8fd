"""Tenants and end users. They are here because deleting one is an erasure."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from agents.access.actor import Actor
from agents.access.directory import save_user
from agents.access.tenants import ensure_tenant
from agents.admin.filters import MemberFilter
from agents.admin.site import actor_over
from agents.base.validation import check_time_zone
from agents.errors import Invalid, RecalleryError
from agents.models import EndUser, SpaceMember, Tenant
from agents.pages.stale_forms import KeepsNewerValues, RowForm
from memory.admin.links import address_of, counted
from memory.admin.overview import UserOverview
from memory.admin.receipts import ErasingAdmin
from memory.forgetting import Forgotten, erase_tenant, erase_user
from memory.models import Memory, Message
from memory.transfer.export.download import FILES, download


@admin.register(Tenant)
class TenantAdmin(ErasingAdmin):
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
            f"{counted(EndUser.objects.filter(tenant=row).count(), 'end user')} with all their data",
            "its spaces, agents, keys, accounts and earlier receipts",
        ]

    def erase(self, actor: Actor, row: Tenant, reference: str) -> Forgotten:
        return erase_tenant(actor, reference=reference)


class EndUserForm(KeepsNewerValues, forms.ModelForm):
    def clean_time_zone(self) -> str:
        try:
            return check_time_zone(self.cleaned_data["time_zone"])
        except Invalid as error:
            raise forms.ValidationError(error.fields["time_zone"]) from error


@admin.register(EndUser)
class EndUserAdmin(ErasingAdmin):
    may, form = ["change", "delete"], EndUserForm
    list_display = ["external_id", "tenant", "signs_in_as", "spaces", "learning", "created_at"]
    list_filter = ["tenant", "learning_paused", MemberFilter]
    list_select_related = ["tenant", "account"]
    search_fields, ordering = ["external_id", "account__username"], ["-pk"]
    search_help_text = "By their id, or the name that they sign in with."
    fieldsets = [("Settings", {"fields": ["time_zone", "learning_paused", "shown"]})]
    change_form_template = "admin/end_user.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        joined = SpaceMember.objects.filter(user=OuterRef("pk")).order_by("space__name").values("space__name")
        return super().get_queryset(request).annotate(space_names=ArraySubquery(joined))

    def spaces(self, user: Any) -> str:
        return Truncator(", ".join(user.space_names)).chars(80) or "-"

    @admin.display(ordering="learning_paused")
    def learning(self, user: EndUser) -> str:
        return "Paused" if user.learning_paused else "On"

    def signs_in_as(self, user: EndUser) -> str:
        return str(user.account or "-")

    def get_urls(self) -> list[URLPattern]:
        site: Any = self.admin_site
        export = path("<int:pk>/export/", site.unscoped_view(require_POST(self.export_view)), name="export-user")
        return [export, *super().get_urls()]

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        user = context["original"]
        context |= UserOverview(request, actor_over(request, user), user).context()
        context |= {"title": user.known_as, "subtitle": None, "show_delete": False, "show_save_and_continue": False}
        return super().render_change_form(request, context, *args, **kwargs)

    def export_view(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        """An export takes a snapshot, so it has to begin its own transaction."""
        site: Any = self.admin_site
        with site.scope(request):
            user = get_object_or_404(self.get_queryset(request), pk=pk)
        try:
            if (format := request.POST.get("format")) not in FILES:
                raise Invalid("Choose a format for the export.")
            response = download(actor_over(request, user), user.external_id, format)
        except RecalleryError as error:
            messages.error(request, str(error))
            return redirect(address_of(user))
        self.log_change(request, user, f"Exported as {format}.")
        return response

    def save_model(self, request: HttpRequest, obj: EndUser, form: Any, change: bool) -> None:
        save_user(actor_over(request, obj), obj.external_id, **form.edits)

    def response_change(self, request: HttpRequest, obj: EndUser) -> HttpResponse:
        """Django's own notice would put their id in a cookie."""
        messages.success(request, "The settings are saved.")
        return redirect(address_of(obj))

    def preview(self, actor: Actor, row: EndUser) -> list[str]:
        return [
            counted(Memory.objects.filter(collection__user=row).count(), "memory or excerpt", "memories and excerpts"),
            counted(Message.objects.filter(session__collection__user=row).count(), "message"),
            "what they put in spaces, their id, and the keys bound to them",
        ]

    def erase(self, actor: Actor, row: EndUser, reference: str) -> Forgotten:
        return erase_user(actor, row.external_id, reference=reference)
