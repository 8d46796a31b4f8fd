from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.directory import access_user, save_user, visible_users
from agents.api.base import View
from agents.api.fields import Input, PageQuery, Text
from agents.api.schema import page_of
from agents.models import Permission
from memory.api.erasure import ErasedOutput, ReferenceInput
from memory.forgetting import erase_user


class UserSettings(Input):
    time_zone = Text(required=False, help_text="An IANA name such as Europe/Lisbon.")
    learning_paused = serializers.BooleanField(required=False, help_text="Nothing new is remembered meanwhile.")


class NewUserInput(UserSettings):
    id = Text(source="user")


class UserOutput(serializers.Serializer):
    id = serializers.CharField(source="external_id")
    time_zone = serializers.CharField()
    learning_paused = serializers.BooleanField()
    created_at = serializers.DateTimeField()


class Users(View):
    @extend_schema(operation_id="list_users", parameters=[PageQuery], responses=page_of(UserOutput))
    def get(self, request: Request) -> Response:
        """List end users, newest first."""
        self.actor.require(Permission.READ)
        return self.page(visible_users(self.actor), UserOutput, self.query(PageQuery))

    @extend_schema(operation_id="save_user", request=NewUserInput, responses=UserOutput)
    def post(self, request: Request) -> Response:
        """Create or update an end user. Any write creates one too."""
        return Response(UserOutput(save_user(self.actor, **self.body(NewUserInput))).data)


class UserDetail(View):
    @extend_schema(operation_id="get_user", responses=UserOutput)
    def get(self, request: Request, id: str) -> Response:
        """Read an end user."""
        self.actor.require(Permission.READ)
        self.query()
        return Response(UserOutput(access_user(self.actor, id)).data)

    @extend_schema(operation_id="change_user", request=UserSettings, responses=UserOutput)
    def patch(self, request: Request, id: str) -> Response:
        """Change an end user's settings."""
        user = access_user(self.actor, id).external_id
        return Response(UserOutput(save_user(self.actor, user, **self.body(UserSettings))).data)

    @extend_schema(operation_id="erase_user", parameters=[ReferenceInput], responses={200: ErasedOutput})
    def delete(self, request: Request, id: str) -> Response:
        """Delete everything about an end user. Needs the `erase` scope."""
        query = self.query(ReferenceInput)
        return Response(ErasedOutput(erase_user(self.actor, access_user(self.actor, id).external_id, **query)).data)
