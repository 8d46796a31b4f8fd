from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.spaces import access_space, change_members, create_space, list_spaces
from agents.api.base import View
from agents.api.fields import Input, PageQuery, Text
from agents.api.schema import page_of
from agents.models import Permission, Space
from memory.api.erasure import ErasedOutput, ReferenceInput
from memory.forgetting import erase_space


class MembersInput(Input):
    members = serializers.ListField(child=Text(), required=False, help_text="Users' ids, in place of the present ones.")
    add = serializers.ListField(child=Text(), required=False)
    remove = serializers.ListField(child=Text(), required=False)


class NewSpaceInput(Input):
    name = Text()
    members = serializers.ListField(child=Text(), required=False, help_text="Users' ids. New ones are created.")


class SpacesQuery(PageQuery):
    user = Text(required=False, help_text="Only those that this user is in.")


class SpaceOutput(serializers.Serializer):
    name = serializers.CharField()
    members = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()

    def get_members(self, space: Space) -> list[str]:
        return [member.user.external_id for member in space.members.all()]


class Spaces(View):
    @extend_schema(operation_id="list_spaces", parameters=[SpacesQuery], responses=page_of(SpaceOutput))
    def get(self, request: Request) -> Response:
        """List spaces, newest first."""
        query = self.query(SpacesQuery)
        return self.page(list_spaces(self.actor, user=query.get("user")), SpaceOutput, query)

    @extend_schema(operation_id="create_space", request=NewSpaceInput, responses={201: SpaceOutput})
    def post(self, request: Request) -> Response:
        """Make a memory that its members share. Needs the `admin` scope."""
        return Response(SpaceOutput(create_space(self.actor, **self.body(NewSpaceInput))).data, 201)


class SpaceDetail(View):
    @extend_schema(operation_id="get_space", responses=SpaceOutput)
    def get(self, request: Request, name: str) -> Response:
        """Read a space and its members."""
        self.actor.require(Permission.READ)
        self.query()
        return Response(SpaceOutput(access_space(self.actor, name)).data)

    @extend_schema(operation_id="change_space", request=MembersInput, responses=SpaceOutput)
    def patch(self, request: Request, name: str) -> Response:
        """Change its members. What a leaver has put there stays. Needs the `admin` scope."""
        return Response(SpaceOutput(change_members(self.actor, name, **self.body(MembersInput))).data)

    @extend_schema(operation_id="erase_space", parameters=[ReferenceInput], responses={200: ErasedOutput})
    def delete(self, request: Request, name: str) -> Response:
        """Delete a space with all that is in it. Needs the `admin` and `erase` scopes."""
        return Response(ErasedOutput(erase_space(self.actor, name, **self.query(ReferenceInput))).data)
