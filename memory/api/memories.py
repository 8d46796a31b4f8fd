from contextlib import suppress
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import Choice, Fraction, Input, OwnerInput, PageQuery, SpacesInput, Text, Time
from agents.api.schema import page_of
from agents.base.validation import parse_json
from memory.api.shapes import FilterInput, MemoryOutput, ReceiptOutput, show_if_readable, show_memory, take_filters
from memory.editing.adding import add_memory, replaced_by
from memory.editing.putting import put_memory
from memory.editing.revising import restore_memory, revise_memory
from memory.editing.validity import end_memory, reinstate_memory
from memory.forgetting import forget_memory
from memory.models import LEARNED_KINDS, Kind, LinkType, Status
from memory.signals import announce_read
from memory.store.reads import list_memories, read_memory


class MemoryFields(Input):
    text = Text()
    kind = Choice(LEARNED_KINDS, required=False)
    summary = Text(required=False, allow_blank=True, help_text="A long memory is embedded by this.")
    category = Text(required=False, allow_blank=True)
    tags = serializers.ListField(child=Text(), required=False)
    metadata = serializers.DictField(required=False)
    importance = Fraction(required=False)
    confidence = Fraction(required=False)
    pinned = serializers.BooleanField(required=False)
    explicit = serializers.BooleanField(required=False, help_text="The user asked for it, so it never fades.")
    occurred_at = Time(required=False)
    expires_at = Time(required=False, allow_null=True)


class ConnectionInput(Input):
    to = Text(help_text="A memory's id.")
    relation = Choice(LinkType.values, help_text="Reads as: this memory, the relation, `to`.")


class NewMemoryInput(OwnerInput, MemoryFields):
    connections = serializers.ListField(child=ConnectionInput(), required=False, max_length=100)
    reconcile = serializers.BooleanField(default=True, help_text="Compare it with what is known.")
    user = Text(required=False, allow_null=True, help_text="`null` makes it the agent's own knowledge.")
    agent = Text(required=False, allow_null=True, help_text="`null` shares it with all of the tenant's agents.")
    id = Text(source="external_id", required=False, help_text="Your own id, which makes the request repeatable.")


class PutMemoryInput(OwnerInput, MemoryFields):
    user = Text(required=False, allow_null=True, help_text="`null` makes it the agent's own knowledge.")
    agent = Text(required=False, allow_null=True, help_text="`null` shares it with all of the tenant's agents.")
    id = Text(source="external_id", help_text="Your own id.")


class AddedOutput(MemoryOutput):
    replaced = MemoryOutput(many=True, help_text="The facts that it ended.")


class MemoryQuery(OwnerInput, SpacesInput, FilterInput, PageQuery):
    agent_knowledge = serializers.BooleanField(default=False, help_text="In place of `user`: what has no user.")
    kind = serializers.ListField(source="kinds", child=Choice(Kind.values), required=False)
    status = serializers.ListField(source="statuses", child=Choice(Status.values), required=False)
    tag = serializers.ListField(source="tags", child=Text(), required=False)
    metadata = Text(required=False, help_text="A JSON object that is contained in the memory's metadata.")
    external_id = Text(required=False)

    def validate_metadata(self, text: str) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(metadata := parse_json(text, "metadata"), dict):
                return metadata
        raise serializers.ValidationError("Must be a JSON object.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("space") and self.context["actor"].user is None:
            attrs.setdefault("user", None)  # all that is in the space
        if attrs["agent_knowledge"] and attrs.setdefault("user", None) is not None:
            raise serializers.ValidationError("Give `user` or `agent_knowledge`, not both.")
        return super().validate(attrs)


class Memories(View):
    @extend_schema(operation_id="list_memories", parameters=[MemoryQuery], responses=page_of(MemoryOutput))
    def get(self, request: Request) -> Response:
        """List a user's memories, newest first."""
        query = self.query(MemoryQuery)
        memories = list_memories(self.actor, user=query["user"], agent=query["agent"], filters=take_filters(query))
        return self.page(memories, MemoryOutput, query, seen=announce_read)

    @extend_schema(operation_id="add_memory", request=NewMemoryInput, responses={201: AddedOutput, 200: AddedOutput})
    def post(self, request: Request) -> Response:
        """Store a memory. Answers 200 if it is already known, and 409 if its id is known with other words."""
        memory, is_new = add_memory(self.actor, **self.body(NewMemoryInput))
        shown = show_memory(memory) if is_new else show_if_readable(self.actor, memory)
        replaced = replaced_by(self.actor, memory) if is_new or memory.external_id else []
        shown["replaced"] = [show_if_readable(self.actor, old) for old in replaced]
        return Response(shown, 201 if is_new else 200)

    @extend_schema(operation_id="put_memory", request=PutMemoryInput, responses={201: MemoryOutput, 200: MemoryOutput})
    def put(self, request: Request) -> Response:
        """Store a memory under your own id, in place of what that id holds. It is compared with nothing."""
        memory, is_new = put_memory(self.actor, **self.body(PutMemoryInput))
        return Response(show_memory(memory) if is_new else show_if_readable(self.actor, memory), 201 if is_new else 200)


class MemoryDetail(View):
    @extend_schema(operation_id="get_memory", responses=MemoryOutput)
    def get(self, request: Request, id: str) -> Response:
        """Read a memory."""
        self.query()
        return Response(show_memory(read_memory(self.actor, id)))

    @extend_schema(operation_id="revise_memory", request=MemoryFields, responses=MemoryOutput)
    def patch(self, request: Request, id: str) -> Response:
        """Correct a memory. Fields that are left out keep their values."""
        memory = revise_memory(self.actor, id, **self.body(MemoryFields, partial=True))
        return Response(show_if_readable(self.actor, memory))

    @extend_schema(operation_id="forget_memory", responses={200: ReceiptOutput})
    def delete(self, request: Request, id: str) -> Response:
        """Forget a memory, and blank the words that said it. Needs the `erase` scope."""
        self.query()
        return Response({"receipt": forget_memory(self.actor, id).receipt})


class RestoreMemory(View):
    @extend_schema(operation_id="restore_memory", request=None, responses=MemoryOutput)
    def post(self, request: Request, id: str) -> Response:
        """Bring back an archived memory."""
        self.body(Input)
        return Response(show_if_readable(self.actor, restore_memory(self.actor, id)))


class EndMemory(View):
    @extend_schema(operation_id="end_memory", request=None, responses=MemoryOutput)
    def post(self, request: Request, id: str) -> Response:
        """Say that a current memory is no longer true. It is kept as history."""
        self.body(Input)
        return Response(show_if_readable(self.actor, end_memory(self.actor, id)))


class ReinstateMemory(View):
    @extend_schema(operation_id="reinstate_memory", request=None, responses=MemoryOutput)
    def post(self, request: Request, id: str) -> Response:
        """Say that a superseded memory is still true. What replaced it stays current too."""
        self.body(Input)
        return Response(show_if_readable(self.actor, reinstate_memory(self.actor, id)))
