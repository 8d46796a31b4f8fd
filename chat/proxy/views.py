"""The proxy's routes, and its errors in OpenAI's shape."""

import json
import re
from contextlib import suppress
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.urls import re_path
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.directory import access_agent, visible_agents
from agents.api.base import AnyAccept, View
from agents.api.errors import handle_exception
from agents.base.validation import check_id
from agents.errors import Invalid, NotFound
from agents.models import Agent, Permission
from chat.proxy import exchange as exchanges
from chat.proxy import forwarding
from chat.proxy.resuming import Headers
from chat.streaming import text_stream

USER_HEADERS = ("X-Recallery-User", "X-OpenWebUI-User-Id")
TEMPORARY_CHAT = re.compile(r"temporary:|local(?::|$)")  # how Open WebUI's ids for them begin
TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
NO_USER = (
    f"Say whose memory this is: use a key that is bound to a user, `user`, `safety_identifier` or {USER_HEADERS[0]}."
)


def openai_error(status: int, message: str, code: str | None = None, param: str | None = None) -> dict[str, Any]:
    kind = TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    return {"error": {"message": message, "type": kind, "param": param, "code": code}}


def _in_openais_shape(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, forwarding.Refused):
        body = {"error": error.body}
        if isinstance(error.body, str) and error.status < 500:  # as Ollama words it
            body = openai_error(error.status, error.body[:1_000], "provider_error")
        # A provider quotes the key that it refuses, and that key is not the caller's.
        if error.status in (401, 403) or not (isinstance(body["error"], dict) and "message" in body["error"]):
            body = openai_error(error.status, f"The agent's provider answered HTTP {error.status}.", "provider_error")
        headers = {"Retry-After": error.retry_after} if error.retry_after else None
        return Response(body, error.status if error.status >= 400 else 502, headers=headers)
    if response := handle_exception(error, context):
        ours = response.data["error"]
        response.data = openai_error(
            response.status_code, ours["message"], ours["code"], next(iter(ours["fields"]), None)
        )
    return response


class ProxyView(View):
    schema = None
    content_negotiation_class = AnyAccept

    def get_exception_handler(self) -> Any:
        return _in_openais_shape

    def agent(self, name: Any) -> Agent:
        if not isinstance(name, str):
            raise Invalid("Name an agent, such as `default`.", field="model")
        try:
            return access_agent(self.actor, name)
        except NotFound:
            error = NotFound("No such agent. `GET models` lists them.", field="model")
            error.code = "model_not_found"
            raise error from None


class Completions(ProxyView):
    def post(self, request: Request) -> HttpResponseBase:
        if not isinstance(body := request.data, dict):
            raise Invalid("Send a JSON object.")
        agent = self.agent(body.get("model")).name
        named = [body.get("user"), body.get("safety_identifier"), _header(request, *USER_HEADERS)]
        if not isinstance(user := self.actor.user or next(filter(None, named), None), str):
            raise Invalid(NO_USER, field="user")
        exchange = exchanges.begin(
            self.actor, user=user, agent=agent, sent=body.get("messages"), headers=_read_headers(request)
        )
        if exchange.answer is not None:
            completion = forwarding.completion_of(exchange.answer, agent)
        else:
            upstream = forwarding.send(exchange, body)
            if body.get("stream") and "json" not in upstream.headers.get("content-type", ""):
                return text_stream(forwarding.relay(exchange, upstream), _error_chunk)
            completion = forwarding.whole(exchange, upstream)
        if not body.get("stream"):
            # Not through the renderer, which refuses the half emoji and the -Infinity that providers send.
            return HttpResponse(json.dumps(completion), content_type="application/json")
        with_usage = isinstance(options := body.get("stream_options"), dict) and bool(options.get("include_usage"))
        return text_stream(forwarding.as_stream(completion, with_usage=with_usage), _error_chunk)


def _read_headers(request: Request) -> Headers:
    chat = _header(request, "X-OpenWebUI-Chat-Id")
    is_temporary = bool(chat and TEMPORARY_CHAT.match(chat))
    session = chat if is_temporary else _header(request, "X-Recallery-Session") or chat
    # Open WebUI always sends the whole chat, and OpenAI's own clients count their retries.
    repeats = bool(chat) or _header(request, "X-Stainless-Retry-Count") not in (None, "0")
    return Headers(session and check_id(session, "session"), is_temporary, repeats)


def _header(request: Request, *names: str) -> str | None:
    """Django reads headers as Latin-1, and most clients send UTF-8."""
    found = next(filter(None, map(request.headers.get, names)), "")
    with suppress(UnicodeError):
        found = found.encode("latin-1").decode()
    return found or None


def _error_chunk(body: dict[str, Any]) -> str:
    return f"data: {json.dumps(openai_error(502, body['error']['message'], body['error']['code']))}\n\n"


class Models(ProxyView):
    def get(self, request: Request, name: str | None = None) -> Response:
        self.actor.require(Permission.READ)
        if name:
            return Response(_as_model(self.agent(name)))
        with self.actor.transaction():
            return Response({"object": "list", "data": list(map(_as_model, visible_agents(self.actor).order_by("pk")))})


def _as_model(agent: Agent) -> dict[str, Any]:
    return {"id": agent.name, "object": "model", "created": int(agent.created_at.timestamp()), "owned_by": "recallery"}


class UnsupportedRoute(ProxyView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise NotFound(f"Recallery has no {request.path[:80]}. It serves chat/completions and models.")


urlpatterns = [
    re_path(r"^v1/chat/completions/?$", Completions.as_view()),
    re_path(r"^v1/models(?:/(?P<name>[^/]+))?/?$", Models.as_view()),
    re_path("", UnsupportedRoute.as_view()),
]
