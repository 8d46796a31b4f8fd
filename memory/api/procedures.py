from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import Fraction, OwnerInput, PageQuery, Text, Time
from agents.api.schema import page_of
from agents.models import Permission
from memory.api.shapes import MemoryOutput, show_if_readable, show_memory
from memory.editing.episodes import record_episode
from memory.editing.procedures import best_for, list_procedures, record_run
from memory.models import Procedure


class EpisodeInput(OwnerInput):
    request = Text()
    action = Text()
    outcome = Text()
    success = serializers.BooleanField()
    tools = serializers.ListField(child=Text(), required=False, max_length=50)
    topic = Text(required=False, allow_blank=True)
    id = Text(source="external_id", required=False, help_text="Your own id, which makes the request repeatable.")
    importance = Fraction(required=False)
    occurred_at = Time(required=False)


class ToolRunInput(OwnerInput):
    user = Text(required=False, allow_null=True, help_text="`null` counts it for every user of the agent.")
    task_type = Text()
    tools = serializers.ListField(child=Text(), help_text="Their names, in order.")
    success = serializers.BooleanField()
    duration_ms = serializers.FloatField()
    id = Text(required=False, help_text="Your own id, so that a repeated report counts once.")


class ProceduresQuery(OwnerInput, PageQuery):
    user = Text(required=False, help_text="Without it: only the agent-wide ones.")
    task = Text(required=False, help_text="Only the best three for a similar task.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return super().validate({"user": self.context["actor"].user} | attrs)


class ProcedureOutput(serializers.Serializer):
    id = serializers.UUIDField(source="memory.uuid", help_text="Of its memory, by which it can be forgotten.")
    task_type = serializers.CharField()
    tools = serializers.ListField(child=serializers.CharField())
    success_rate = serializers.FloatField()
    mean_duration_ms = serializers.FloatField()
    sample_size = serializers.IntegerField(source="runs")
    agent_wide = serializers.SerializerMethodField()

    def get_agent_wide(self, procedure: Procedure) -> bool:
        return procedure.collection.user_id is None


class Episodes(View):
    @extend_schema(operation_id="add_episode", request=EpisodeInput, responses={201: MemoryOutput, 200: MemoryOutput})
    def post(self, request: Request) -> Response:
        """Record what was asked, what was done and how it went. List them with `GET memories?category=episodes`."""
        memory, is_new = record_episode(self.actor, **self.body(EpisodeInput))
        return Response(show_memory(memory), 201) if is_new else Response(show_if_readable(self.actor, memory))


class ToolRuns(View):
    @extend_schema(
        operation_id="add_tool_run", request=ToolRunInput, responses={201: ProcedureOutput, 200: ProcedureOutput}
    )
    def post(self, request: Request) -> Response:
        """Report one run of a sequence of tools. Answers with the procedure that it adds to."""
        procedure, is_new = record_run(self.actor, **self.body(ToolRunInput))
        shown = (
            ProcedureOutput(procedure).data
            if Permission.READ in self.actor.permissions
            else {"id": procedure.memory.uuid}
        )
        return Response(shown, 201 if is_new else 200)


class Procedures(View):
    @extend_schema(operation_id="list_procedures", parameters=[ProceduresQuery], responses=page_of(ProcedureOutput))
    def get(self, request: Request) -> Response:
        """A user's procedures and the agent-wide ones."""
        query = self.query(ProceduresQuery)
        owner = {"user": query["user"], "agent": query["agent"]}
        if "task" in query:
            best = best_for(self.actor, **owner, task=query["task"])
            return Response({"results": ProcedureOutput(best, many=True).data, "next": None})
        return self.page(list_procedures(self.actor, **owner), ProcedureOutput, query)
