"""Filters that several of the admin's lists share."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from agents.admin.site import own_rows
from agents.models import Space, SpaceMember

MOST_LISTED = 50
OUTSIDE = "none"


class SpaceFilter(admin.SimpleListFilter):
    """The list's `space_path` leads from a row to its space."""

    title = parameter_name = "space"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        """The first by name, and the chosen one. Each space's own page links to its lists."""
        self.path = getattr(model_admin, "space_path", "")
        spaces = own_rows(request, Space.objects.order_by("name"))
        listed = dict.fromkeys([*spaces[:MOST_LISTED], *spaces.filter(pk=self.space_id)])
        return [(OUTSIDE, "In no space"), *((str(space.pk), space.name) for space in listed)]

    def has_output(self) -> bool:
        return len(self.lookup_choices) > 1 or self.value() is not None

    @property
    def space_id(self) -> int:
        value = self.value() or ""
        return int(value) if value.isascii() and value.isdecimal() and len(value) < 19 else 0

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        if self.value() is None:
            return queryset
        return queryset.filter(**{self.path: None if self.value() == OUTSIDE else self.space_id})


class MemberFilter(SpaceFilter):
    """For end users, who may be in several."""

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        members = own_rows(request, SpaceMember.objects.all())
        if self.value() == OUTSIDE:
            return queryset.exclude(pk__in=members.values("user"))
        return queryset.filter(pk__in=members.filter(space=self.space_id).values("user")) if self.value() else queryset
