"""The admin runs with every tenant in view, so it admits superusers only."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse

from agents.scope import all_tenants


class Site(admin.AdminSite):
    site_header = site_title = "Recallery"

    def has_permission(self, request: HttpRequest) -> bool:
        return super().has_permission(request) and request.user.is_superuser

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        @wraps(view)
        def across_tenants(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            with all_tenants("superuser admin"):
                response = view(request, *args, **kwargs)
                # Templates run their queries late, which would be after the scope has ended.
                return response.render() if isinstance(response, SimpleTemplateResponse) else response

        return super().admin_view(across_tenants, cacheable)


class SuperuserAdmin(admin.ModelAdmin):
    fixed_fields: Sequence[str] = ()  # set once, when the row is added
    show_full_result_count = False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(self.fixed_fields if obj else ())]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """A plain cascade would skip what forgetting does."""
        return False


class ReadOnlyAdmin(SuperuserAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
