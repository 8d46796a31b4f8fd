"""Keys with which a person's own tools share their memory."""

import json

from django.http import HttpResponse

from agents.access.accounts import actor_for_account
from agents.access.holders import ENDED, lock_account
from agents.access.keys import grant_key, list_keys, revoke_key
from agents.errors import Forbidden
from agents.models import Permission
from agents.pages.resubmission import refuse_resubmission
from agents.pages.visits import EITHER, Visit, page


@page(EITHER)
def connect(visit: Visit) -> HttpResponse:
    form, context = visit.request.POST, {}
    if "revoke" in form:
        revoke_key(visit.actor, form["revoke"])
        return visit.go("connect", notice="The key is revoked.")
    if visit.request.method == "POST":
        secret = _make_key(visit)
        root = visit.request.build_absolute_uri("/")
        remote = {"type": "http", "url": f"{root}mcp", "headers": {"Authorization": f"Bearer {secret}"}}
        local = {"command": "recallery", "args": ["mcp"], "env": {"RECALLERY_API_KEY": secret}}
        context = {"secret": secret, "root": root}
        context |= {
            name: json.dumps({"mcpServers": {"recallery": how}}, indent=2)
            for name, how in (("remote", remote), ("local", local))
        }
    with visit.actor.transaction():
        keys = list(list_keys(visit.actor).filter(revoked_at=None).order_by("-pk"))
    return visit.render("accounts/connect.html", {"keys": keys, **context})


def _make_key(visit: Visit) -> str:
    form = visit.request.POST
    scopes = [Permission.READ, *(scope for scope in (Permission.WRITE, Permission.ERASE) if scope in form)]
    bound = None if visit.agent == visit.actor.default_agent else visit.agent
    with visit.actor.transaction():
        if actor_for_account(lock_account(visit.request.user)) != visit.actor:
            raise Forbidden(ENDED)
        refuse_resubmission(visit.request)
        return grant_key(visit.actor, name=form.get("name", ""), scopes=scopes, agent=bound)[1]
