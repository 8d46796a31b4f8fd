"""The admin site with the pages that need every app."""

from typing import Any

from django.http import HttpRequest
from django.urls import path

from agents.admin.site import Site


class SiteWithDashboard(Site):
    index_template = "admin/dashboard.html"

    def get_urls(self) -> list[Any]:
        from chat.pages.playground import playground  # it needs this site to exist

        return [path("playground/", self.unscoped_view(playground), name="playground"), *super().get_urls()]

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        from memory.admin.dashboard import dashboard

        return super().index(request, dashboard(request))
