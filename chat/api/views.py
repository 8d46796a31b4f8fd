from collections.abc import Generator
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import AnyAccept, View
from agents.api.fields import Fraction, OwnerInput, SpacesInput, Text, Time
from chat.dialogue import StreamEvent
from chat.prompt import Prompt, prompt_for_query
from chat.streaming import event_stream
from chat.turn import OpenTurn, Turn, finish_turn, open_turn, take_turn
from memory.api.procedures import ProcedureOutput
from memory.api.recall import RecallFilterInput
from memory.api.shapes import HitOutput, IncognitoInput, UsageOutput, show_hit, take_filters
from memory.buffers.window import tokens_of
from memory.recall.results import touching
from memory.text.tokens import count_tokens

EVENTS = "With `stream`: `start`, then `token` and `tool` events, then `done` with the JSON reply, or `error`."
EVENT = {
    "type": "object",
    "properties": {
        "event": {"enum": ["start", "token", "tool", "done", "error"]},
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}


class ChatInput(OwnerInput, SpacesInput, IncognitoInput):
    message = Text()
    session = Text(required=False, allow_null=True, help_text="Default: a new one.")
    id = Text(required=False, help_text="Your id for the message, which makes the request safe to repeat.")
    stream = serializers.BooleanField(default=False, help_text="Answer with server-sent events.")


class ChatOutput(serializers.Serializer):
    reply = serializers.CharField()
    session = serializers.CharField()
    id = serializers.CharField(help_text="The message's.")
    reply_id = serializers.CharField()
    memories = HitOutput(many=True)
    usage = UsageOutput()
    degraded = serializers.ListField(child=serializers.CharField())


class ContextInput(OwnerInput, SpacesInput, IncognitoInput, RecallFilterInput):
    query = Text(required=False, allow_null=True, help_text="Without it: the profile, and the session's own memory.")
    session = Text(required=False, allow_null=True, help_text="Adds its scratchpad, summary and latest messages.")
    max_tokens = serializers.IntegerField(
        required=False, min_value=0, help_text="Limits `text`. Default: the agent's budgets."
    )
    now = Time(required=False)
    min_score = Fraction(required=False, help_text="Default: the agent's.")


class ContextOutput(serializers.Serializer):
    text = serializers.CharField(help_text="What is remembered, to put in a prompt of your own.")
    tokens = serializers.IntegerField(help_text="Of `text`.")
    memories = HitOutput(many=True, help_text="Best first. One that only the profile brought scores 0.")
    procedures = ProcedureOutput(many=True)
    messages = serializers.ListField(child=serializers.DictField(), help_text="The whole prompt, as OpenAI takes it.")
    prompt_tokens = serializers.IntegerField(help_text="Of `messages`.")
    degraded = serializers.ListField(child=serializers.CharField())


class Chat(View):
    content_negotiation_class = AnyAccept
    reads_beside_a_space = True

    @extend_schema(
        operation_id="chat",
        request=ChatInput,
        responses={(200, "application/json"): ChatOutput, (200, "text/event-stream"): OpenApiResponse(EVENT, EVENTS)},
    )
    def post(self, request: Request) -> HttpResponseBase:
        """Store a message and reply to it from memory. If the model fails, the message is kept."""
        body = self.body(ChatInput)
        if body.pop("stream"):
            return event_stream(_events(open_turn(self.actor, **body)))
        return Response(_show(take_turn(self.actor, **body)))


def _events(opened: OpenTurn) -> Generator[StreamEvent, None, None]:
    yield StreamEvent("start", opened.retry)
    yield StreamEvent("done", _show((yield from finish_turn(opened, streaming=True))))


def _show(turn: Turn) -> dict[str, Any]:
    return {
        "reply": turn.reply.content,
        "session": turn.session,
        "id": turn.message.external_id,
        "reply_id": turn.reply.external_id,
        "memories": list(map(show_hit, turn.memories)),
        "usage": UsageOutput(turn.reply).data,
        "degraded": turn.degraded,
    }


class ContextView(View):
    reads_beside_a_space = True

    @extend_schema(operation_id="context", request=ContextInput, responses=ContextOutput)
    def post(self, request: Request) -> Response:
        """What is remembered for a message, as text and as a whole prompt, within token budgets."""
        body = self.body(ContextInput)
        session = body.pop("session", None)  # here it is no filter
        filters = take_filters(body)
        prompt = prompt_for_query(self.actor, session=session, filters=filters, touch=False, **body)
        with touching(self.actor, prompt.context.used):
            return Response(_show_prompt(prompt))


def _show_prompt(prompt: Prompt) -> dict[str, Any]:
    text, messages = prompt.text, prompt.messages()
    return {
        "text": text,
        "tokens": count_tokens(text),
        "memories": list(map(show_hit, prompt.context.hits)),
        "procedures": [ProcedureOutput(one).data for one in prompt.context.procedures],
        "messages": messages,
        "prompt_tokens": sum(map(tokens_of, messages)),
        "degraded": prompt.degraded,
    }
