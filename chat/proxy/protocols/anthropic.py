"""Anthropic's Messages API: its keys, requests and errors."""

from typing import Any

from django.http import HttpResponseBase
from rest_framework.request import Request

from agents.api.authentication import BearerKey
from agents.errors import Invalid, NotFound
from agents.providers.completions import PromptMessage
from chat.proxy import forwarding
from chat.proxy.exchange import begin
from chat.proxy.history import check_shape
from chat.proxy.protocols.anthropic_output import MessageWriter
from chat.proxy.protocols.base import WHAT_IS_SERVED, ProxyView, as_json, event, given, object_in, refuse_all_but
from chat.proxy.protocols.carrying import with_carried
from chat.proxy.requests import ClientRequest
from chat.streaming import text_stream
from memory.conversations.dialects.anthropic_blocks import from_blocks
from memory.conversations.dialects.parts import Part, read_content, records_in, string_in, text_of, unsupported

READ = """model messages system max_tokens stream metadata tools tool_choice stop_sequences temperature top_p top_k
    thinking output_config output_format""".split()
WITHOUT_EFFECT = ("cache_control", "service_tier")  # the provider behind caches and queues in its own way
ROLES = ("user", "assistant", "system")
CHOICES = {"auto": "auto", "any": "required", "none": "none"}
TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


class AnthropicKey(BearerKey):
    how_to_send = "`x-api-key: KEY`"

    def secret_in(self, request: Request) -> str | None:
        return request.headers.get("X-Api-Key") or super().secret_in(request)


class AnthropicView(ProxyView):
    authentication_classes = [AnthropicKey]
    user_fields = "`metadata.user_id`"

    def error_body(self, status: int, error: dict[str, Any]) -> dict[str, Any]:
        kind = TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
        return {"type": "error", "error": {"type": kind, "message": error["message"]}}


class AnthropicMessages(AnthropicView):
    def post(self, request: Request) -> HttpResponseBase:
        body = self.json_body()
        parameters, messages = _parameters(body), _messages(body.get("messages"))
        system = text_of(read_content(body.get("system"), _attachment, "system"))
        agent, user = self.agent_for(body.get("model")), self.user_among(object_in(body, "metadata").get("user_id"))
        exchange = begin(
            self.actor, ClientRequest(user, agent, self.conversation_headers(), messages, system, parameters=parameters)
        )
        streaming, writer = bool(body.get("stream")), MessageWriter(body["model"], exchange.token)
        writing = forwarding.write(exchange, parameters, streaming=streaming, most_tokens=body.get("max_tokens"))
        if streaming:
            return text_stream(writer.events(writing), self._error_event)
        return as_json(writer.message(forwarding.finished(writing)))

    def _error_event(self, body: dict[str, Any]) -> str:
        return event("error", error=self.error_body(502, body["error"])["error"])


class UnsupportedAnthropicRoute(AnthropicView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise NotFound(f"Recallery has no {request.path[:80]}. {WHAT_IS_SERVED}")


def _messages(sent: Any) -> list[PromptMessage]:
    check_shape(sent)
    if any(message["role"] not in ROLES for message in sent):
        raise Invalid(f"A role must be one of: {', '.join(ROLES)}.", field="messages")
    messages = [
        one for place, message in enumerate(sent) for one in from_blocks(message, _attachment, f"messages.{place}")
    ]
    if any(message["role"] == "tool" and not isinstance(message["content"], str) for message in messages):
        raise unsupported("An image or a document in a tool's result", "messages")
    blocks = (block for message in sent if isinstance(message.get("content"), list) for block in message["content"])
    return with_carried(messages, (block.get("data") for block in blocks if block.get("type") == "redacted_thinking"))


def _attachment(block: Part) -> Part:
    kind, source = block["type"], object_in(block, "source")
    inline = source.get("type") == "base64" and f"data:{source.get('media_type')};base64,{source.get('data')}"
    if kind == "image" and (url := inline or source.get("url")):
        return {"type": "image_url", "image_url": {"url": url}}
    if kind == "document" and not object_in(block, "citations").get("enabled"):
        if source.get("type") == "text":
            # As Open WebUI marks a source, so that it is not taken for the user's own words.
            return {"type": "text", "text": f'<context><source id="1">{source.get("data")}</source></context>'}
        if inline:
            return {"type": "file", "file": {"file_data": inline, "filename": block.get("title") or "document.pdf"}}
    raise unsupported(f"A block of type `{kind}` with citations or a source of type `{source.get('type')}`", "messages")


def _parameters(body: dict[str, Any]) -> dict[str, Any]:
    refuse_all_but((*READ, *WITHOUT_EFFECT), body)
    if object_in(body, "thinking").get("type") == "enabled":  # with "adaptive", a model may show none
        raise unsupported("Showing thoughts", "thinking")
    refuse_all_but(("effort", "format"), output := object_in(body, "output_config"), "output_config.")
    schema = (object_in(output, "format") or object_in(body, "output_format")).get("schema")
    return given(
        **{name: body.get(name) for name in ("temperature", "top_p", "top_k")},
        **_tools(body),
        stop=body.get("stop_sequences") or None,
        reasoning_effort=output.get("effort"),
        response_format=schema and {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
    )


def _tools(body: dict[str, Any]) -> dict[str, Any]:
    tools = []
    for place, tool in enumerate(records_in(body.get("tools") or [], "tools")):
        if tool.get("type") not in (None, "custom"):
            raise unsupported(f"A tool of type `{tool['type']}`", f"tools.{place}")
        function = given(description=tool.get("description"), parameters=tool.get("input_schema"))
        tools.append({"type": "function", "function": {"name": string_in(tool, "name", f"tools.{place}")} | function})
    wanted = object_in(body, "tool_choice")
    choice: Any = CHOICES.get(kind := string_in(wanted, "type", "tool_choice")) if wanted else None
    if wanted and not choice:
        if kind != "tool":
            raise unsupported(f"A choice of type `{kind}`", "tool_choice")
        choice = {"type": "function", "function": {"name": wanted.get("name")}}
    parallel = False if wanted.get("disable_parallel_tool_use") else None
    return {"tools": tools, "tool_choice": choice, "parallel_tool_calls": parallel} if tools else {}
