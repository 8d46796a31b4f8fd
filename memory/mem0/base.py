"""What Mem0's routes share: its way of naming the key, its errors and its shapes."""

from collections.abc import Callable
from datetime import UTC
from typing import Any, cast

from django.conf import settings
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from agents.access.actor import Actor
from agents.api.authentication import BearerKey
from agents.api.base import SPACE_HEADER, View
from agents.api.errors import handle_exception
from agents.api.fields import Input
from agents.base.validation import check_limit
from agents.errors import NotFound
from memory.mem0.identifiers import ids_of
from memory.models import Memory, Status


class TokenKey(BearerKey):
    schemes = ("token", "bearer")


def anything() -> serializers.JSONField:
    """A field that is read later, or accepted and has nothing to do."""
    return serializers.JSONField(required=False, allow_null=True)


class Paging(Input):
    page = serializers.IntegerField(default=1, min_value=1, max_value=10**6)
    page_size = serializers.IntegerField(default=lambda: min(100, settings.MAX_RESULTS))


def _in_mem0s_shape(error: Exception, context: dict[str, Any]) -> Response | None:
    if response := handle_exception(error, context):
        response.data = dict.fromkeys(("detail", "error"), response.data["error"]["message"])
    return response


class Mem0View(View):
    schema = None
    authentication_classes = [TokenKey]

    def space_fields(self) -> dict[str, Any]:
        """Mem0 cannot label a result, so a request sees one place: the key's or the header's space, or none."""
        return {"spaces": [self.header(SPACE_HEADER) or cast(Actor, self.request.auth).space]}

    def get_exception_handler(self) -> Any:
        return _in_mem0s_shape

    def read(self, shape: type[serializers.BaseSerializer], data: Any, partial: bool = False) -> dict[str, Any]:
        """Mem0's plugins and command line say on any request which of them made it."""
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if name != "source"}
        return super().read(shape, data, partial)

    def paged(self, rows: QuerySet | list[Any], show: Callable[[list[Any]], list[Any]]) -> dict[str, Any]:
        paging = self.fields(Paging, self.request.query_params.lists())
        page, size = paging["page"], check_limit(paging["page_size"], "page_size")
        with self.actor.transaction():
            count = len(rows) if isinstance(rows, list) else rows.count()
            results = show(list(rows[(page - 1) * size : page * size]))
        address = self.request.build_absolute_uri()
        return {
            "count": count,
            "next": replace_query_param(address, "page", page + 1) if page * size < count else None,
            "previous": replace_query_param(address, "page", page - 1) if page > 1 else None,
            "results": results,
        }


class Unsupported(Mem0View):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise NotFound(
            f"Recallery does not support Mem0's route {request.method} {request.path.removeprefix('/mem0')[:80]}."
        )


def show_all(memories: list[Any], fields: list[str] | None = None) -> list[dict[str, Any]]:
    """The caller is in the tenant's scope."""
    successors = dict(
        Memory.objects.filter(pk__in=[memory.replaced_by_id or 0 for memory in memories]).values_list("pk", "uuid")
    )
    shown = [
        {
            "id": memory.uuid,
            "memory": memory.text,
            **ids_of(memory),
            "metadata": memory.metadata or None,
            "categories": list(dict.fromkeys(filter(None, [memory.category, *memory.tags]))),
            "created_at": memory.created_at,
            "updated_at": memory.updated_at,
            "timestamp": memory.occurred_at,
            "expiration_date": memory.expires_at and memory.expires_at.astimezone(UTC).date(),
            "replaced_by": successors.get(memory.replaced_by_id),
            "synthesized": False,
            "structured_attributes": None,
            "lifecycle_state": Status(memory.status).value,
        }
        for memory in memories
    ]
    return [{name: value for name, value in one.items() if not fields or name in ("id", *fields)} for one in shown]
