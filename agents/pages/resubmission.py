"""Keeps a reloaded "shown once" page from making a second key or link."""

from django.contrib.sessions.models import Session
from django.http import HttpRequest

from agents.access.sign_ins import SessionStore
from agents.base.digests import digests
from agents.errors import Conflict

REMEMBERED = 100  # submissions for each sign-in


def refuse_resubmission(request: HttpRequest) -> None:
    """Note this form in the sign-in session, or raise if it was sent before. Call it in the form's transaction.

    Django masks the CSRF token anew for every page that it renders, so only a repeat has the very same fields.
    """
    if "csrfmiddlewaretoken" not in request.POST:
        return
    mark = digests("submission", repr([request.path, sorted(request.POST.lists())]))[0]
    list(Session.objects.select_for_update().filter(pk=request.session.session_key))  # a double click waits here
    session = SessionStore(request.session.session_key)
    submitted = session.get("submitted", [])
    if mark in submitted:
        raise Conflict("That was made already, and is shown only once. If you did not copy it, make another.")
    session["submitted"] = [mark, *submitted][:REMEMBERED]
    session.save()
