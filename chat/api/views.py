from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import OwnerInput, Text, Time
from chat.turn import take_turn
from memory.api.shapes import HitOutput, show_hit
from memory.context import build_context


class ChatInput(OwnerInput):
    message = Text()
    session = Text(required=False, allow_null=True, help_text="Default: a new one.")
    id = Text(required=False, help_text="Your id for the message, which makes the request safe to repeat.")
    stream = serializers.BooleanField(required=False, help_text="Must be false: replies arrive whole.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.pop("stream", False):
            raise serializers.ValidationError({"stream": ["Replies cannot be streamed. Leave this out."]})
        return super().validate(attrs)


class ChatOutput(serializers.Serializer):
    reply = serializers.CharField()
    session = serializers.CharField()
    memories = HitOutput(many=True)
    degraded = serializers.ListField(child=serializers.CharField())


class ContextInput(OwnerInput):
    query = Text()
    max_tokens = serializers.IntegerField(required=False, min_value=0, help_text="Default: the agent's budget.")
    now = Time(required=False)


class ContextOutput(serializers.Serializer):
    text = serializers.CharField()
    tokens = serializers.IntegerField()
    memories = HitOutput(many=True)
    degraded = serializers.ListField(child=serializers.CharField())


class Chat(View):
    @extend_schema(operation_id="chat", request=ChatInput, responses=ChatOutput)
    def post(self, request: Request) -> Response:
        """Store a message and reply to it from memory. If the model fails, the message is kept."""
        turn = take_turn(self.actor, **self.body(ChatInput))
        memories = list(map(show_hit, turn.memories))
        return Response(
            {
                "reply": turn.reply.content,
                "session": turn.session,
                "memories": memories,
                "degraded": turn.degraded,
            }
        )


class Context(View):
    @extend_schema(operation_id="context", request=ContextInput, responses=ContextOutput)
    def post(self, request: Request) -> Response:
        """The relevant memories as text for your own prompt, within a token budget."""
        context = build_context(self.actor, **self.body(ContextInput))
        memories = list(map(show_hit, context.hits))
        return Response(
            {
                "text": context.text,
                "tokens": context.tokens,
                "memories": memories,
                "degraded": context.degraded,
            }
        )
