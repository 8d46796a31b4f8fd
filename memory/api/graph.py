from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View, without_paging
from agents.api.fields import OwnerInput, PageQuery, Text, Time
from agents.api.schema import page_of
from memory.models import EntityType, LinkType
from memory.store.graph.reads import list_entities, list_links, list_relations


class GraphQuery(OwnerInput, PageQuery):
    entity = Text(required=False, help_text="A name or an alias.")
    as_of = Time(required=False)


class EntityOutput(serializers.Serializer):
    name = serializers.CharField()
    type = serializers.ChoiceField(EntityType.values)
    aliases = serializers.ListField(child=serializers.CharField())


class RelationOutput(serializers.Serializer):
    subject = serializers.CharField(source="subject.name")
    predicate = serializers.CharField()
    object = serializers.CharField(source="object.name")
    memory = serializers.UUIDField(source="memory.uuid")
    valid_from = serializers.DateTimeField(source="memory.valid_from")
    valid_until = serializers.DateTimeField(source="memory.valid_until", allow_null=True)


class LinkOutput(serializers.Serializer):
    origin = serializers.UUIDField(source="origin.uuid")
    relation = serializers.ChoiceField(LinkType.values)
    target = serializers.UUIDField(source="target.uuid")


class Entities(View):
    @extend_schema(operation_id="list_entities", parameters=[GraphQuery], responses=page_of(EntityOutput))
    def get(self, request: Request) -> Response:
        """The people, places and things in a user's current memories."""
        query = self.query(GraphQuery)
        return self.page(list_entities(self.actor, **without_paging(query)), EntityOutput, query)


class Relations(View):
    @extend_schema(operation_id="list_relations", parameters=[GraphQuery], responses=page_of(RelationOutput))
    def get(self, request: Request) -> Response:
        """The triples that hold now, or held `as_of`."""
        query = self.query(GraphQuery)
        return self.page(list_relations(self.actor, **without_paging(query)), RelationOutput, query)


class MemoryLinks(View):
    @extend_schema(operation_id="list_links", parameters=[PageQuery], responses=page_of(LinkOutput))
    def get(self, request: Request, id: str) -> Response:
        """A memory's links to and from other memories."""
        return self.page(list_links(self.actor, id), LinkOutput, self.query(PageQuery))
