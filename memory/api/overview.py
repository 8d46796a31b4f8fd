"""What the web app shows beyond the memories themselves."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import Choice, OwnerInput, PageQuery, Text
from agents.api.schema import page_of
from agents.base.validation import check_id
from memory.api.runs import DecisionOutput
from memory.consolidation.runs import list_decisions, with_comparisons
from memory.decay.forecast import forecast_for
from memory.demo import sample
from memory.models import Verdict
from memory.store.reads import read_memory


class DecisionsQuery(OwnerInput, PageQuery):
    verdict = serializers.ListField(child=Choice(Verdict.values), required=False)
    session = Text(required=False)


class FadingOutput(serializers.Serializer):
    full = serializers.FloatField(help_text="The importance that use would restore.")
    kept_because = serializers.CharField(help_text="Why it stays. Empty if it will be archived or deleted.")
    fades_from = serializers.DateTimeField(allow_null=True)
    archived_on = serializers.DateTimeField(allow_null=True)
    deleted_on = serializers.DateTimeField(allow_null=True)


class SampleOutput(serializers.Serializer):
    loaded = serializers.BooleanField()


class Decisions(View):
    @extend_schema(operation_id="list_decisions", parameters=[DecisionsQuery], responses=page_of(DecisionOutput))
    def get(self, request: Request) -> Response:
        """What was learned, changed or ignored for a user, newest first."""
        query = self.query(DecisionsQuery)
        decisions = list_decisions(self.actor, user=query["user"], agent=query["agent"])
        decisions = decisions.filter(verdict__in=query.get("verdict", Verdict.values))
        if "session" in query:
            decisions = decisions.filter(message__session__external_id=check_id(query["session"], "session"))
        return self.page(decisions, DecisionOutput, query, complete=with_comparisons)


class Fading(View):
    @extend_schema(operation_id="get_fading", responses=FadingOutput)
    def get(self, request: Request, id: str) -> Response:
        """What decay will do to a memory if nobody uses it."""
        self.query()
        return Response(FadingOutput(forecast_for(self.actor, read_memory(self.actor, id))).data)


class Sample(View):
    @extend_schema(operation_id="load_sample", request=OwnerInput, responses=SampleOutput)
    def post(self, request: Request) -> Response:
        """Load an invented history for a user who has no memories."""
        sample.load(self.actor, **self.body(OwnerInput))
        return Response({"loaded": True})

    @extend_schema(operation_id="unload_sample", parameters=[OwnerInput], responses={200: SampleOutput})
    def delete(self, request: Request) -> Response:
        """Forget the invented history."""
        sample.unload(self.actor, **self.query(OwnerInput))
        return Response({"loaded": False})
