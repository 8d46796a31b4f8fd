from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.base import View
from agents.api.fields import OwnerInput, Text
from chat.tools.execution import Toolbox, offered
from memory.api.shapes import IncognitoInput


class ExecuteInput(OwnerInput, IncognitoInput):
    session = Text(required=False, help_text="For the scratchpad, and to cite the words that a memory came from.")
    name = Text()
    arguments = serializers.JSONField(default=dict, help_text="An object, or the string that the model wrote.")


class ToolsOutput(serializers.Serializer):
    tools = serializers.ListField(child=serializers.DictField(), help_text="As OpenAI's `tools` parameter takes them.")


class OutcomeOutput(serializers.Serializer):
    ok = serializers.BooleanField()
    result = serializers.DictField(help_text="With `error` if the model made a mistake.")
    content = serializers.CharField(help_text="The result as a string for your `tool` message.")


class Tools(View):
    @extend_schema(operation_id="list_tools", responses=ToolsOutput)
    def get(self, request: Request) -> Response:
        """The schemas of the memory tools, for a model of your own."""
        self.query()
        return Response({"tools": offered()})


class ExecuteTool(View):
    reads_beside_a_space = True

    @extend_schema(operation_id="execute_tool", request=ExecuteInput, responses=OutcomeOutput)
    def post(self, request: Request) -> Response:
        """Carry out one of your model's calls, for the user and agent that you name."""
        body = self.body(ExecuteInput)
        name, arguments = body.pop("name"), body.pop("arguments")
        outcome = Toolbox(self.actor, **body).execute(name, arguments)
        return Response({"ok": outcome.ok, "result": outcome.result, "content": outcome.content})
