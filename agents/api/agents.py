from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access.directory import access_agent, change_agent, create_agent, visible_agents
from agents.api.base import View
from agents.api.fields import Input, PageQuery
from agents.api.schema import page_of
from agents.models import Agent, Permission


class AgentInput(Input, serializers.ModelSerializer):
    provider_key = serializers.CharField(
        required=False,
        allow_blank=True,
        write_only=True,
        max_length=4_000,
        help_text="Stored encrypted, and never shown. A new `provider_url` drops it.",
    )

    class Meta:
        model = Agent
        exclude = ["id", "tenant", "created_at", "sealed_provider_key"]


class AgentOutput(serializers.ModelSerializer):
    has_provider_key = serializers.SerializerMethodField()

    class Meta:
        model = Agent
        exclude = ["id", "tenant", "sealed_provider_key"]

    def get_has_provider_key(self, agent: Agent) -> bool:
        return bool(agent.sealed_provider_key)


class Agents(View):
    @extend_schema(operation_id="list_agents", parameters=[PageQuery], responses=page_of(AgentOutput))
    def get(self, request: Request) -> Response:
        """List agents."""
        self.actor.require(Permission.READ)
        return self.page(visible_agents(self.actor), AgentOutput, self.query(PageQuery), by="pk")

    @extend_schema(operation_id="create_agent", request=AgentInput, responses={201: AgentOutput})
    def post(self, request: Request) -> Response:
        """Create an agent. Needs the `admin` scope."""
        return Response(AgentOutput(create_agent(self.actor, **self.body(AgentInput))).data, 201)


class AgentDetail(View):
    @extend_schema(operation_id="get_agent", responses=AgentOutput)
    def get(self, request: Request, name: str) -> Response:
        """Read an agent's settings."""
        self.actor.require(Permission.READ)
        self.query()
        return Response(AgentOutput(access_agent(self.actor, name)).data)

    @extend_schema(operation_id="change_agent", request=AgentInput, responses=AgentOutput)
    def patch(self, request: Request, name: str) -> Response:
        """Change an agent's settings. Needs the `admin` scope."""
        return Response(AgentOutput(change_agent(self.actor, name, self.body(AgentInput, partial=True))).data)
