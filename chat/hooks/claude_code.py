"""Answers Claude Code's hooks: memory at a session's start and with each prompt, and the turn stored.

No answer ever holds a `decision`, so none can block a prompt or keep the agent from stopping.
"""

from contextlib import suppress
from typing import Any
from uuid import uuid4

from django.conf import settings
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.directory import access_agent
from agents.api.base import View
from agents.base.validation import check_id, storable
from agents.errors import Invalid, NotFound
from agents.models import Permission
from chat.prompt import query_from
from memory.buffers.window import latest
from memory.consolidation.runs import consolidate_session
from memory.context import build_context
from memory.conversations.drafts import NewMessage
from memory.conversations.sessions import find_session, record_messages
from memory.models import Role
from memory.store.filters import Filters
from memory.text.noise import LEFT_OUT, without_noise

MOST_TOKENS = 1_500  # Claude Code puts over 10,000 characters in a file, and shows the model only their start
IN_VIEW = 20  # of the session's latest messages, which the editor's own prompt holds


class ClaudeCodeHook(View):
    schema = None
    reads_beside_a_space = True

    def space_fields(self) -> dict[str, Any]:
        return {}  # the body is the editor's, so only the key or the header names one

    def post(self, request: Request) -> Response:
        if not isinstance(event := request.data, dict) or not isinstance(name := event.get("hook_event_name"), str):
            raise Invalid("Send the hook's input as it came.", field="hook_event_name")
        if (user := self.header("X-Recallery-User") or request.query_params.get("user") or self.actor.user) is None:
            raise Invalid("Use a key that is bound to a user, or send `user` in the URL or as X-Recallery-User.")
        self.owner: dict[str, Any] = {"user": user, "agent": self.actor.default_agent}
        self.session = "claude-code-" + check_id(_text(event, "session_id"), "session_id")
        handlers = {
            "SessionStart": self._start,
            "UserPromptSubmit": self._prompt,
            "Stop": self._stop,
            "SessionEnd": self._end,
        }
        context = handlers[name](event) if name in handlers else None
        return Response(
            {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}} if context else {}
        )

    def _start(self, event: dict[str, Any]) -> str:
        return self._context(query=None)

    def _context(self, **options: Any) -> str:
        agent = access_agent(self.actor, self.owner["agent"])
        return build_context(self.actor, user=self.owner["user"], agent=agent, max_tokens=MOST_TOKENS, **options).text

    def _prompt(self, event: dict[str, Any]) -> str:
        """The editor keeps the start's profile in view, so only what bears on this prompt is added."""
        prompt = without_noise(_text(event, "prompt"))
        if not (words := prompt.replace(LEFT_OUT, "").strip()):
            return ""
        session = find_session(self.actor, **self.owner, session=self.session)
        with self.actor.transaction():
            history = latest(session, IN_VIEW) if session else []
        try:
            filters = Filters(except_messages=[said.pk for said in history])
            return self._context(query=query_from(words), filters=filters, history=history, with_profile=False)
        finally:
            self._store(Role.USER, prompt)

    def _stop(self, event: dict[str, Any]) -> None:
        self._store(Role.ASSISTANT, without_noise(_text(event, "last_assistant_message")))

    def _end(self, event: dict[str, Any]) -> None:
        if Permission.WRITE in self.actor.permissions:
            with suppress(NotFound):  # nothing was said
                consolidate_session(self.actor, **self.owner, session=self.session, end=True)

    def _store(self, role: Role, text: str) -> None:
        if text and Permission.WRITE in self.actor.permissions:
            message = NewMessage(role, text[: settings.MAX_MESSAGE_CHARS], uuid4().hex)
            record_messages(self.actor, **self.owner, session=self.session, messages=[message])


def _text(event: dict[str, Any], name: str) -> str:
    if not isinstance(value := event.get(name) or "", str):
        raise Invalid("Must be a string.", field=name)
    return storable(value[: settings.MAX_MESSAGE_CHARS])
