"""Authenticates a request by its key, and counts it against the rate limit."""

from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from agents.access.actor import Actor
from agents.access.keys import actor_for_key
from agents.access.rates import count_request


class BearerKey(BaseAuthentication):
    schemes: tuple[str, ...] = ("bearer",)
    how_to_send = "`Authorization: Bearer KEY`"

    def secret_in(self, request: Request) -> str | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        return secret if scheme.lower() in self.schemes else None

    def authenticate(self, request: Request) -> tuple[None, Actor]:
        if (secret := self.secret_in(request)) is None:
            raise AuthenticationFailed(f"Send an API key as {self.how_to_send}. `create_key` makes one.")
        if actor := actor_for_key(secret.strip()):
            return None, actor
        raise AuthenticationFailed("This API key is unknown or revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasKey(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Actor)


class RequestsPerKey(BaseThrottle):
    """A counter for each minute. DRF's own throttles rewrite a list of every request's time."""

    def allow_request(self, request: Request, view: Any) -> bool:
        if isinstance(request.auth, Actor):
            count_request(request.auth)
        return True
