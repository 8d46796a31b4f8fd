from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View, without_paging
from agents.api.fields import Choice, Input, OwnerInput, PageQuery, SpaceInput, Text, Time, UserInput
from agents.api.schema import page_of
from agents.errors import Invalid, NotFound
from memory.api.shapes import IncognitoInput, ReceiptOutput, UsageOutput
from memory.conversations.dialects.held import plain_messages
from memory.conversations.drafts import NewMessage
from memory.conversations.sessions import (
    begin_session,
    check_message_count,
    list_messages,
    list_sessions,
    read_session,
    record_messages,
)
from memory.conversations.titles import rename_session
from memory.conversations.tool_calls import MOST_CALLS
from memory.forgetting import forget
from memory.forgetting.withdrawal import withdraw_message
from memory.models import Role, Session
from memory.replies import with_given
from memory.signals import announce_read

MOST_CALLS_IN_A_REQUEST = 5_000


class FunctionShape(Input):
    name = Text()
    arguments = Text(allow_blank=True, help_text="JSON, as the model wrote it.")


class ToolCallShape(Input):
    id = Text()
    type = Choice(["function"], required=False)
    index = serializers.IntegerField(required=False, write_only=True, help_text="Ignored.")
    function = FunctionShape()


class MessageInput(Input):
    role = Choice(Role.values)
    content = Text(allow_blank=True, allow_null=True, required=False, help_text="Required unless it calls tools.")
    id = Text(
        required=False, allow_null=True, help_text="Unique in the session. With other words, a known one is a 409."
    )
    name = Text(required=False, allow_null=True, allow_blank=True, help_text="Who spoke.")
    at = Time(required=False, allow_null=True)
    tool_calls = serializers.ListField(child=ToolCallShape(), required=False, allow_null=True, max_length=MOST_CALLS)
    tool_call_id = Text(required=False, allow_null=True, help_text="The call that a `tool` message answers.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("content") is None and not attrs.get("tool_calls"):
            raise serializers.ValidationError({"content": ["This field is required."]})
        return attrs | {"content": attrs.get("content") or "", "tool_calls": attrs.get("tool_calls") or ()}


class SessionInput(OwnerInput):
    session = Text()


class NewSessionInput(SessionInput, IncognitoInput):
    pass


class MessagesInput(NewSessionInput):
    messages = serializers.ListField(
        child=MessageInput(),
        allow_empty=False,
        help_text="Also takes content parts, the role `developer`, Responses items and Anthropic's blocks.",
    )

    def to_internal_value(self, data: object) -> object:
        if not (isinstance(data, dict) and isinstance(data.get("messages"), list)):
            return super().to_internal_value(data)
        _check_counts(data["messages"])
        plain = plain_messages(data["messages"])
        _check_counts(messages := [message for message, _ in plain])
        self.fields["messages"].allow_empty = bool(data["messages"])  # type: ignore[attr-defined]  # only thoughts
        body = super().to_internal_value(data | {"messages": messages})
        checked = zip(body["messages"], plain, strict=True)
        return body | {"messages": [NewMessage(**one, provider_fields=fields) for one, (_, fields) in checked]}


def _check_counts(messages: list[Any]) -> None:
    """Before the work of reading each message and each of its calls."""
    check_message_count(len(messages))
    calls = [one.get("tool_calls") for one in messages if isinstance(one, dict)]
    if sum(len(listed) for listed in calls if isinstance(listed, list)) > MOST_CALLS_IN_A_REQUEST:
        raise Invalid(f"Over the limit of {MOST_CALLS_IN_A_REQUEST:,} tool calls in a request.", field="messages")


class SessionsQuery(OwnerInput, PageQuery):
    containing = Text(required=False, help_text="Only those with these words in a message, or in their title.")


class MessagesQuery(SessionInput, PageQuery):
    pass


class MessageQuery(SessionInput):
    id = Text()


class AnyAgentQuery(SpaceInput, UserInput):
    agent = Text(required=False, help_text="Default: every agent.")


class TitleInput(OwnerInput):
    title = Text(allow_blank=True, help_text="Up to 200 characters. A blank one takes the title away.")


class StoredOutput(serializers.Serializer):
    session = serializers.CharField()
    stored = serializers.IntegerField(help_text="How many of the messages were new.")


class SaidOutput(serializers.Serializer):
    id = serializers.CharField()
    role = Choice(Role.values)
    name = serializers.CharField()
    content = serializers.CharField()
    at = serializers.DateTimeField()
    tool_calls = ToolCallShape(many=True)
    tool_call_id = serializers.CharField()


class MessageOutput(SaidOutput):
    id = serializers.CharField(source="external_id")
    memories = serializers.ListField(source="given", child=serializers.UUIDField(), help_text="What a reply was given.")
    usage = UsageOutput(source="*")
    error = serializers.CharField(help_text="Why a message in chat has no reply, or why a reply is not whole.")


class SessionOutput(serializers.Serializer):
    id = serializers.CharField(source="external_id")
    messages = serializers.SerializerMethodField()
    title = serializers.SerializerMethodField(help_text="The one it was given, or in a list what the user first said.")
    incognito = serializers.BooleanField()
    created_at = serializers.DateTimeField()
    active_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)

    def get_title(self, session: Session) -> str | None:
        return getattr(session, "title", session.given_title or None)

    def get_messages(self, session: Session) -> int:
        return session.message_count - session.forgotten_count - session.withdrawn_count


class Messages(View):
    @extend_schema(operation_id="list_messages", parameters=[MessagesQuery], responses=page_of(MessageOutput))
    def get(self, request: Request) -> Response:
        """List a session's messages, in order."""
        query = self.query(MessagesQuery)
        messages = list_messages(self.actor, user=query["user"], agent=query["agent"], session=query["session"])
        return self.page(with_given(messages), MessageOutput, query, by="position", seen=announce_read)

    @extend_schema(operation_id="add_messages", request=MessagesInput, responses={201: StoredOutput})
    def post(self, request: Request) -> Response:
        """Store messages. They can be recalled as soon as this returns."""
        body = self.body(MessagesInput)
        return Response({"session": body["session"], "stored": len(record_messages(self.actor, **body))}, 201)

    @extend_schema(operation_id="withdraw_message", parameters=[MessageQuery], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Take a message back, as if it had never been sent. Needs the `erase` scope."""
        withdraw_message(self.actor, **self.query(MessageQuery))
        return Response(status=204)


class Sessions(View):
    @extend_schema(operation_id="list_sessions", parameters=[SessionsQuery], responses=page_of(SessionOutput))
    def get(self, request: Request) -> Response:
        """List a user's sessions, newest first. Incognito ones are left out."""
        query = self.query(SessionsQuery)
        return self.page(list_sessions(self.actor, **without_paging(query)), SessionOutput, query)

    @extend_schema(operation_id="begin_session", request=NewSessionInput, responses=SessionOutput)
    def post(self, request: Request) -> Response:
        """Begin a session before it has messages. Any write begins one too."""
        return Response(SessionOutput(begin_session(self.actor, **self.body(NewSessionInput))).data)


class SessionDetail(View):
    @extend_schema(operation_id="get_session", parameters=[OwnerInput], responses=SessionOutput)
    def get(self, request: Request, id: str) -> Response:
        """Read a session."""
        return Response(SessionOutput(read_session(self.actor, session=id, **self.query(OwnerInput))).data)

    @extend_schema(operation_id="rename_session", request=TitleInput, responses=SessionOutput)
    def patch(self, request: Request, id: str) -> Response:
        """Give a session a title."""
        return Response(SessionOutput(rename_session(self.actor, session=id, **self.body(TitleInput))).data)

    @extend_schema(operation_id="forget_session", parameters=[AnyAgentQuery], responses={200: ReceiptOutput})
    def delete(self, request: Request, id: str) -> Response:
        """Forget a session and what was learned from it. Needs the `erase` scope."""
        forgotten = forget(self.actor, session=id, **self.query(AnyAgentQuery))
        if not forgotten.counts.total():
            raise NotFound("No such session.")
        return Response({"receipt": forgotten.receipt})
