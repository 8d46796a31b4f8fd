"""The admin's pages for accounts, memberships and invitations."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from agents.access import invitations
from agents.access.resets import reset_path
from agents.admin.granting import EndsAccess, GrantsAccess
from agents.admin.site import membership_of
from agents.errors import Forbidden, RecalleryError
from agents.models import (
    EndUser,
    Invitation,
    Membership,
)
from agents.pages.resubmission import refuse_resubmission
from agents.pages.stale_forms import KeepsNewerValues, RowForm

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
    list_display = ["__str__", "tenant", "made_by", "expires_at"]
    list_select_related = ["tenant", "holder"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["tenant", "role", *(["made_by", "expires_at"] if obj else [])]

    @admin.display(ordering="holder__username")
    def made_by(self, invitation: Invitation) -> str:
        return str(invitation.holder or "Nobody on record")

    def save_model(self, request: Any, obj: Invitation, form: Any, change: bool) -> None:
        self.hold(request, obj)
        request.secret = request.build_absolute_uri(invitations.issue(obj))

    def response_add(self, request: Any, obj: Invitation, post_url_continue: Any = None) -> HttpResponse:
        return self.show_once(
            request,
            "Invitation",
            request.secret,
            "Send it to one person, with or without an account. It works once, for a week.",
        )
