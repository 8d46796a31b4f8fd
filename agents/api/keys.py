from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.keys import grant_key, list_keys, revoke_key
from agents.api.base import View
from agents.api.fields import Choice, PageQuery, SpaceInput, Text
from agents.api.schema import page_of
from agents.models import Permission


class KeyInput(SpaceInput):
    space = Text(required=False, help_text="The only space that it reaches. It then reaches nobody's own memory.")
    name = Text(default="", allow_blank=True)
    scopes = serializers.ListField(child=Choice(Permission.values), default=["read", "write"], allow_empty=False)
    user = Text(required=False, help_text="The only end user that it reaches.")
    agent = Text(required=False, help_text="The only agent that it reaches.")


class KeyOutput(serializers.Serializer):
    id = serializers.CharField(source="prefix", help_text="Its first characters.")
    name = serializers.CharField()
    scopes = serializers.ListField(child=serializers.CharField())
    user = serializers.CharField(source="end_user.external_id", allow_null=True)
    agent = serializers.CharField(source="agent.name", allow_null=True)
    space = serializers.CharField(source="space.name", allow_null=True)
    created_at = serializers.DateTimeField()
    last_used_at = serializers.DateTimeField(allow_null=True)
    revoked_at = serializers.DateTimeField(allow_null=True)
    key = serializers.CharField(required=False, help_text="Only when it is created.")


class Keys(View):
    @extend_schema(operation_id="list_keys", parameters=[PageQuery], responses=page_of(KeyOutput))
    def get(self, request: Request) -> Response:
        """List API keys. All of these need the `admin` scope."""
        self.actor.require(Permission.ADMIN)
        return self.page(list_keys(self.actor), KeyOutput, self.query(PageQuery))

    @extend_schema(operation_id="create_key", request=KeyInput, responses={201: KeyOutput})
    def post(self, request: Request) -> Response:
        """Make a key that reaches no further than this one. It is shown this once."""
        self.actor.require(Permission.ADMIN)
        key, secret = grant_key(self.actor, **self.body(KeyInput))
        return Response({**KeyOutput(key).data, "key": secret}, 201)


class KeyDetail(View):
    @extend_schema(operation_id="revoke_key", responses={200: KeyOutput})
    def delete(self, request: Request, id: str) -> Response:
        """Revoke a key."""
        self.actor.require(Permission.ADMIN)
        self.query()
        return Response(KeyOutput(revoke_key(self.actor, id)).data)
