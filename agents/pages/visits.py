"""Who is looking at a page: a signed-in person, or the holder of a portal link."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from agents.access.actor import Actor
from agents.access.directory import time_zone_of, visible_agents
from agents.access.portal import actor_for_token, agents_holding, agents_in_portal
from agents.access.rates import count_request
from agents.access.spaces import visible_spaces
from agents.base.validation import check_id
from agents.errors import NotFound, RecalleryError
from agents.models import Permission
from agents.pages.errors import error_page
from agents.pages.tenant_choice import current_membership, opens_admin, own_actor, own_memberships
from agents.pages.wording import explain

READ, WRITE, EITHER = ["GET", "HEAD"], ["POST"], ["GET", "HEAD", "POST"]


@dataclass(frozen=True)
class Visit:
    """The link and the agent are in every address, so that two tabs cannot act on each other's behalf."""

    request: HttpRequest
    actor: Actor
    user: str
    agent: str
    portal: str | None

    @property
    def owner(self) -> dict[str, Any]:
        return {"user": self.user, "agent": self.agent}

    def url(self, name: str, *args: Any, **query: Any) -> str:
        path = reverse(f"portal:{name}", args=[self.portal, *args]) if self.portal else reverse(name, args=args)
        query = {"agent": self.agent if self.agent != self.actor.default_agent else None} | query
        given = urlencode({key: value for key, value in query.items() if value not in (None, "")})
        return f"{path}?{given}" if given else path

    @cached_property
    def agents(self) -> list[str]:
        """The names of those that this visitor may open."""
        agents = agents_in_portal(self.actor) if self.portal else visible_agents(self.actor)
        with self.actor.transaction():
            return list(agents.order_by("name").values_list("name", flat=True))

    @cached_property
    def holders(self) -> list[str]:
        """The names of the agents that remember something of the visitor's."""
        return agents_holding(self.actor)

    @cached_property
    def spaces(self) -> list[str]:
        with self.actor.transaction():
            return list(visible_spaces(self.actor).order_by("name").values_list("name", flat=True))

    def check_agent(self, name: str) -> str:
        if check_id(name, "agent") not in self.agents:
            raise NotFound("There is no such assistant.")
        return name

    @property
    def tenant_among_several(self) -> str | None:
        """Its name, for an account that could switch to another."""
        membership = None if self.portal else current_membership(self.request)
        return membership.tenant.name if membership and len(own_memberships(self.request)) > 1 else None

    def render(self, template: str, context: dict[str, Any] | None = None, status: int = 200) -> HttpResponse:
        is_operator = not self.portal and opens_admin(self.request)
        known = [self.actor.default_agent, self.agent, *self.holders]
        shared = {
            "visit": self,
            "agents": [name for name in self.agents if is_operator or name in known],  # an operator tries them all
            "may_write": Permission.WRITE in self.actor.permissions,
            "may_erase": Permission.ERASE in self.actor.permissions,
            "is_operator": is_operator,
        }
        return render(self.request, template, shared | (context or {}), status=status)

    def go(self, name: str, *args: Any, notice: str = "") -> HttpResponse:
        """A notice passes through a cookie, so it must not quote the user."""
        if notice:
            messages.success(self.request, notice)
        return redirect(self.url(name, *args))

    def go_back(self, notice: str = "") -> HttpResponse:
        if notice:
            messages.success(self.request, notice)
        return HttpResponseRedirect(self.back)

    @property
    def back(self) -> str:
        wanted = self.request.POST.get("back", "")
        return wanted if url_has_allowed_host_and_scheme(wanted, allowed_hosts=None) else self.url("about")


def page(methods: list[str]) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., HttpResponseBase]]:
    def decorate(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @never_cache
        @require_http_methods(methods)
        @wraps(view)
        def visited(request: HttpRequest, portal: str | None = None, **kwargs: Any) -> HttpResponseBase:
            is_poll = bool(getattr(request, "htmx", False)) and request.method == "GET"
            if portal is None and not request.user.is_authenticated:
                return HttpResponseClientRefresh() if is_poll else _to_sign_in(request)
            visit = None
            try:
                visit = _visit(request, portal)
                with timezone.override(time_zone_of(visit.actor, visit.user)):
                    return view(visit, **kwargs)
            except RecalleryError as error:
                if is_poll and not visit:
                    return HttpResponseClientRefresh()  # the whole page says that the link has expired
                if is_poll:
                    return HttpResponse(status=286)  # tells htmx to stop asking
                if visit and request.method == "POST" and "back" in request.POST and not isinstance(error, NotFound):
                    messages.error(request, explain(error))
                    return visit.go_back()
                return error_page(request, error, home=visit.url("about") if visit and portal else "/" * (not portal))

        return visited

    return decorate


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    """Whoever came by the bare address asked for no page in particular, and lands where any sign-in does."""
    wanted = request.get_full_path()
    return redirect("sign-in") if wanted == "/" else redirect_to_login(wanted)


def _visit(request: HttpRequest, portal: str | None) -> Visit:
    actor = actor_for_token(portal) if portal else own_actor(request)
    count_request(actor)
    assert actor.user
    visit = Visit(
        request, replace(actor, is_browsing=True), actor.user, request.GET.get("agent") or actor.default_agent, portal
    )
    visit.check_agent(visit.agent)
    return visit
