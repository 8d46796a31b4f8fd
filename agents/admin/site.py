"""The admin. A superuser's views run with every tenant in view, and an operator's with theirs alone."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import JSONField, Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import SimpleTemplateResponse
from django.urls import reverse

from agents.access.accounts import operator_memberships
from agents.access.actor import Actor
from agents.admin.fields import BoundedJSONField
from agents.errors import Conflict, Forbidden, Invalid, NotFound, RecalleryError
from agents.models import Membership, Tenant
from agents.pages.forms import SignInForm
from agents.pages.tenant_choice import current_membership, own_memberships
from agents.scope import all_tenants, tenant_scope

FIRST = """EndUser Space Tenant Agent ApiKey Membership Invitation ErasureReceipt
    Memory Session Decision ConsolidationRun""".split()


def membership_of(request: Any) -> Membership | None:
    """The one by which they operate the tenant that they are in. None for a superuser, who needs none."""
    if not hasattr(request, "operator"):
        request.operator = None
        with suppress(Forbidden):
            chosen = None if request.user.is_superuser else current_membership(request, for_admin=True)
            request.operator = chosen if chosen and chosen.operates else None
    return request.operator


def own_rows(request: HttpRequest, rows: QuerySet) -> QuerySet:
    """Row-level security is the net, and this the filter."""
    if request.user.is_superuser:
        return rows
    membership = membership_of(request)
    return (
        rows.filter(**{"pk" if rows.model is Tenant else "tenant": membership.tenant_id}) if membership else rows.none()
    )


def actor_over(request: HttpRequest, row: Any) -> Actor:
    """For a row that has been found among the request's own."""
    return Actor(row.pk if isinstance(row, Tenant) else row.tenant_id, f"operator {request.user.pk}")


def way_back(request: HttpRequest, otherwise: str) -> str:
    """The admin's page that a link named as `back`."""
    wanted = request.GET.get("back", "")
    return wanted if wanted.startswith(reverse("admin:index")) and wanted.isprintable() else otherwise


class Caution(str):
    """An outcome that is no error, and no success either: nothing was done, or not all."""


class OperatorSignIn(SignInForm):
    def confirm_login_allowed(self, user: Any) -> None:
        if not (user.is_active and (user.is_superuser or operator_memberships(user))):
            raise self.get_invalid_login_error()


class Site(admin.AdminSite):
    site_header = site_title = "Recallery"
    index_title = "Dashboard"
    login_form = OperatorSignIn

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and (request.user.is_superuser or membership_of(request) is not None)

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """Someone who operates another of their tenants needs to switch, not to sign in again."""
        operates_one = any(one.operates for one in own_memberships(request))
        if request.method == "GET" and operates_one and not self.has_permission(request):
            return redirect(reverse("choose-tenant", query={"next": "admin"}))
        return super().login(request, extra_context)

    def scope(self, request: HttpRequest) -> Any:
        membership = membership_of(request)
        return tenant_scope(membership.tenant_id) if membership else all_tenants("superuser admin")

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        def in_scope(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            with self.scope(request):
                response = view(request, *args, **kwargs)
                # Templates run their queries late, which would be after the scope has ended.
                return response.render() if isinstance(response, SimpleTemplateResponse) else response

        @wraps(view)
        def until_settled(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            response = in_scope(request, *args, **kwargs)
            # See `ScopedAdmin.save_after_commit`: the second time, the form shows the refusal.
            return in_scope(request, *args, **kwargs) if hasattr(request, "refusal") else response

        return super().admin_view(until_settled, cacheable)

    def unscoped_view(self, view: Callable[..., Any]) -> Any:
        """For one that calls a model, and so cannot be in a transaction. It sees no rows until it enters a scope."""
        return super().admin_view(view)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        membership = membership_of(request)
        context = super().each_context(request)
        if membership:
            context["site_header"] = f"Recallery · {membership.tenant}"
            context["has_other_tenants"] = len(own_memberships(request)) > 1
        return context

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        for app in apps:
            app["models"].sort(key=lambda model: [*FIRST, model["object_name"]].index(model["object_name"]))
        return sorted(apps, key=lambda app: app["app_label"] not in ("agents", "memory"))


class ScopedAdmin(admin.ModelAdmin):
    """Read-only unless `may` says otherwise."""

    may: Sequence[str] = ()  # add, change, delete
    fixed_fields: Sequence[str] = ()  # set once, when the row is added
    is_internal = False  # left out of the menu
    ordering = ["-pk"]
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    formfield_overrides = {JSONField: {"form_class": BoundedJSONField}}

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return own_rows(request, super().get_queryset(request))

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = own_rows(request, db_field.related_model._default_manager.all())
        return super().formfield_for_foreignkey(db_field, request, **kwargs | {"queryset": choices})

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        first = own_rows(request, Tenant.objects.order_by("pk")).first()
        return {"tenant": first and first.pk} | super().get_changeform_initial_data(request)

    def _for_superusers(self, request: HttpRequest, names: Sequence[Any]) -> list[Any]:
        return [name for name in names if name != "tenant" or request.user.is_superuser]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return self._for_superusers(request, self.list_display)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return self._for_superusers(request, self.list_filter)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(self.fixed_fields if obj else ())]

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {} if self.is_internal else super().get_model_perms(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def allows(self, request: HttpRequest, action: str, obj: Any) -> bool:
        return action in self.may and self.has_view_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, "add", None)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, "change", obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, "delete", obj)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """The core may still refuse a valid form, when someone else was quicker."""
        try:
            return super().changeform_view(request, *args, **kwargs)
        except (Conflict, Invalid, NotFound) as error:
            messages.warning(request, str(error))
            return redirect(self.list_address)

    def after_commit(self, request: Any, work: Callable[[], str]) -> None:
        """The core calls models, which it may not do in the admin's transaction. `work` says what it did."""

        def run() -> None:
            try:
                outcome = work()
                (messages.warning if isinstance(outcome, Caution) else messages.success)(request, outcome)
            except RecalleryError as error:
                messages.error(request, str(error))

        request.reports_later = True
        transaction.on_commit(run)

    def save_after_commit(self, request: Any, save: Callable[[], str]) -> None:
        """If the core refuses, the form is shown again with what was typed. Its class must be a `ShowsRefusal`."""

        def run() -> None:
            try:
                messages.success(request, save())
            except RecalleryError as error:
                request.refusal = error

        request.reports_later = True
        transaction.on_commit(run)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.refusal = getattr(request, "refusal", None)  # Django makes the class anew for each request
        return form

    def ask_first(self, request: HttpRequest, question: str, answer: str, **details: Any) -> HttpResponse:
        """A page that asks, and then posts to the same address with `post`. `rows` are those of a list's action."""
        context = {"title": question, "answer": answer, "opts": self.opts, "back": way_back(request, self.list_address)}
        return render(request, "admin/ask.html", self.admin_site.each_context(request) | context | details)

    @property
    def list_address(self) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")

    def message_user(self, request: Any, *args: Any, **kwargs: Any) -> None:
        """Django would report success before the work is done, and quote the row in a cookie."""
        if not hasattr(request, "reports_later"):
            super().message_user(request, *args, **kwargs)

    def _log(self, request: HttpRequest, row: Model, action: int, message: Any = "") -> LogEntry:
        """By number. The log cannot forget, so it gets neither a user's words nor their id."""
        return LogEntry.objects.create(
            user_id=request.user.pk,  # type: ignore[misc]
            content_type=ContentType.objects.get_for_model(row),
            object_id=str(row.pk),
            object_repr=f"{self.opts.verbose_name} {row.pk}",
            action_flag=action,
            change_message=json.dumps(message) if isinstance(message, list) else message,
        )

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> LogEntry:
        return self._log(request, obj, ADDITION, message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> LogEntry:
        return self._log(request, obj, CHANGE, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> list[LogEntry]:
        return [self._log(request, row, DELETION) for row in queryset]


class ForgettingAdmin(ScopedAdmin):
    """Deletes through the core, since a plain cascade would skip what forgetting does."""

    def remove(self, actor: Actor, row: Any) -> str:
        """Says what went."""
        raise NotImplementedError

    def preview(self, actor: Actor, row: Any) -> list[str]:
        """What would go."""
        raise NotImplementedError

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        rows = list(objs)
        going = (
            []
            if "post" in request.POST
            else [part for row in rows[:20] for part in (str(row), self.preview(actor_over(request, row), row))]
        )
        more = [f"and {len(rows) - 20:,} more"] * (len(rows) > 20)
        return going + more, {self.opts.verbose_name_plural: len(rows)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.after_commit(request, lambda: self.remove(actor_over(request, obj), obj))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        rows = list(queryset)

        def remove_all() -> str:
            for row in rows:
                with suppress(NotFound):  # it went with an earlier one
                    self.remove(actor_over(request, row), row)
            return f"{len(rows):,} are gone for good."

        self.after_commit(request, remove_all)
