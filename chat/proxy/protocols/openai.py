"""What OpenAI's two protocols share: their errors, and the list of models."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.directory import visible_agents
from agents.errors import NotFound
from agents.models import Agent, Permission
from agents.providers.language import allowed_models, chat_model
from chat.proxy.protocols.base import WHAT_IS_SERVED, ProxyView

TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class OpenAiView(ProxyView):
    user_fields = "`user`, `safety_identifier`"

    def error_body(self, status: int, error: dict[str, Any]) -> dict[str, Any]:
        kind = TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
        return {"error": {"type": kind, "param": None} | error}

    def user_in(self, body: dict[str, Any]) -> str:
        return self.user_among(body.get("user"), body.get("safety_identifier"))


class Models(OpenAiView):
    def get(self, request: Request, name: str | None = None) -> Response:
        self.actor.require(Permission.READ)
        if name:
            return Response(_as_model(name, self.agent_for(name)))
        with self.actor.transaction():
            agents = {agent.name: agent for agent in visible_agents(self.actor).order_by("pk")}
        if default := agents.get(self.actor.default_agent):
            others = [name for name in allowed_models(default) if name != chat_model(default) and "*" not in name]
            agents |= {name: default for name in others if name not in agents}
        return Response({"object": "list", "data": [_as_model(name, agent) for name, agent in agents.items()]})


def _as_model(name: str, agent: Agent) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": int(agent.created_at.timestamp()), "owned_by": "recallery"}


class UnsupportedRoute(OpenAiView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise NotFound(f"Recallery has no {request.path[:80]}. {WHAT_IS_SERVED}")
