"""What the protocols share: whose memory a request is for, which agent answers, and refusing by name."""

import json
from collections.abc import Callable, Collection, Generator
from contextlib import closing, suppress
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from rest_framework.response import Response

from agents.access.directory import access_agent
from agents.api.base import AnyAccept, View
from agents.api.errors import handle_exception
from agents.base.validation import check_id
from agents.errors import Invalid, NotFound
from agents.models import Agent
from agents.providers.completions import Completion
from agents.providers.language import allows_model, chat_model
from chat.proxy.forwarding import Refused, Writing
from chat.proxy.open_webui import TEMPORARY_CHAT
from chat.proxy.resuming import Headers
from memory.conversations.dialects.parts import unsupported

USER_HEADERS = ("X-Recallery-User", "X-OpenWebUI-User-Id")
STORE_HEADER = "X-Recallery-Store"
WHAT_IS_SERVED = (
    "The base URL ends in /openai/v1 for chat/completions, responses and models, and in /anthropic for v1/messages."
)
NO_SUCH_MODEL = (
    "No such agent. Name one, such as `{agent}`, or have an operator add this model to that agent's allowed_models."
)


class ProxyView(View):
    schema = None
    content_negotiation_class = AnyAccept
    user_fields = ""  # where the protocol names the user

    reads_beside_a_space = True

    def space_fields(self) -> dict[str, Any]:
        return {}  # the body is the protocol's, so only the header names one

    def error_body(self, status: int, error: dict[str, Any]) -> dict[str, Any]:
        """`error` has OpenAI's fields: `message`, and perhaps `code`, `param` and `type`."""
        raise NotImplementedError

    def get_exception_handler(self) -> Any:
        return self._in_own_shape

    def _in_own_shape(self, error: Exception, context: dict[str, Any]) -> Response | None:
        if isinstance(error, Refused):
            body = self.error_body(error.status, {"code": "provider_error"} | error.body)
            return Response(body, error.status, headers=error.headers)
        if response := handle_exception(error, context):
            ours = response.data["error"]
            fields = {"message": ours["message"], "code": ours["code"], "param": next(iter(ours["fields"]), None)}
            response.data = self.error_body(response.status_code, fields)
        return response

    def json_body(self) -> dict[str, Any]:
        if not isinstance(body := self.request.data, dict):
            raise Invalid("Send a JSON object.")
        return body

    def agent_for(self, name: Any) -> Agent:
        """The agent of that name, or else the key's own with that model in place of its usual one."""
        if not isinstance(name, str):
            raise Invalid("Name an agent, such as `default`.", field="model")
        with suppress(NotFound):
            return access_agent(self.actor, check_id(name, "model"))
        agent = access_agent(self.actor, self.actor.default_agent)
        if not allows_model(agent, name):
            error = NotFound(NO_SUCH_MODEL.format(agent=agent.name), field="model")
            error.code = "model_not_found"
            raise error
        has_provider = (
            chat_model(agent) or agent.has_own_provider or settings.OPENAI_BASE_URL or settings.OPENAI_API_KEY
        )
        if has_provider and name != chat_model(agent):
            agent.chat_model, agent.request_parameters = name, {}
        return agent

    def user_among(self, *named: Any) -> str:
        user = self.actor.user or next(filter(None, [*named, self.header(*USER_HEADERS)]), None)
        if not isinstance(user, str):
            ways = f"a key that is bound to a user, {self.user_fields} or {USER_HEADERS[0]}"
            raise Invalid(f"Say whose memory this is: use {ways}.", field="user")
        return user

    def conversation_headers(self) -> Headers:
        chat = self.header("X-OpenWebUI-Chat-Id")
        is_temporary = bool(chat and TEMPORARY_CHAT.match(chat))
        session = chat if is_temporary else self.header("X-Recallery-Session") or chat
        # Open WebUI always sends the whole chat, and OpenAI's and Anthropic's clients count their retries.
        repeats = bool(chat) or self.header("X-Stainless-Retry-Count") not in (None, "0")
        if (stores := (self.header(STORE_HEADER) or "true").lower()) not in ("true", "false"):
            raise Invalid("Must be true or false.", field=STORE_HEADER)
        name = session and check_id(session, "session")
        return Headers(name, is_temporary, repeats, stores == "true", is_whole=bool(chat) and session == chat)


def refuse_all_but(known: Collection[str], given: dict[str, Any], within: str = "") -> None:
    """An empty value asks for nothing."""
    for name, value in given.items():
        if value and name not in known:
            raise unsupported("This parameter", f"{within}{name}"[:100])


def object_in(record: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(value := record.get(name) or {}, dict):
        raise Invalid("Must be an object.", field=name)
    return value


def given(**parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


def as_json(body: dict[str, Any]) -> HttpResponse:
    """Not through the renderer, which refuses the half emoji and the -Infinity that providers send."""
    return HttpResponse(json.dumps(body), content_type="application/json")


def event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def text_events(
    writing: Writing, opening: Callable[[], str], delta: Callable[[str], str]
) -> Generator[str, None, tuple[Completion, bool]]:
    """Gives `opening` before the first piece of text. Returns the reply, and whether there was any."""
    has_text = False
    with closing(writing):
        while True:
            try:
                piece = next(writing)
            except StopIteration as end:
                return end.value, has_text
            yield ("" if has_text else opening()) + delta(piece)
            has_text = True
