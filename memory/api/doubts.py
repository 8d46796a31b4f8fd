from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import Input, OwnerInput, PageQuery
from agents.api.schema import page_of
from memory.api.shapes import MemoryOutput, show_if_readable
from memory.editing.doubts import list_doubts, settle_doubt, with_later_statements
from memory.signals import announce_read


class DoubtsQuery(OwnerInput, PageQuery):
    pass


class DoubtOutput(serializers.Serializer):
    memory = MemoryOutput(source="*")
    later = MemoryOutput(help_text="What may have ended it.")


class SettleInput(Input):
    still_true = serializers.BooleanField(help_text="False makes the later memory replace it.")


class Doubts(View):
    @extend_schema(operation_id="list_doubts", parameters=[DoubtsQuery], responses=page_of(DoubtOutput))
    def get(self, request: Request) -> Response:
        """List the current memories that something said later may have ended."""
        query = self.query(DoubtsQuery)
        doubted = list_doubts(self.actor, user=query["user"], agent=query["agent"])
        return self.page(doubted, DoubtOutput, query, complete=with_later_statements, seen=announce_read)


class SettleDoubt(View):
    @extend_schema(operation_id="settle_doubt", request=SettleInput, responses=MemoryOutput)
    def post(self, request: Request, id: str) -> Response:
        """Say whether a memory that is in doubt is still true."""
        return Response(show_if_readable(self.actor, settle_doubt(self.actor, id, **self.body(SettleInput))))
