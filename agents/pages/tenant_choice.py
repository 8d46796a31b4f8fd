"""Which of its tenants a signed-in account is in, in the web app and the admin alike.

Each tenant has a CSRF secret of its own, and the secret in the cookie picks the tenant. So every form that Django
accepts was drawn for the tenant that it acts on, whatever other tabs have done since. Switching back revives it.
"""

from typing import Any

from django.conf import settings
from django.middleware.csrf import get_token, rotate_token

from agents.access.accounts import actor_for_account, memberships_of
from agents.access.actor import Actor
from agents.access.holders import ENDED
from agents.errors import Forbidden, NotFound
from agents.models import Membership

SECRETS = "tenant_secrets"  # in the session, by the tenant's id


def own_memberships(request: Any) -> list[Membership]:
    if not hasattr(request, "memberships"):
        request.memberships = memberships_of(request.user)
    return request.memberships


def current_membership(request: Any, *, for_admin: bool = False) -> Membership | None:
    """Until they switch, it is the earliest, or `for_admin` the earliest that opens the admin."""
    memberships = own_memberships(request)
    chosen = _chosen_key(request)
    options: dict[str, Membership | None] = {_key(one): one for one in memberships} or {_key(None): None}
    if chosen in options:
        return options[chosen]
    usual = next((one for one in memberships if for_admin and one.operates), next(iter(options.values())))
    if request.method not in ("GET", "HEAD"):
        if chosen:  # the form is of a tenant that they have left
            raise Forbidden(ENDED)
    elif request.user.is_authenticated:
        if chosen:
            rotate_token(request)
        _mark(request, usual)
    return usual


def own_actor(request: Any) -> Actor:
    """The signed-in person, in the tenant that they are in."""
    membership = current_membership(request)
    return actor_for_account(request.user, membership.tenant_id if membership else None)


def opens_admin(request: Any) -> bool:
    membership = current_membership(request)
    return request.user.is_superuser or bool(membership and membership.operates)


def switch_tenant(request: Any, name: str) -> Membership:
    membership = next((one for one in own_memberships(request) if one.tenant.name == name), None)
    if membership is None:
        raise NotFound("You are not a member of that organisation.")
    rotate_token(request)
    if earlier := request.session.get(SECRETS, {}).get(_key(membership)):
        request.META["CSRF_COOKIE"] = earlier
    _mark(request, membership)
    return membership


def _key(membership: Membership | None) -> str:
    return str(membership.tenant_id) if membership else "none"


def _chosen_key(request: Any) -> str | None:
    secrets = request.session.get(SECRETS, {})
    return next((key for key, secret in secrets.items() if secret == request.META.get("CSRF_COOKIE")), None)


def _mark(request: Any, membership: Membership | None) -> None:
    get_token(request)  # makes a secret if there is none
    secret = request.META["CSRF_COOKIE"]
    request.COOKIES[settings.CSRF_COOKIE_NAME] = secret  # the admin's views read it again
    request.session[SECRETS] = request.session.get(SECRETS, {}) | {_key(membership): secret}
