"""The admin's pages for decisions: finding one, and undoing it alone."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path

from agents.admin.actors import who
from agents.admin.filters import SpaceFilter
from agents.admin.site import Caution, ScopedAdmin, actor_over, way_back
from memory.admin.links import address_of, link_to
from memory.admin.trail import explained, with_messages
from memory.consolidation.undo import undo_decision
from memory.models import Decision, Trigger, Verdict


def effects_of_undoing(decision: Any) -> list[str]:
    """For a decision that has been `explained`."""
    effects = [f"“{old.text}” is current again, unless something later replaced it." for old in decision.replaced]
    was_there_before = decision.run.trigger == Trigger.REVIEW or "reviewed" in decision.before
    if decision.verdict in (Verdict.ADD, Verdict.SUPERSEDE) and not was_there_before:
        return [f"“{decision.text}” is archived, and no longer recalled.", *effects]
    if decision.previous_text:
        return [f"“{decision.text}” goes back to “{decision.previous_text}”", *effects]
    return effects or [f"“{decision.text}” stays, as it was before this decision."]


@admin.register(Decision)
class DecisionAdmin(ScopedAdmin):
    list_display = ["__str__", "outcome", "user", "space", "created_at", "tenant"]
    list_filter, space_path = ["tenant", "verdict", SpaceFilter], "run__collection__space"
    search_fields = ["text", "reason", "run__collection__user__external_id"]
    search_help_text = "By its words, its reason or the end user's id."
    change_form_template = "admin/decision.html"
    fields = ["user", "space", "decided_by", "importance", "undone_at", "taken_back_by"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        rows = super().get_queryset(request).defer("run__raw_output")
        return rows.select_related("tenant", "run__collection__user", "run__collection__space")

    @admin.display(description="verdict", ordering="verdict")
    def outcome(self, decision: Decision) -> str:
        return decision.get_verdict_display() + ", undone" * bool(decision.undone_at)

    def user(self, decision: Decision) -> str:
        return link_to(decision.run.collection.user)

    def space(self, decision: Decision) -> str:
        return link_to(decision.run.collection.space)

    @admin.display(description="started by")
    def decided_by(self, decision: Decision) -> str:
        return who(decision.run.actor, decision.tenant_id)

    @admin.display(description="undone by")
    def taken_back_by(self, decision: Decision) -> str:
        return who(decision.undone_by, decision.tenant_id) or "-"

    def get_urls(self) -> list[URLPattern]:
        undo = path("<int:pk>/undo/", self.admin_site.admin_view(self.undo_view), name="undo-decision")
        return [undo, *super().get_urls()]

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context |= {"title": "Decision", "subtitle": None, "decision": explained([context["original"]])[0]}
        return super().render_change_form(request, context, *args, **kwargs)

    def undo_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        [decision] = explained([get_object_or_404(with_messages(self.get_queryset(request)), pk=pk)])
        if request.method != "POST" and decision.may_undo:
            lead = "Only this decision is taken back. To remove the words for good, delete the memory instead."
            details = {"lead": lead, "lines": effects_of_undoing(decision), "quote": decision.quote}
            return self.ask_first(request, "Undo this decision?", "Undo it", **details)

        def undo() -> str:
            if not decision.may_undo:
                return Caution("That decision changed nothing, or is undone already.")
            undo_decision(actor_over(request, decision), decision.uuid)
            self.log_change(request, decision, "Undone.")
            return "The decision is undone."

        self.after_commit(request, undo)
        return redirect(way_back(request, address_of(decision)))
