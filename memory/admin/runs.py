"""The admin's pages for runs: the transcript beside the decisions, retrying and undoing."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from agents.admin.actors import who
from agents.admin.filters import SpaceFilter
from agents.admin.site import ScopedAdmin, actor_over
from memory.admin.decisions import effects_of_undoing
from memory.admin.links import address_of, counted, link_to
from memory.admin.trail import beside, explained, with_messages
from memory.consolidation.runs import retry_run
from memory.consolidation.undo import undo_run
from memory.models import UNFINISHED, ConsolidationRun, Decision, Message

QUEUED, UNDONE = "It is queued again.", "It is undone."
MOST_LISTED = 30


@admin.register(ConsolidationRun)
class RunAdmin(ScopedAdmin):
    list_display = [
        "__str__",
        "tenant",
        "user",
        "space",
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
        ("status", "trigger", "started_by"),
        ("user", "agent", "space", "session"),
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

    def user(self, run: ConsolidationRun) -> str:
        return link_to(run.collection.user)

    def space(self, run: ConsolidationRun) -> str:
        return link_to(run.collection.space)

    def agent(self, run: ConsolidationRun) -> str:
        return str(run.collection.agent or "Every agent")

    def started_by(self, run: ConsolidationRun) -> str:
        return who(run.actor, run.tenant_id)

    def get_urls(self) -> list[URLPattern]:
        return [
            path("<int:pk>/retry/", self.admin_site.admin_view(require_POST(self.retry_view)), name="retry-run"),
            path("<int:pk>/undo/", self.admin_site.admin_view(self.undo_view), name="undo-run"),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        run = context["original"]
        said = Message.objects.filter(
            session=run.session_id or 0, position__gte=run.start, position__lt=run.end, off_record=False
        )
        decisions = _decisions([run])
        context |= {
            "title": "Consolidation run",
            "rows": beside(said.order_by("position"), decisions),
            "may_retry": run.can_be_retried,
            "may_undo": run.status not in UNFINISHED and any(one.may_undo for one in decisions),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def retry_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(self.get_queryset(request), pk=pk)
        self._take(request, retry_run, run, QUEUED)
        return redirect(address_of(run))

    def undo_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(self.get_queryset(request), pk=pk)
        if request.method != "POST":
            return self._ask_to_undo(request, [run], "Undo this run?", back=address_of(run))
        self._take(request, undo_run, run, UNDONE)
        return redirect(address_of(run))

    def _ask_to_undo(self, request: HttpRequest, runs: list[Any], question: str, **details: Any) -> HttpResponse:
        standing = [decision for decision in _decisions(runs) if decision.may_undo]
        lines = [line for decision in standing[:MOST_LISTED] for line in effects_of_undoing(decision)]
        lines += [f"And {len(standing) - MOST_LISTED:,} more."] * (len(standing) > MOST_LISTED)
        lead = f"This takes back {counted(len(standing), 'decision')}. The messages stay, and are not learned again."
        return self.ask_first(request, question, "Undo it", lead=lead, lines=lines, **details)

    def _take(self, request: HttpRequest, step: Callable[..., Any], run: ConsolidationRun, outcome: str) -> None:
        def work() -> str:
            step(actor_over(request, run), run.uuid)
            self.log_change(request, run, outcome)
            return f"{run}: {outcome}"

        self.after_commit(request, work)

    @admin.action(description="Retry the selected runs", permissions=["view"])
    def retry(self, request: HttpRequest, queryset: QuerySet[ConsolidationRun]) -> None:
        for run in queryset.order_by("pk"):
            self._take(request, retry_run, run, QUEUED)

    @admin.action(description="Undo the selected runs", permissions=["view"])
    def undo(self, request: HttpRequest, queryset: QuerySet[ConsolidationRun]) -> HttpResponse | None:
        runs = list(queryset.order_by("-pk"))
        if "post" not in request.POST:
            return self._ask_to_undo(request, runs, f"Undo {counted(len(runs), 'run')}?", rows=runs)
        for run in runs:
            self._take(request, undo_run, run, UNDONE)
        return None


def _decisions(runs: list[ConsolidationRun]) -> list[Any]:
    return explained(with_messages(Decision.objects.filter(run__in=runs)).order_by("pk"))
