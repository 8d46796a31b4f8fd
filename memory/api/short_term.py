from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import OwnerInput, Text
from memory.api.sessions import SaidOutput, SessionInput
from memory.api.shapes import IncognitoInput
from memory.conversations import scratchpad
from memory.conversations.short_term import clear_windows, read_window


class ClearQuery(OwnerInput):
    session = Text(required=False)
    all = serializers.BooleanField(default=False, help_text="In place of `session`: every one of the user's.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.pop("all") == ("session" in attrs):
            raise serializers.ValidationError("Give either `session` or `all=true`.")
        return {"session": None} | super().validate(attrs)


class WindowOutput(serializers.Serializer):
    strategy = serializers.CharField()
    messages = SaidOutput(source="window.messages", many=True)
    summary = serializers.CharField(source="window.summary")
    statistics = serializers.DictField(child=serializers.IntegerField())


class ClearedOutput(serializers.Serializer):
    cleared = serializers.IntegerField()


class KeyQuery(SessionInput):
    key = Text(required=False, help_text="Default: every key.")


class ValueInput(SessionInput, IncognitoInput):
    key = Text()
    value = serializers.JSONField(allow_null=True)
    ttl_seconds = serializers.FloatField(default=scratchpad.DEFAULT_TTL)


class EntryOutput(serializers.Serializer):
    key = serializers.CharField()
    value = serializers.JSONField(allow_null=True)
    updated_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()


class EntriesOutput(serializers.Serializer):
    results = EntryOutput(many=True)


class Windows(View):
    @extend_schema(operation_id="get_window", parameters=[SessionInput], responses=WindowOutput)
    def get(self, request: Request) -> Response:
        """A session's short-term memory: the messages that a prompt would show, its summary and statistics."""
        return Response(WindowOutput(read_window(self.actor, **self.query(SessionInput))).data)

    @extend_schema(operation_id="clear_windows", parameters=[ClearQuery], responses={200: ClearedOutput})
    def delete(self, request: Request) -> Response:
        """Empty the window, summary and scratchpad of one session or all. The messages stay stored and recallable."""
        return Response({"cleared": clear_windows(self.actor, **self.query(ClearQuery))})


class Scratchpad(View):
    @extend_schema(operation_id="get_scratchpad", parameters=[KeyQuery], responses=EntriesOutput)
    def get(self, request: Request) -> Response:
        """A session's working memory, the last value set first."""
        return Response(EntriesOutput({"results": scratchpad.read_values(self.actor, **self.query(KeyQuery))}).data)

    @extend_schema(operation_id="set_scratchpad", request=ValueInput, responses=EntryOutput)
    def post(self, request: Request) -> Response:
        """Set a value until it expires or the session ends."""
        return Response(EntryOutput(scratchpad.set_value(self.actor, **self.body(ValueInput))).data)

    @extend_schema(operation_id="clear_scratchpad", parameters=[KeyQuery], responses={200: ClearedOutput})
    def delete(self, request: Request) -> Response:
        """Remove one value, or all."""
        return Response({"cleared": scratchpad.delete_values(self.actor, **self.query(KeyQuery))})
