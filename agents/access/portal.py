"""Signed links that open the memory pages for one end user who has no account."""

from datetime import datetime, timedelta

from django.apps import apps
from django.core import signing
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.directory import access_agent, access_user, visible_agents
from agents.errors import Invalid, NotFound
from agents.models import Agent, ApiKey, EndUser, Permission
from agents.scope import tenant_scope

DEFAULT_SECONDS, LONGEST_SECONDS = 30 * 60, 24 * 60 * 60


def _signer() -> signing.Signer:
    return signing.Signer(salt="portal", sep="~")


def make_token(
    actor: Actor, *, user: str, agent: str | None = None, expires_in: int = DEFAULT_SECONDS
) -> tuple[str, datetime]:
    """It can do no more than its key. It names rows and not ids, so it dies with the user and shows nothing of them."""
    actor.require(Permission.READ)
    actor.check_user(user)
    agent = actor.agent if agent is None else agent
    actor.check_agent(agent)
    if not 1 <= expires_in <= LONGEST_SECONDS:
        raise Invalid(f"Must be from 1 to the limit of {LONGEST_SECONDS:,} seconds.", field="expires_in")
    expires_at = timezone.now() + timedelta(seconds=expires_in)
    person = access_user(actor, user)
    rows = [actor.tenant_id, actor.key_id, person.pk, agent and access_agent(actor, agent).pk]
    return _signer().sign_object([*rows, expires_at.timestamp(), *_access_ended(person)]), expires_at


def _access_ended(user: EndUser) -> list[float]:
    """A link carries this, and stops working when it changes."""
    return [user.access_ended_at.timestamp()] if user.access_ended_at else []


def agents_in_portal(actor: Actor) -> QuerySet[Agent]:
    """The one that a link opens with, and those that its user has data with. The others' names are private."""
    return visible_agents(actor).filter(Q(name=actor.default_agent) | Q(pk__in=_collections(actor).values("agent")))


def agents_holding(actor: Actor) -> list[str]:
    """The names of those that remember something of the actor's user, or in one of their spaces."""
    with actor.transaction():
        names = set(_collections(actor).filter(size__gt=0).values_list("agent__name", flat=True).distinct())
    if None in names and len(names) == 1:  # what every agent shares
        return [actor.default_agent]
    return sorted(names - {None}, key=lambda name: (name != actor.default_agent, name))


def _collections(actor: Actor) -> QuerySet:
    assert actor.user
    collections = apps.get_model("memory", "Collection").objects  # by name, as `memory` imports this package
    theirs = Q(user__external_id=actor.user, space=None) | Q(space__in=actor.spaces_joined_by(actor.user))
    of_its_agent = Q(agent__name=actor.agent) | Q(agent=None) if actor.agent else Q()
    return collections.filter(theirs, of_its_agent, actor.in_its_spaces(), tenant_id=actor.tenant_id)


def actor_for_token(token: str) -> Actor:
    gone = NotFound("This link has expired. Ask for a new one where you got it.")
    try:
        tenant_id, key_id, user_id, agent_id, expires_at, *access_ended = _signer().unsign_object(token)
    except (signing.BadSignature, UnicodeError) as error:
        raise gone from error
    with tenant_scope(tenant_id):
        key = ApiKey.objects.filter(pk=key_id, revoked_at=None).select_related("space").first()
        user, agent = EndUser.objects.filter(pk=user_id).first(), Agent.objects.filter(pk=agent_id or 0).first()
    if not (key and user) or (agent_id and not agent) or expires_at < timezone.now().timestamp():
        raise gone
    if access_ended != _access_ended(user):
        raise gone
    return Actor(
        tenant_id, "portal", frozenset(key.scopes) - {Permission.ADMIN}, user.external_id, agent.name if agent else None
    ).bound_to(key.space.name if key.space else None)
