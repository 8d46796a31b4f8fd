"""The profile, the agenda and answers."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import OwnerInput, SpacesInput, Text, Time
from memory.api.shapes import HitOutput, MemoryOutput, show_hit, show_memory
from memory.context import answer_from_memory, read_agenda, read_profile
from memory.context.blocks import Item
from memory.store.agenda import Planned


class MomentInput(OwnerInput, SpacesInput):
    now = Time(required=False, help_text="From when “tomorrow” and the like are read. Default: the present.")


class QuestionInput(MomentInput):
    query = Text()


class LineOutput(serializers.Serializer):
    text = serializers.CharField()
    note = serializers.CharField(help_text="Such as its day. Mostly empty.")
    memory = serializers.UUIDField()
    space = serializers.CharField(allow_null=True)


class SectionOutput(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    lines = LineOutput(many=True)


class ProfileOutput(serializers.Serializer):
    text = serializers.CharField(help_text="Ready for a prompt. Empty if nothing is known.")
    sections = SectionOutput(many=True)
    memories = MemoryOutput(many=True)


class AgendaEntryOutput(MemoryOutput):
    due_from = serializers.DateTimeField(
        allow_null=True, help_text="The start of the day, week or month that it is for."
    )
    due_until = serializers.DateTimeField(allow_null=True, help_text="The end of that.")


class AgendaOutput(serializers.Serializer):
    tasks = AgendaEntryOutput(many=True, help_text="Those with a day first.")
    upcoming = AgendaEntryOutput(many=True, help_text="In order of date.")


class AnswerOutput(serializers.Serializer):
    known = serializers.BooleanField()
    answer = serializers.CharField(help_text="At most 300 characters.")
    memories = HitOutput(many=True, help_text="Its sources.")
    degraded = serializers.ListField(child=serializers.CharField())


class ProfileView(View):
    reads_beside_a_space = True

    @extend_schema(operation_id="get_profile", parameters=[MomentInput], responses=ProfileOutput)
    def get(self, request: Request) -> Response:
        """Who the user is now, in a few grouped lines that each cite a memory."""
        profile = read_profile(self.actor, **self.query(MomentInput))
        sections = [
            {"name": section.name, "title": section.title, "lines": list(map(_show_line, lines))}
            for section, lines in profile.sections.items()
        ]
        return Response(
            {"text": profile.text, "sections": sections, "memories": list(map(show_memory, profile.memories))}
        )


def _show_line(item: Item) -> dict[str, Any]:
    memory = item.subject.memory
    text = memory.attributed(item.summary or item.text)
    return {"text": text, "note": item.label, "memory": memory.uuid, "space": memory.space}


class AgendaView(View):
    reads_beside_a_space = True

    @extend_schema(operation_id="get_agenda", parameters=[MomentInput], responses=AgendaOutput)
    def get(self, request: Request) -> Response:
        """The user's open tasks, and the plans that are still to come."""
        agenda = read_agenda(self.actor, **self.query(MomentInput))
        return Response(
            {"tasks": list(map(_show_entry, agenda.tasks)), "upcoming": list(map(_show_entry, agenda.upcoming))}
        )


def _show_entry(entry: Planned) -> dict[str, Any]:
    return show_memory(entry.memory) | {"due_from": entry.start, "due_until": entry.end}


class AnswerView(View):
    reads_beside_a_space = True

    @extend_schema(operation_id="answer", request=QuestionInput, responses=AnswerOutput)
    def post(self, request: Request) -> Response:
        """Answer a question from memory, with sources, or say that it is not known."""
        reply = answer_from_memory(self.actor, **self.body(QuestionInput))
        memories = list(map(show_hit, reply.hits))
        return Response({"known": reply.known, "answer": reply.text, "memories": memories, "degraded": reply.degraded})
