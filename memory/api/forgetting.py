from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.tenants import check_own_tenant
from agents.api.base import View
from agents.api.errors import show_error
from agents.api.fields import SpaceInput, Text, UserInput
from agents.models import Permission
from memory.api.erasure import ErasedOutput, ReferenceInput
from memory.api.shapes import MemoryOutput, ReceiptOutput, show_if_readable, show_memory
from memory.forgetting import InDoubt, erase_tenant, erase_user, forget, forget_described


class ForgetInput(SpaceInput, UserInput):
    agent = Text(required=False, help_text="Default: every agent.")
    ids = serializers.ListField(child=Text(), required=False, allow_empty=False, max_length=1_000)
    session = Text(required=False)
    message = Text(required=False, help_text="With `session`: only this message.")
    query = Text(required=False, help_text="A description. It deletes only if it surely means one fact.")
    all_matches = serializers.BooleanField(required=False, help_text="With `query`: all that has its words goes.")
    dry_run = serializers.BooleanField(default=False, help_text="Show what would go, and change nothing.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() & {"query", "ids", "session"}) != 1:
            raise serializers.ValidationError("Give exactly one of `query`, `ids` and `session`.")
        if "message" in attrs and "session" not in attrs:
            raise serializers.ValidationError({"message": ["Needs `session`."]})
        if attrs.get("all_matches") and "query" not in attrs:
            raise serializers.ValidationError({"all_matches": ["Needs `query`."]})
        if attrs.get("space") and self.context["actor"].user is None:
            attrs.setdefault("user", None)  # anyone's, for an admin key
        return super().validate(attrs)


class BlankedOutput(serializers.Serializer):
    session = serializers.CharField()
    message = serializers.CharField()
    words = serializers.ListField(child=serializers.CharField())


class ShortenedOutput(serializers.Serializer):
    memory = MemoryOutput(help_text="As it is now.")
    lost = serializers.ListField(child=serializers.CharField(), help_text="The parts that went.")


class InDoubtOutput(serializers.Serializer):
    error = serializers.DictField()
    candidates = MemoryOutput(many=True, help_text="Best first. One that is a part of a memory has an id of its own.")


class ForgottenOutput(ReceiptOutput):
    memories = MemoryOutput(many=True)
    shortened = ShortenedOutput(many=True, required=False, help_text="Memories that lost a part, such as an item.")
    similar = MemoryOutput(many=True, required=False, help_text="Near the query, and left alone.")
    scratchpad = serializers.ListField(child=serializers.DictField(child=serializers.CharField()), required=False)
    messages = BlankedOutput(many=True, required=False, help_text="The words that are blanked, if any.")


class Forget(View):
    @extend_schema(operation_id="forget", request=ForgetInput, responses={200: ForgottenOutput, 409: InDoubtOutput})
    def post(self, request: Request) -> Response:
        """Forget memories, a description or a session. Needs the `erase` scope."""
        body = self.body(ForgetInput)
        all_matches = body.pop("all_matches", False)
        try:
            if "query" in body:
                forgotten = forget_described(self.actor, **body, all_matches=all_matches)
            else:
                forgotten = forget(self.actor, **body)
        except InDoubt as doubt:
            candidates = [show_if_readable(self.actor, candidate.memory) for candidate in doubt.candidates]
            return Response(show_error(doubt) | {"candidates": candidates}, doubt.status)
        shown = {
            "memories": [show_if_readable(self.actor, memory) for memory in forgotten.memories],
            "receipt": forgotten.receipt,
        }
        if "query" in body:
            shown["similar"] = [show_if_readable(self.actor, memory) for memory in forgotten.similar]
        if forgotten.shortened and Permission.READ in self.actor.permissions:
            shown["shortened"] = [{"memory": show_memory(rest), "lost": lost} for rest, lost in forgotten.shortened]
        if forgotten.blanked and Permission.READ in self.actor.permissions:
            shown["messages"] = [blanked._asdict() for blanked in forgotten.blanked]
        if forgotten.notes and Permission.READ in self.actor.permissions:
            shown["scratchpad"] = [{"session": note.session.external_id, "key": note.key} for note in forgotten.notes]
        return Response(shown)


class EraseInput(ReferenceInput, UserInput):
    pass


class Erase(View):
    @extend_schema(operation_id="erase", request=EraseInput, responses=ErasedOutput)
    def post(self, request: Request) -> Response:
        """Delete everything about a user. Needs the `erase` scope."""
        return Response(ErasedOutput(erase_user(self.actor, **self.body(EraseInput))).data)


class TenantInput(ReferenceInput):
    tenant = Text(help_text="The name of the key's own tenant, as a confirmation.")


class EraseTenant(View):
    @extend_schema(operation_id="erase_tenant", request=TenantInput, responses=ErasedOutput)
    def post(self, request: Request) -> Response:
        """Delete the whole tenant, with this key. Needs the `erase` and `admin` scopes."""
        body = self.body(TenantInput)
        check_own_tenant(self.actor, body.pop("tenant"))
        return Response(ErasedOutput(erase_tenant(self.actor, **body)).data)
