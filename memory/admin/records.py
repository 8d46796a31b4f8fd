"""What can only be looked at."""

from collections.abc import Sequence

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from agents.admin.site import ScopedAdmin
from agents.models import SpaceMember
from memory import models


def _register(
    model: type[Model], columns: str, *, filters: str = "", hidden: Sequence[str] = (), only: dict | None = None
) -> None:
    """One with filters is in the menu."""

    class RecordAdmin(ScopedAdmin):
        list_display = [*columns.split(), "tenant"]
        list_filter = tuple(filters.split())
        list_select_related = ["tenant", *(name.rpartition("__")[0] for name in columns.split() if "__" in name)]
        exclude = tuple(hidden)
        is_internal = not filters

        def get_queryset(self, request: HttpRequest) -> QuerySet:
            return super().get_queryset(request).filter(**only or {}).defer(*hidden)

    admin.site.register(model, RecordAdmin)


_register(models.Entity, "name type", filters="tenant type", hidden=["embedding"])
_register(models.Procedure, "task_type tools runs successes", filters="tenant")
_register(models.DecayRun, "as_of actor counts finished_at", filters="tenant")
_register(models.ImportJob, "created_at status format done total error", filters="tenant status")
_register(SpaceMember, "id space__name user__external_id")
_register(models.Collection, "id user__external_id agent__name space__name size embedder")
_register(models.ScratchEntry, "key session_id expires_at", only={"session__incognito": False})
_register(models.Source, "id memory_id message_id start end")
_register(models.Usage, "id memory_id reply_id score")
_register(models.Posting, "term memory_id count")
_register(models.Mention, "name entity_id memory_id")
_register(models.Relation, "subject__name predicate object__name memory_id")
_register(models.Link, "origin_id relation target_id")
_register(models.ToolRun, "id procedure_id")
_register(models.Tombstone, "id collection_id forgotten_at")
_register(models.SkippedRecord, "where reason job_id")
_register(models.UploadPart, "job_id number", hidden=["content"])
