"""API keys: making, checking and revoking them."""

import hashlib
import secrets
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent, ensure_user
from agents.access.holders import lock_maker
from agents.access.spaces import access_space, check_member
from agents.base.validation import check_id, clean_text
from agents.errors import NotFound
from agents.models import ApiKey, Permission, Tenant
from agents.scope import read_once, tenant_scope

LAST_USE_PRECISION = timedelta(minutes=1)

# Written out because it runs on every request, where building it with the ORM costs more than running it.
LOOK_UP = """
    SELECT key.id, key.tenant_id, key.prefix, key.scopes, key.last_used_at,
           (SELECT external_id FROM agents_enduser WHERE id = key.end_user_id),
           (SELECT name FROM agents_agent WHERE id = key.agent_id),
           (SELECT name FROM agents_space WHERE id = key.space_id)
    FROM agents_apikey key WHERE key.digest = %s AND key.revoked_at IS NULL
"""


def digest_of(secret: str) -> str:
    # A key is 256 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_key(
    tenant: Tenant,
    *,
    name: str = "",
    scopes: Iterable[str] = tuple(Permission.values),
    user: str | None = None,
    agent: str | None = None,
    space: str | None = None,
) -> str:
    """Make a key with no holder, as the shell does. Returns the key itself, which is not kept."""
    return grant_key(Actor(tenant.pk, "system").within(space), name=name, scopes=scopes, user=user, agent=agent)[1]


def grant_key(
    actor: Actor, *, name: str, scopes: Iterable[str], user: str | None = None, agent: str | None = None
) -> tuple[ApiKey, str]:
    """Make a key that reaches no further than the actor. Returns it with its secret.

    It is bound to the space that the actor is within, if any.
    """
    user, agent = actor.user if user is None else user, actor.agent if agent is None else agent
    wanted = sorted({Permission(scope) for scope in scopes})
    actor.require(*wanted)
    actor.check_agent(agent)
    with actor.transaction():
        check_member(actor, user, [actor.space])
        maker = lock_maker(actor)
        key = ApiKey(
            tenant_id=actor.tenant_id,
            holder_id=maker.holder_id if maker else None,
            origin_id=(maker.origin_id or maker.pk) if maker else None,
            name=clean_text(name, "name", limit=100, allow_blank=True),
            scopes=wanted,
            end_user=None if user is None else ensure_user(actor, user),
            agent=None if agent is None else access_agent(actor, agent),
            space=None if actor.space is None else access_space(actor, actor.space),
        )
        return key, issue(key)


def list_keys(actor: Actor) -> QuerySet[ApiKey]:
    keys = ApiKey.objects.filter(tenant_id=actor.tenant_id).select_related("end_user", "agent", "space")
    keys = keys.filter(space__name=actor.space) if actor.is_bound_to_space else keys
    keys = keys.filter(end_user__external_id=actor.user) if actor.user else keys
    return keys.filter(agent__name=actor.agent) if actor.agent else keys


def describe_keys(actor: Actor, user: str) -> list[dict[str, Any]]:
    """The keys that are bound to a user, for their export. Nothing in it lets anyone use one."""
    keys = list_keys(actor).filter(end_user__external_id=user).order_by("pk")
    return [dict(key) for key in keys.values("name", "scopes", "created_at", "last_used_at", "revoked_at")]


def clear_key_names(users: Iterable[int], tells: Callable[[str], bool]) -> int:
    """Empty the names of these users' keys that repeat something forgotten, and count them. The keys keep working."""
    named = ApiKey.objects.filter(end_user__in=users).exclude(name="")
    return named.filter(pk__in=[key.pk for key in named if tells(key.name)]).update(name="")


def revoke_key(actor: Actor, prefix: str) -> ApiKey:
    with actor.transaction():
        keys = list_keys(actor).filter(prefix=check_id(prefix, "id"))
        revoke_keys(keys)
        if key := keys.first():
            return key
    raise NotFound("No such key.")


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def issue(key: ApiKey) -> str:
    """Give a key its secret and save it. Returns the secret."""
    secret = "rcl_" + new_secret()
    key.prefix, key.digest = secret[:12], digest_of(secret)
    with tenant_scope(key.tenant_id):
        key.save()
    return secret


def actor_for_key(secret: str) -> Actor | None:
    """Authenticate a key. None if it is unknown or revoked."""
    rows = read_once("key look-up", LOOK_UP, [digest_of(secret)])
    if not rows:
        return None
    key_id, tenant_id, prefix, scopes, last_used_at, user, agent, space = rows[0]
    now = timezone.now()
    if last_used_at is None or now - last_used_at > LAST_USE_PRECISION:
        with tenant_scope(tenant_id):
            ApiKey.objects.filter(tenant_id=tenant_id, pk=key_id).update(last_used_at=now)
    return Actor(tenant_id, f"key {prefix}", frozenset(scopes), user, agent, key_id).bound_to(space)


def revoke_keys(keys: QuerySet[ApiKey]) -> int:
    return keys.filter(revoked_at=None).update(revoked_at=timezone.now())
