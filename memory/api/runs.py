from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.actor import Actor
from agents.api.base import View, without_paging
from agents.api.fields import Choice, Input, OwnerInput, PageQuery, Text
from agents.api.schema import page_of
from agents.models import Permission
from memory.api.shapes import MemoryOutput
from memory.consolidation.history import history_of
from memory.consolidation.runs import (
    access_run,
    consolidate_session,
    decisions_of,
    list_runs,
    preview_session,
    retry_run,
)
from memory.consolidation.undo import undo_decision, undo_run
from memory.models import ConsolidationRun, Message, RunStatus, Trigger, Verdict


class WaitInput(Input):
    wait = serializers.BooleanField(default=False, help_text="Answer once the run has succeeded or failed.")


class EndInput(OwnerInput, WaitInput):
    session = Text()


class RunInput(EndInput):
    dry_run = serializers.BooleanField(default=False, help_text="Show what would be learned, and store nothing.")


class RunsQuery(OwnerInput, PageQuery):
    session = Text(required=False)
    status = serializers.ListField(source="statuses", child=Choice(RunStatus.values), required=False)


class ComparedOutput(serializers.Serializer):
    id = serializers.UUIDField(source="uuid")
    text = serializers.CharField()


class DecisionOutput(serializers.Serializer):
    id = serializers.UUIDField(source="uuid")
    run = serializers.UUIDField(source="run.uuid")
    actor = serializers.CharField(source="run.actor")
    verdict = Choice(Verdict.values)
    text = serializers.CharField(help_text="The candidate.")
    reason = serializers.CharField()
    importance = serializers.FloatField()
    memory = serializers.UUIDField(source="memory.uuid", allow_null=True, help_text="What it stored or changed.")
    message = serializers.CharField(source="message.external_id", allow_null=True)
    compared_with = ComparedOutput(many=True)
    previous_text = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField()
    undone_at = serializers.DateTimeField(allow_null=True)
    undone_by = serializers.CharField()


class RunSummaryOutput(serializers.Serializer):
    id = serializers.UUIDField(source="uuid")
    status = Choice(RunStatus.values)
    trigger = Choice(Trigger.values)
    actor = serializers.CharField()
    session = serializers.CharField(source="session.external_id", allow_null=True)
    error = serializers.CharField()
    attempts = serializers.IntegerField()
    extractor = serializers.CharField()
    model = serializers.CharField()
    prompt_tokens = serializers.IntegerField()
    completion_tokens = serializers.IntegerField()
    duration_ms = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


class RunDetailsOutput(serializers.Serializer):
    messages = serializers.ListField(child=serializers.CharField())
    raw_output = serializers.ListField(child=serializers.CharField())
    decisions = DecisionOutput(many=True)


class RunOutput(RunSummaryOutput, RunDetailsOutput):
    pass


class StartedOutput(serializers.Serializer):
    run = RunSummaryOutput(required=False)
    decisions = DecisionOutput(many=True, required=False, help_text="Of a dry run.")


class HistoryOutput(serializers.Serializer):
    memory = MemoryOutput()
    decisions = DecisionOutput(many=True, help_text="Oldest first. A revision is one with a `previous_text`.")
    replaced = MemoryOutput(many=True)
    replaced_by = MemoryOutput(allow_null=True)


def show_run(actor: Actor, run: ConsolidationRun) -> dict[str, Any]:
    if Permission.READ not in actor.permissions:
        return RunSummaryOutput(run).data
    with actor.transaction():
        decisions = decisions_of(actor, run.decisions.all())
        messages = Message.objects.filter(session=run.session_id or 0, position__gte=run.start, position__lt=run.end)
        message_ids = list(messages.order_by("position").values_list("external_id", flat=True))
    details = RunDetailsOutput({"messages": message_ids, "raw_output": run.raw_output, "decisions": decisions})
    return {**RunSummaryOutput(run).data, **details.data}


def _started(run: ConsolidationRun) -> Response:
    return Response({"run": RunSummaryOutput(run).data})


class EndSession(View):
    @extend_schema(operation_id="end_session", request=EndInput, responses=StartedOutput)
    def post(self, request: Request) -> Response:
        """End a session and learn from it. A later message reopens it."""
        return _started(consolidate_session(self.actor, end=True, **self.body(EndInput)))


class Runs(View):
    @extend_schema(operation_id="list_runs", parameters=[RunsQuery], responses=page_of(RunSummaryOutput))
    def get(self, request: Request) -> Response:
        """List a user's runs, direct writes and edits included, newest first."""
        query = self.query(RunsQuery)
        return self.page(list_runs(self.actor, **without_paging(query)), RunSummaryOutput, query)

    @extend_schema(operation_id="consolidate", request=RunInput, responses=StartedOutput)
    def post(self, request: Request) -> Response:
        """Learn from what is new in a session, without ending it."""
        body = self.body(RunInput)
        wait = body.pop("wait")
        if body.pop("dry_run"):
            return Response({"decisions": DecisionOutput(preview_session(self.actor, **body), many=True).data})
        return _started(consolidate_session(self.actor, wait=wait, **body))


class RunDetail(View):
    @extend_schema(operation_id="get_run", responses=RunOutput)
    def get(self, request: Request, id: str) -> Response:
        """Read a run, with every decision and its reason."""
        self.actor.require(Permission.READ)
        self.query()
        return Response(show_run(self.actor, access_run(self.actor, id)))


class RetryRun(View):
    @extend_schema(operation_id="retry_run", request=WaitInput, responses=RunOutput)
    def post(self, request: Request, id: str) -> Response:
        """Try a failed run again, from where it stopped."""
        return Response(show_run(self.actor, retry_run(self.actor, id, **self.body(WaitInput))))


class UndoRun(View):
    @extend_schema(operation_id="undo_run", request=None, responses=RunOutput)
    def post(self, request: Request, id: str) -> Response:
        """Take back every decision of a run."""
        self.body(Input)
        return Response(show_run(self.actor, undo_run(self.actor, id)))


class UndoDecision(View):
    @extend_schema(operation_id="undo_decision", request=None, responses=RunOutput)
    def post(self, request: Request, id: str) -> Response:
        """Take back one decision. Answers with its run."""
        self.body(Input)
        return Response(show_run(self.actor, undo_decision(self.actor, id)))


class MemoryHistory(View):
    @extend_schema(operation_id="get_history", responses=HistoryOutput)
    def get(self, request: Request, id: str) -> Response:
        """A memory's revisions, what it replaced, and what replaced it."""
        self.query()
        return Response(HistoryOutput(history_of(self.actor, id)).data)
