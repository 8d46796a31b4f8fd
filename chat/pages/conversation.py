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
from agents.base.digests import digests
from agents.base.validation import check_id
from agents.errors import NotFound, RecalleryError
from agents.models import Agent
from agents.pages.visits import EITHER, READ, Visit, page
from agents.pages.wording import explain
from agents.providers.language import chat_model
from chat.dialogue import StreamEvent
from chat.pages.history import latest_chats
from chat.pages.markdown import as_html
from chat.pages.places import address_of, placed, session_in
from chat.pages.transcript import add_bubbles, learning_state, read_turns
from chat.streaming import event_stream
from chat.turn import OpenTurn, finish_turn, open_turn, take_turn
from memory.conversations.sessions import find_message, find_session, is_paused, title_of
from memory.conversations.titles import LONGEST_TITLE
from memory.demo import sample
from memory.models import Message, Role, Session
from memory.text.echoes import BLANK

RENDER_SECONDS = 0.1


@page(EITHER)
def chat(visit: Visit, session: str | None = None) -> HttpResponseBase:
    if visit.request.method == "POST":
        return _send(visit, session or visit.request.POST.get("session") or uuid4().hex)
    here = placed(visit, session)
    return _show(visit, here, None if session is None else session_in(here, session))


def _send(visit: Visit, session: str) -> HttpResponseBase:
    form = visit.request.POST
    text, form_id = form.get("message", "").replace("\r\n", "\n"), form.get("id") or uuid4().hex
    is_streamed = visit.request.headers.get("Accept") == "text/event-stream"
    here = None
    try:
        here = placed(visit, session)
        # The same form with the same words is a retry, and is not stored twice. With other words it is new.
        turn = {"message": text, "id": digests("chat form", json.dumps([form_id, text]))[0]}
        if "retry" in form:
            turn = _unanswered(here, session, form["retry"])
        arguments: dict[str, Any] = visit.owner | turn | {"session": session, "incognito": "incognito" in form or None}
        if is_streamed:
            return event_stream(_events(here, open_turn(here.actor, **arguments)))
        taken = take_turn(here.actor, **arguments)
    except RecalleryError as error:
        if is_streamed:
            return JsonResponse({"error": {"message": _plainly(error)}}, status=error.status)
        if here is None:
            raise
        if not error.retry:  # with one, the message is stored and shows the cause itself
            found = find_session(here.actor, **visit.owner, session=session)
            return _show(visit, here, found, status=error.status, error=_plainly(error), draft=text, form_id=form_id)
    else:
        if taken.is_shown_once:
            return _show(visit, here, taken.message.session, latest=taken.reply)
    return redirect(address_of(here, session) + "#notices")  # below the newest message


def _plainly(error: RecalleryError) -> str:
    if "space" in error.fields:
        return "You are no longer in this chat’s space, so the message was not sent."
    return explain(error)


def _unanswered(visit: Visit, session: str, message_id: str) -> dict[str, str]:
    message = find_message(
        visit.actor, **visit.owner, session=check_id(session, "session"), id=check_id(message_id, "retry")
    )
    if message is None or message.role != Role.USER or message.content == BLANK:
        raise NotFound("No such message.")
    return {"message": message.content, "id": message.external_id}


def _events(visit: Visit, opened: OpenTurn) -> Generator[StreamEvent, None, None]:
    """Each token comes as text, and now and then with all of the reply so far as HTML."""
    yield StreamEvent("start", {"url": address_of(visit, opened.retry["session"])})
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


def _show(
    visit: Visit, here: Visit, session: Session | None, *, latest: Message | None = None, status: int = 200, **more: str
) -> HttpResponse:
    """`here` is the visit within the conversation's space. The menu lists the chats of every place."""
    with visit.actor.transaction():
        agent = access_agent(visit.actor, visit.agent)
        context: dict[str, Any] = latest_chats(visit) | {
            "session": session,
            "session_id": session.external_id if session else uuid4().hex,
            "space": here.actor.space or "",
            "incognito": session.incognito if session else "incognito" in visit.request.GET,
            "form_id": uuid4().hex,
            "has_model": bool(chat_model(agent)),
            "is_paused": is_paused(visit.actor, visit.user),
        }
        if session:
            context |= _conversation(here, agent, session, latest)
        elif not here.actor.space:
            context["sample"] = sample.state(visit.actor, **visit.owner)
    return visit.render("chat/page.html", context | more, status)


def _conversation(visit: Visit, agent: Agent, session: Session, latest: Message | None) -> dict[str, Any]:
    shown = read_turns(visit, session)
    add_bubbles(visit, turns := shown["turns"], latest)
    last = turns[-1].bubbles[-1] if turns and "before" not in visit.request.GET else None
    is_asked = last and last.message.role == Role.USER and last.message.content != BLANK
    return (
        shown
        | learning_state(agent, session, turns)
        | {
            "title": title_of(session),
            "longest_title": LONGEST_TITLE,
            "unanswered": last if last and is_asked and (last.problem or not session.ended_at) else None,
        }
    )


@page(READ)
def learned(visit: Visit, session: str) -> HttpResponse:
    """Polled. It answers only if something changed, so that the page keeps its focus."""
    here = placed(visit, session)
    found = session_in(here, session)
    with visit.actor.transaction():
        shown = read_turns(here, found)
        state = learning_state(access_agent(visit.actor, visit.agent), found, shown["turns"])
    if state["seen"] == visit.request.GET.get("seen", ""):
        return HttpResponse(status=204)
    where = {"session_id": session, "space": here.actor.space or "", "back": address_of(here, session)}
    return visit.render("chat/news.html", shown | state | where)
