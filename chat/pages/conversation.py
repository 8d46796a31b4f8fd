"""Showing a conversation, and sending a message."""

import json
import time
from collections.abc import Generator
from contextlib import closing
from typing import Any
from uuid import uuid4

from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect

from agents.access.directory import access_agent
from agents.api.errors import show_error
from agents.base.digests import digests
from agents.base.validation import check_id
from agents.errors import NotFound, RecalleryError
from agents.pages.visits import EITHER, READ, Visit, page
from agents.providers.language import chat_model
from chat.dialogue import StreamEvent
from chat.pages.markdown import as_html
from chat.streaming import event_stream
from chat.turn import OpenTurn, finish_turn, open_turn, take_turn
from memory.consolidation.runs import list_decisions
from memory.conversations.sessions import (
    find_message,
    find_session,
    is_paused,
    list_sessions,
    messages_in,
    read_session,
)
from memory.demo import sample
from memory.models import Kind, Message, Role, Session, Verdict
from memory.recall import Hit
from memory.replies import given_to
from memory.text.echoes import BLANK

SHOWN_SESSIONS, SHOWN_MESSAGES, SHOWN_LEARNED = 50, 100, 8
RENDER_SECONDS = 0.1


@page(EITHER)
def chat(visit: Visit, session: str | None = None) -> HttpResponseBase:
    if visit.request.method == "POST":
        return _send(visit, session or visit.request.POST.get("session") or uuid4().hex)
    found = None if session is None else read_session(visit.actor, **visit.owner, session=session)
    return visit.render("chat/page.html", _context(visit, found))


def _send(visit: Visit, session: str) -> HttpResponseBase:
    form = visit.request.POST
    text, form_id = form.get("message", "").replace("\r\n", "\n"), form.get("id") or uuid4().hex
    is_streamed = visit.request.headers.get("Accept") == "text/event-stream"
    try:
        # The same form with the same words is a retry, and is not stored twice. With other words it is new.
        turn = {"message": text, "id": digests("chat form", json.dumps([form_id, text]))[0]}
        if "retry" in form:
            turn = _unanswered(visit, session, form["retry"])
        arguments: dict[str, Any] = visit.owner | turn | {"session": session, "incognito": "incognito" in form or None}
        if is_streamed:
            return event_stream(_events(visit, open_turn(visit.actor, **arguments)))
        taken = take_turn(visit.actor, **arguments)
    except RecalleryError as error:
        if is_streamed:
            return JsonResponse(show_error(error), status=error.status)
        if not error.retry:  # with one, the message is stored and shows the cause itself
            failed = {"error": str(error), "draft": text, "form_id": form_id}
            found = find_session(visit.actor, **visit.owner, session=session)
            return visit.render("chat/page.html", _context(visit, found) | failed, error.status)
    else:
        if taken.is_shown_once:
            return visit.render("chat/page.html", _context(visit, taken.message.session, latest=taken.reply))
    return redirect(visit.url("conversation", session) + "#notices")  # below the newest message


def _unanswered(visit: Visit, session: str, message_id: str) -> dict[str, str]:
    message = find_message(
        visit.actor, **visit.owner, session=check_id(session, "session"), id=check_id(message_id, "retry")
    )
    if message is None or message.role != Role.USER or message.content == BLANK:
        raise NotFound("No such message.")
    return {"message": message.content, "id": message.external_id}


def _events(visit: Visit, opened: OpenTurn) -> Generator[StreamEvent, None, None]:
    """Each token comes as text, and now and then with all of the reply so far as HTML."""
    yield StreamEvent("start", {"url": visit.url("conversation", opened.retry["session"])})
    written, due = "", 0.0
    with closing(finish_turn(opened, streaming=True)) as events:
        for event in events:
            written += event.data.get("text", "")
            if event.name == "token" and time.monotonic() > due:
                event = StreamEvent("token", {"html": as_html(written)})
                due = time.monotonic() + RENDER_SECONDS + len(written) / 50_000
            yield event
    # The stored reply does not name what was forgotten, so the browser keeps this one.
    yield StreamEvent("done", {"text": written} if opened.command else {})


def _sessions(visit: Visit) -> list[Session]:
    sessions = list_sessions(visit.actor, **visit.owner, containing=visit.request.GET.get("find", ""))
    return list(sessions.order_by("-active_at")[:SHOWN_SESSIONS])


def _context(visit: Visit, session: Session | None, latest: Message | None = None) -> dict[str, Any]:
    wanted = visit.request.GET.get("before", "")
    with visit.actor.transaction():
        said = messages_in(session) if session else Message.objects.none()
        said = said.filter(role__in=[Role.USER, Role.ASSISTANT]).exclude(content="").order_by("-position")
        messages = list(
            (said.filter(position__lt=int(wanted[:9])) if wanted.isdecimal() else said)[: SHOWN_MESSAGES + 1]
        )
        shown = [latest if latest and said.pk == latest.pk else said for said in messages[:SHOWN_MESSAGES][::-1]]
        given = given_to(visit.actor, shown)
        is_open = bool(session and shown and not wanted and not session.ended_at)
        return _learned(visit, session) | {
            "session": session,
            "session_id": session.external_id if session else uuid4().hex,
            "incognito": session.incognito if session else "incognito" in visit.request.GET,
            "form_id": uuid4().hex,
            "sessions": _sessions(visit),
            "exchange": [
                (said, said.role == Role.ASSISTANT and as_html(said.content), _distinct(given[said.pk]))
                for said in shown
            ],
            "earlier": len(messages) > SHOWN_MESSAGES and shown[0].position,
            "unanswered": is_open and shown[-1].role == Role.USER and shown[-1].content != BLANK and shown[-1],
            "has_model": bool(chat_model(access_agent(visit.actor, visit.agent))),
            "is_paused": is_paused(visit.actor, visit.user),
            "sample": not session and sample.state(visit.actor, **visit.owner),
        }


def _distinct(hits: list[Hit]) -> list[Hit]:
    """A fact stands for the words that it came from."""
    learned = {(hit.memory.session_id, hit.memory.position) for hit in hits if hit.memory.kind != Kind.EXCERPT}
    return [
        hit
        for hit in hits
        if hit.memory.kind != Kind.EXCERPT or (hit.memory.session_id, hit.memory.position) not in learned
    ]


def _learned(visit: Visit, session: Session | None) -> dict[str, Any]:
    changes = [Verdict.ADD, Verdict.UPDATE, Verdict.SUPERSEDE]
    decisions = list_decisions(visit.actor, **visit.owner).filter(verdict__in=changes, undone_at=None)
    found = list(decisions.filter(message__session=session).order_by("-pk")[:SHOWN_LEARNED])[::-1] if session else []
    return {"learned": found, "seen": "-".join(str(decision.pk) for decision in found)}


@page(READ)
def learned(visit: Visit, session: str) -> HttpResponse:
    """Polled. It answers only if something changed, so that the page keeps its focus."""
    found = read_session(visit.actor, **visit.owner, session=session)
    with visit.actor.transaction():
        context = _learned(visit, found)
    if context["seen"] == visit.request.GET.get("seen", ""):
        return HttpResponse(status=204)
    return visit.render("chat/learned.html", context | {"session": found})
