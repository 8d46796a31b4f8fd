"""The web chat. It works without JavaScript; htmx only spares the reload."""

from typing import Any
from uuid import uuid4

from django.contrib.auth.decorators import login_required
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.http import push_url

from agents.accounts import actor_for_account
from agents.actor import Actor
from agents.directory import access_agent
from agents.errors import NotFound, RecalleryError
from agents.pages import error_page
from agents.providers.language import chat_model
from chat.turn import take_turn
from memory.models import Message, Role
from memory.replies import given_to
from memory.sessions import NewMessage, derived_id, list_messages, list_sessions

SHOWN_SESSIONS = 50
SHOWN_MESSAGES = 200


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def chat(request: HttpRequest, session: str | None = None) -> HttpResponse:
    try:
        actor = actor_for_account(request.user)  # type: ignore[arg-type]
        if request.method == "POST":
            return _send(request, actor, session or request.POST.get("session") or uuid4().hex)
        return render(request, "chat/page.html", _page(actor, session))
    except RecalleryError as error:
        return error_page(request, error)


def _owner(actor: Actor) -> dict[str, Any]:
    return {"user": actor.user, "agent": actor.default_agent}


def _send(request: HttpRequest, actor: Actor, session: str) -> HttpResponse:
    text = request.POST.get("message", "").replace("\r\n", "\n")
    form_id = request.POST.get("id") or uuid4().hex
    # The same form with the same words is a retry, and is not stored twice. With other words it is new.
    message_id = derived_id(NewMessage(Role.USER, text, name=form_id), 0)
    try:
        take_turn(actor, **_owner(actor), message=text, session=session, id=message_id)
    except RecalleryError as error:
        failed = {"error": str(error), "draft": text, "form_id": form_id}
        return render(request, "chat/page.html", _page(actor, session, may_be_new=True) | failed)
    address = reverse("conversation", args=[session])
    if getattr(request, "htmx", False):
        return push_url(render(request, "chat/page.html", _page(actor, session)), address)
    return redirect(address)


def _page(actor: Actor, session: str | None, *, may_be_new: bool = False) -> dict[str, Any]:
    opening = Message.objects.filter(session=OuterRef("pk"), role=Role.USER).exclude(content="").order_by("position")
    with actor.scope():
        sessions = list_sessions(actor, **_owner(actor)).annotate(
            title=Left(Subquery(opening.values("content")[:1]), 80)
        )
        messages: list[Message] = []
        try:
            if session:
                messages = list(
                    list_messages(actor, **_owner(actor), session=session)
                    .exclude(role=Role.TOOL)
                    .filter(tool_calls=[])
                    .order_by("-position")[:SHOWN_MESSAGES]
                )
        except NotFound:
            if not may_be_new:
                raise
        given = given_to(actor, messages)
        return {
            "session": session or uuid4().hex,
            "form_id": uuid4().hex,
            "sessions": list(sessions.order_by("-active_at")[:SHOWN_SESSIONS]),
            "exchange": [(message, given[message.pk]) for message in reversed(messages)],
            "has_model": bool(chat_model(access_agent(actor, actor.default_agent))),
            "memory_user": actor.user,
        }


urlpatterns = [
    path("", chat, name="chat"),
    path("chat/<path:session>/", chat, name="conversation"),
]
