"""Finds and creates tenants."""

from django.core.exceptions import ValidationError

from agents.access.actor import Actor
from agents.base.digests import secret_key_marks
from agents.base.validation import check_id
from agents.errors import Invalid, NotFound
from agents.models import DEFAULT_AGENT, Agent, Tenant
from agents.scope import all_tenants

DEFAULT_TENANT = "default"


def ensure_tenant(name: str) -> Tenant:
    try:
        Tenant(name=name).clean_fields()
    except ValidationError as error:
        raise Invalid("Use up to 100 letters, digits, hyphens and underscores.", field="tenant") from error
    with all_tenants("tenant look-up"):
        tenant, _ = Tenant.objects.get_or_create(name=name, defaults={"secret_key_marks": secret_key_marks()[:1]})
        Agent.objects.get_or_create(tenant=tenant, name=DEFAULT_AGENT)
    return tenant


def find_tenant(name: str) -> Tenant:
    if name == DEFAULT_TENANT:
        return ensure_tenant(name)
    with all_tenants("tenant look-up"):
        tenant = Tenant.objects.filter(name=check_id(name, "tenant")).first()
    if tenant is None:
        raise NotFound(f"There is no tenant called {name!r}. `create_key --tenant NAME` creates one.")
    return tenant


def check_own_tenant(actor: Actor, name: str) -> None:
    with actor.transaction():
        if not Tenant.objects.filter(pk=actor.tenant_id, name=check_id(name, "tenant")).exists():
            raise NotFound("This key belongs to no tenant of that name.", field="tenant")


def tenant_names() -> list[str]:
    with all_tenants("tenant look-up"):
        return list(Tenant.objects.order_by("name").values_list("name", flat=True))
