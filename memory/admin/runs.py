from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from agents.admin.filters import SpaceFilter
from agents.admin.site import ScopedAdmin, actor_over
from memory.consolidation.runs import decisions_of, retry_run
from memory.consolidation.undo import undo_run
from memory.models import UNFINISHED, ConsolidationRun, Decision, Message

STEPS: dict[str, tuple[Any, str]] = {"retry": (retry_run, "It is queued again."), "undo": (undo_run, "It is undone.")}


@admin.register(ConsolidationRun)
class RunAdmin(ScopedAdmin):
    list_display = [
        "__str__",
        "tenant",
        "collection__user",
        "collection__space",
        "trigger",
        "status",
        "decided",
        "model",
        "created_at",
        "error",
    ]
    list_filter, space_path = ["tenant", "status", "trigger", SpaceFilter], "collection__space"
    search_fields = ["collection__user__external_id"]
    fields = [
        ("status", "trigger", "actor"),
        ("collection", "session"),
        ("extractor", "model", "attempts"),
        ("prompt_tokens", "completion_tokens", "duration_ms"),
    ]
    actions = ["retry", "undo"]
    change_form_template = "admin/run.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        counts = Decision.objects.filter(run=OuterRef("pk")).values("run").annotate(count=Count("pk")).values("count")
        return (
            super()
            .get_queryset(request)
            .select_related("tenant", "collection__user", "collection__space")
            .annotate(decided=Subquery(counts))
        )

    @admin.display(description="decisions")
    def decided(self, run: Any) -> int:
        return run.decided or 0

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.step_view))
        return [
            *(path(f"<int:pk>/{step}/", view, {"step": step}, name=f"{step}-run") for step in STEPS),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        run = context["original"]
        said = Message.objects.filter(
            session=run.session_id or 0, position__gte=run.start, position__lt=run.end, off_record=False
        )
        decisions = decisions_of(actor_over(request, run), run.decisions.all())
        rows: list[Any] = [
            (message, [one for one in decisions if one.message_id == message.pk])
            for message in said.order_by("position")
        ]
        shown = {message.pk for message, _ in rows}
        if others := [one for one in decisions if one.message_id not in shown]:
            rows.append((None, others))
        context |= {
            "title": "Consolidation run",
            "rows": rows,
            "may_retry": run.can_be_retried,
            "may_undo": run.status not in UNFINISHED and any(one.memory_id and not one.undone_at for one in decisions),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def step_view(self, request: HttpRequest, pk: int, step: str) -> HttpResponse:
        self._take(request, step, get_object_or_404(self.get_queryset(request), pk=pk))
        return redirect("admin:memory_consolidationrun_change", pk)

    def _take(self, request: HttpRequest, step: str, run: ConsolidationRun) -> None:
        function, outcome = STEPS[step]

        def work() -> str:
            function(actor_over(request, run), run.uuid)
            self.log_change(request, run, outcome)
            return f"{run}: {outcome}"

        self.after_commit(request, work)

    @admin.action(description="Retry the selected runs", permissions=["view"])
    def retry(self, request: HttpRequest, queryset: QuerySet[ConsolidationRun]) -> None:
        for run in queryset.order_by("pk"):
            self._take(request, "retry", run)

    @admin.action(description="Undo the selected runs", permissions=["view"])
    def undo(self, request: HttpRequest, queryset: QuerySet[ConsolidationRun]) -> None:
        for run in queryset.order_by("-pk"):
            self._take(request, "undo", run)
