"""A tenant's agents and end users."""

from typing import Any
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.base.compiled import compiled
from agents.base.rows import loaded
from agents.base.validation import check_id, check_time_zone
from agents.errors import Conflict, Invalid, NotFound
from agents.models import Agent, EndUser, Permission, SpaceMember
from agents.scope import read_once

# Written out, because nearly every request asks.
AGENT_FIELDS = [field.attname for field in Agent._meta.concrete_fields]
AGENT = f"SELECT {', '.join(AGENT_FIELDS)} FROM agents_agent WHERE tenant_id = %s AND name = %s"
TIME_ZONE = "SELECT time_zone FROM agents_enduser WHERE tenant_id = %s AND external_id = %s"
AGENT_KEY = "SELECT id FROM agents_agent WHERE tenant_id = %s AND name = %s"


def visible_agents(actor: Actor) -> QuerySet[Agent]:
    agents = Agent.objects.filter(tenant_id=actor.tenant_id)
    return agents.filter(name=actor.agent) if actor.agent else agents


def access_agent(actor: Actor, name: str) -> Agent:
    rows = read_once(actor.tenant_id, AGENT, [actor.tenant_id, check_id(name, "agent")])
    if not rows or actor.agent not in (None, name):
        raise no_such_agent()
    return loaded(Agent, AGENT_FIELDS, rows[0])


def agent_key(actor: Actor, name: str) -> int:
    """Its primary key, without the cost of loading its settings."""
    rows = read_once(actor.tenant_id, AGENT_KEY, [actor.tenant_id, check_id(name, "agent")])
    if not rows or actor.agent not in (None, name):
        raise no_such_agent()
    return rows[0][0]


def no_such_agent() -> NotFound:
    return NotFound("No such agent. Create it with POST agents.", field="agent")


def create_agent(actor: Actor, **fields: Any) -> Agent:
    actor.require(Permission.ADMIN)
    actor.require_unbound()
    key = fields.pop("provider_key", None)
    agent = Agent(tenant_id=actor.tenant_id, **fields)
    agent.set_provider_key(key, earlier_url="")
    return _save_agent(actor, agent)


def change_agent(actor: Actor, name: str, changes: dict[str, Any]) -> Agent:
    actor.require(Permission.ADMIN)
    actor.check_user(None)
    actor.require_all_spaces()
    if changes.get("name", name) != name:
        raise Invalid("An agent cannot be renamed.", field="name")
    with actor.transaction():
        agent = visible_agents(actor).select_for_update(no_key=True).get(pk=access_agent(actor, name).pk)
        earlier_url = agent.provider_url
        for field in changes.keys() - {"provider_key"}:
            setattr(agent, field, changes[field])
        agent.set_provider_key(changes.get("provider_key"), earlier_url=earlier_url)
        return _save_agent(actor, agent)


def _save_agent(actor: Actor, agent: Agent) -> Agent:
    try:
        with actor.transaction():
            agent.full_clean(exclude=["tenant"])
            agent.save()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Invalid(messages[0], field=field) from error
    except IntegrityError as error:
        raise Conflict("An agent with this name exists.", field="name") from error
    return agent


def visible_users(actor: Actor) -> QuerySet[EndUser]:
    users = EndUser.objects.filter(tenant_id=actor.tenant_id)
    if actor.is_bound_to_space:
        users = users.filter(pk__in=SpaceMember.objects.filter(space__name=actor.space).values("user"))
    return users.filter(external_id=actor.user) if actor.user else users


def access_user(actor: Actor, user: str) -> EndUser:
    with actor.transaction():
        found = visible_users(actor).filter(external_id=check_id(user, "user")).first()
    if found is None:
        raise NotFound("No such user.")
    return found


def ensure_user(actor: Actor, user: str) -> EndUser:
    """Create the user on first write, and lock them: one user's writes run one at a time."""
    actor.check_user(user)
    with actor.transaction():
        if known := _locked_user(actor.tenant_id, user):
            return known[0]
        users = EndUser.objects.select_for_update(no_key=True)
        return users.get_or_create(tenant_id=actor.tenant_id, external_id=user)[0]


@compiled
def _locked_user(tenant: int, user: str) -> QuerySet[EndUser]:
    return EndUser.objects.select_for_update(no_key=True).filter(tenant=tenant, external_id=user)


def save_user(actor: Actor, user: str, *, time_zone: str | None = None, learning_paused: bool | None = None) -> EndUser:
    actor.require(Permission.WRITE)
    actor.require_all_spaces()
    with actor.writing(user):
        found = ensure_user(actor, user)
        if time_zone is not None:
            found.time_zone = check_time_zone(time_zone)
        if learning_paused is not None:
            found.learning_paused = learning_paused
        found.save()
    return found


def time_zone_of(actor: Actor, user: str) -> ZoneInfo:
    rows = read_once(actor.tenant_id, TIME_ZONE, [actor.tenant_id, user]) if actor.user in (None, user) else []
    return ZoneInfo(rows[0][0] if rows else "UTC")
