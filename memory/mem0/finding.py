"""Searching and listing."""

from typing import Any

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.lookups import Exact
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.fields import Fraction, Input, Text
from agents.base.validation import clean_text
from agents.errors import Invalid
from agents.models import Permission
from memory.mem0.base import Mem0View, anything, show_all
from memory.mem0.filters import read_filters, read_moment
from memory.mem0.identifiers import reachable
from memory.models import LEARNED_KINDS, Kind, Source, Status
from memory.recall import recall
from memory.store.filters import Filters
from memory.store.reads import for_display
from memory.store.shown import note_shown
from memory.text.traits import Trait

MOST_USERS, MOST_RESULTS = 25, 1_000  # in one search
BOUNDS = {"start_date": "gte", "end_date": "lte"}


class Shared(Input):
    filters, categories, metadata = anything(), anything(), anything()
    show_expired = serializers.BooleanField(default=False)
    latest_only = serializers.BooleanField(default=True)
    version, output_format, enable_graph = anything(), anything(), anything()

    def get_fields(self) -> dict[str, Any]:
        # The name is taken on a serializer.
        return super().get_fields() | {"fields": serializers.ListField(child=Text(), required=False)}


class SearchInput(Shared):
    query = Text()
    top_k = serializers.IntegerField(default=10, min_value=1, max_value=MOST_RESULTS)
    limit = serializers.IntegerField(required=False, min_value=1, max_value=MOST_RESULTS)
    threshold = Fraction(default=0.1)
    reference_date = anything()
    rerank, keyword_search = anything(), anything()  # the agent decides the first, and the second is always on


class ListInput(Shared):
    start_date, end_date, keywords = anything(), anything(), anything()


class FindingView(Mem0View):
    def filters(self, body: dict[str, Any], kinds: list[Any], also: Q) -> Filters:
        self.actor.require(Permission.READ)
        given = {name: value for name, value in body.items() if value not in (None, [], {})}
        more: list[Any] = [{name: given[name]} for name in ("categories", "metadata", "keywords") if name in given]
        more += [{"created_at": {test: given[name]}} for name, test in BOUNDS.items() if name in given]
        condition = read_filters(self.actor.tenant_id, given.get("filters") and {"AND": [given["filters"], *more]})
        statuses = [Status.ACTIVE] + [Status.SUPERSEDED] * (not body["latest_only"])
        return Filters(kinds, statuses, further=condition & also, with_expired=body["show_expired"])


class SearchView(FindingView):
    def post(self, request: Request) -> Response:
        body = self.body(SearchInput)
        limit = body.get("limit", body["top_k"])
        query = clean_text(body["query"], "query", limit=settings.MAX_QUERY_CHARS)  # even if no user matches
        # The user's own words stand in where nothing was learned from them, so that no add goes unfound.
        learned = Source.objects.filter(message__citations__memory=OuterRef("pk")).exclude(memory__kind=Kind.EXCERPT)
        told = Q(Exact(F("traits").bitand(int(Trait.BY_ASSISTANT | Trait.ONLY_ASKS)), 0), outdated=False) & ~Q(
            Exists(learned)
        )
        filters = self.filters(body, [], Q(kind__in=LEARNED_KINDS) | told)
        with self.actor.transaction():
            owners = (
                reachable(self.actor)
                .filter(filters.further or Q())
                .values_list("collection__user__external_id", flat=True)
            )
            users = list(owners.distinct()[: MOST_USERS + 1])
        if len(users) > MOST_USERS:
            raise Invalid(f"Over the limit of {MOST_USERS} users in one search.", field="filters")
        now = None if body.get("reference_date") is None else read_moment(body["reference_date"], "reference_date")
        options = {
            "query": query,
            "limit": limit,
            "largest_limit": MOST_RESULTS,
            "filters": filters,
            "min_score": body["threshold"],
            "now": now,
        }
        found = [
            hit
            for user in users
            for hit in recall(self.actor, user=user, agent=self.actor.default_agent, hops=0, **options).hits
        ]
        hits = sorted((hit for hit in found if hit.memory.user), key=lambda hit: -hit.score)[:limit]
        with self.actor.transaction():
            shown = show_all([hit.memory for hit in hits], body.get("fields"))
        return Response({"results": [one | {"score": hit.score} for one, hit in zip(shown, hits, strict=True)]})


class Listing(FindingView):
    def post(self, request: Request) -> Response:
        body = self.read(ListInput, request.data)
        memories = reachable(self.actor).filter(self.filters(body, LEARNED_KINDS, Q()).condition())

        def show(rows: list[Any]) -> list[dict[str, Any]]:
            for user, collection_id in {(memory.user, memory.collection_id) for memory in rows}:
                note_shown(self.actor, user, [collection_id])
            return show_all(rows, body.get("fields"))

        return Response(self.paged(for_display(memories).order_by("-pk"), show))
