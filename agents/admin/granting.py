"""What the admin's pages share when they grant access, and when they end it."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.access import holders
from agents.access.accounts import operator_memberships
from agents.admin.site import ScopedAdmin, membership_of
from agents.errors import Forbidden
from agents.models import ApiKey, Invitation, Membership
from agents.pages.resubmission import refuse_resubmission


def lock_operator(request: HttpRequest) -> User:
    """The signed-in account, which keeps the role that this request began with until the transaction ends."""
    try:
        account = holders.lock_account(request.user)
    except Forbidden as error:
        raise PermissionDenied from error
    before = membership_of(request)
    now = next((one for one in operator_memberships(account) if one == before), None)
    if not (account.is_superuser or (before and now and before.role == now.role)):
        raise PermissionDenied
    return account


class GrantsAccess(ScopedAdmin):
    """For rows whose secret is shown once."""

    def hold(self, request: HttpRequest, row: ApiKey | Invitation) -> None:
        """Make the signed-in account the holder of a new row."""
        row.holder = lock_operator(request)
        refuse_resubmission(request)

    def show_once(self, request: HttpRequest, title: str, secret: str, advice: str) -> HttpResponse:
        context = {"title": title, "secret": secret, "advice": advice, "opts": self.opts}
        return render(request, "admin/shown_once.html", self.admin_site.each_context(request) | context)


class EndsAccess(admin.ModelAdmin):
    """For people: its forms and confirmations list what would end with them, and let an owner take some over."""

    change_form_template = "admin/access/change.html"
    delete_confirmation_template = delete_selected_confirmation_template = "admin/access/delete.html"
    ended_by: str  # the edit that ends access, as the subject of a sentence

    def holdings(self, rows: Sequence[Any]) -> Q:
        """The filter for what these people hold."""
        raise NotImplementedError

    def _may_take_over(self, request: HttpRequest, rows: Sequence[Any]) -> bool:
        own = membership_of(request)
        people = [row.account if isinstance(row, Membership) else row for row in rows]
        return (own is None or own.role == Membership.Role.OWNER) and request.user not in people

    def _preview(self, request: HttpRequest, rows: Sequence[Any]) -> dict[str, Any]:
        return {
            "people": rows,
            "holdings": holders.list_holdings(self.holdings(rows)),
            "may_take_over": self._may_take_over(request, rows),
            "ended_by": self.ended_by,
            "ticked": request.POST.getlist("take_over"),
        }

    def _take_over_ticked(self, request: HttpRequest, rows: Sequence[Any]) -> None:
        if not (ticked := request.POST.getlist("take_over")):
            return
        if not self._may_take_over(request, rows):
            raise PermissionDenied
        held = self.holdings(rows)
        listed = holders.list_holdings(held)
        keys = [line.origin for line in listed.key_lines if line.origin.prefix in ticked]
        webhooks = [webhook for webhook in listed.webhooks if str(webhook.uuid) in ticked]
        holders.take_over(held, heir=lock_operator(request), keys=keys, webhooks=webhooks)
        for row in (*keys, *webhooks):
            self.admin_site.get_model_admin(type(row)).log_change(request, row, "Taken over.")
        messages.success(request, f"Keys and webhooks that you took over: {len(keys) + len(webhooks)}.")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if context["original"] and self.has_change_permission(request, context["original"]):
            context |= self._preview(request, [context["original"]])
        return super().render_change_form(request, context, *args, **kwargs)

    def render_delete_form(self, request: HttpRequest, context: dict[str, Any]) -> Any:
        return super().render_delete_form(request, context | self._preview(request, [context["object"]]))

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        response: Any = super().response_action(request, *args, **kwargs)
        if getattr(response, "template_name", None) == self.delete_selected_confirmation_template:
            response.context_data |= self._preview(request, list(response.context_data["queryset"]))
        return response

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            self._take_over_ticked(request, [obj])
        super().save_model(request, obj, form, change)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self._take_over_ticked(request, [obj])
        super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        self._take_over_ticked(request, list(queryset))
        super().delete_queryset(request, queryset)
