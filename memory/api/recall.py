from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import Choice, Fraction, OwnerInput, SpacesInput, Text, Time
from memory.api.shapes import FilterInput, HitOutput, show_hit, take_filters
from memory.models import Kind, Status
from memory.recall import Recalled, recall
from memory.recall.expansion import MOST_HOPS


class RecallFilterInput(FilterInput):
    kinds = serializers.ListField(child=Choice(Kind.values), required=False, allow_empty=False)
    statuses = serializers.ListField(child=Choice(Status.values), required=False, allow_empty=False)
    tags = serializers.ListField(child=Text(), required=False, help_text="Has all of these.")
    metadata = serializers.DictField(required=False, help_text="Contained in the memory's metadata.")


class RecallInput(OwnerInput, SpacesInput, RecallFilterInput):
    query = Text()
    limit = serializers.IntegerField(default=10)
    hops = serializers.IntegerField(
        required=False, min_value=0, max_value=MOST_HOPS, help_text="Steps through the graph. Default: only for “why”."
    )
    min_score = Fraction(default=0)
    now = Time(required=False, help_text="Anchors relative dates in the query.")
    touch = serializers.BooleanField(default=True, help_text="Count the results as used.")
    explain = serializers.BooleanField(default=False)


class RecallExplanationOutput(serializers.Serializer):
    terms = serializers.ListField(child=serializers.CharField())
    speakers = serializers.ListField(child=serializers.CharField())
    periods = serializers.ListField(child=serializers.DictField(child=serializers.DateTimeField()))
    candidates = serializers.IntegerField()
    milliseconds = serializers.DictField(child=serializers.FloatField(), help_text="By stage.")


class RecallOutput(serializers.Serializer):
    results = HitOutput(many=True)
    degraded = serializers.ListField(child=serializers.CharField(), help_text="What this recall had to do without.")
    explain = RecallExplanationOutput(required=False)


class Recall(View):
    reads_beside_a_space = True

    @extend_schema(operation_id="recall", request=RecallInput, responses=RecallOutput)
    def post(self, request: Request) -> Response:
        """Find the memories that answer a query, best first."""
        body = self.body(RecallInput)
        filters = take_filters(body)
        recalled = recall(self.actor, filters=filters, **body)
        shown = {"results": [show_hit(hit) for hit in recalled.hits], "degraded": recalled.degraded}
        return Response(shown | {"explain": _explain(recalled)} if body["explain"] else shown)


def _explain(recalled: Recalled) -> dict[str, Any]:
    return {
        "terms": recalled.query.terms,
        "speakers": recalled.query.speakers,
        "periods": [{"start": start, "end": end} for start, end in recalled.query.periods],
        "candidates": recalled.candidates,
        "milliseconds": recalled.milliseconds,
    }
