from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.portal import DEFAULT_SECONDS, make_token
from agents.api.base import View
from agents.api.fields import Text, UserInput


class PortalInput(UserInput):
    agent = Text(required=False, help_text="Show only this agent's memories. Default: every agent's.")
    expires_in = serializers.IntegerField(default=DEFAULT_SECONDS, help_text="Seconds.")


class PortalOutput(serializers.Serializer):
    url = serializers.URLField()
    expires_at = serializers.DateTimeField()


class PortalLinks(View):
    @extend_schema(operation_id="create_portal_link", request=PortalInput, responses={201: PortalOutput})
    def post(self, request: Request) -> Response:
        """A link that opens the memory pages for one of your users, with this key's scopes."""
        token, expires_at = make_token(self.actor, **self.body(PortalInput))
        url = request.build_absolute_uri(reverse("portal:about", args=[token]))
        return Response({"url": url, "expires_at": expires_at}, 201)
