"""Keys with which a person's own tools share their memory, or one of their spaces."""

from typing import Any

from django.http import HttpResponse

from agents.access.accounts import actor_for_account
from agents.access.actor import Actor
from agents.access.holders import ENDED, lock_account
from agents.access.keys import grant_key, list_keys, revoke_key
from agents.access.spaces import create_space
from agents.errors import Conflict, Forbidden, Invalid
from agents.models import ApiKey, Membership, Permission
from agents.pages.recipes import recipes_for
from agents.pages.resubmission import refuse_resubmission
from agents.pages.visits import EITHER, Visit, page


@page(EITHER)
def connect(visit: Visit) -> HttpResponse:
    form, status = visit.request.POST, 200
    context: dict[str, Any] = {"draft": {"write": True, "erase": True}}
    if "revoke" in form:
        revoke_key(visit.actor, form["revoke"])
        return visit.go("connect", notice="The key is revoked.")
    if visit.request.method == "POST":
        try:
            key, secret = _make_key(visit)
            context = {"made": key, "secret": secret, "recipes": recipes_for(visit.request, secret)}
        except (Invalid, Conflict) as error:
            problem = " ".join(problem for problems in error.fields.values() for problem in problems)
            if not problem:
                raise
            context, status = {"draft": form.dict(), "problem": problem}, error.status
    with visit.actor.transaction():
        context |= {
            "keys": list(list_keys(visit.actor).filter(revoked_at=None).order_by("-pk")),
            "may_name_spaces": _is_manager(visit, visit.request.user),
            "only_agent": _only_agent(visit),
        }
    return visit.render("accounts/connect.html", context, status)


def _make_key(visit: Visit) -> tuple[ApiKey, str]:
    form = visit.request.POST
    scopes = [Permission.READ, *(scope for scope in (Permission.WRITE, Permission.ERASE) if scope in form)]
    with visit.actor.transaction():
        account = lock_account(visit.request.user)
        if actor_for_account(account, visit.actor.tenant_id) != visit.actor:
            raise Forbidden(ENDED)
        refuse_resubmission(visit.request)
        actor = visit.actor.within(_chosen_space(visit, account))
        return grant_key(actor, name=form.get("name", ""), scopes=scopes, agent=_only_agent(visit))


def _only_agent(visit: Visit) -> str | None:
    return None if visit.agent == visit.actor.default_agent else visit.agent


def _chosen_space(visit: Visit, account: Any) -> str | None:
    """One of the person's, or a new one of which they are the only member."""
    chosen, new = visit.request.POST.get("space"), visit.request.POST.get("new_space", "").strip()
    if not new:
        return chosen or None
    if not _is_manager(visit, account):
        raise Forbidden("Only an operator or an owner can make a space.")
    if chosen:
        raise Invalid("Either choose a space or name a new one.", field="space")
    return create_space(Actor(visit.actor.tenant_id, visit.actor.label), name=new, members=[visit.user]).name


def _is_manager(visit: Visit, account: Any) -> bool:
    """In the tenant of this visit, whatever they are in another."""
    roles = Membership.objects.filter(tenant_id=visit.actor.tenant_id, account=account.pk)
    return account.is_superuser or roles.exclude(role=Membership.Role.MEMBER).exists()
