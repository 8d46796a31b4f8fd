"""OpenAI's Responses API: its requests."""

from typing import Any

from django.http import HttpResponseBase
from rest_framework.request import Request

from agents.errors import Invalid, NotFound
from agents.providers.completions import PromptMessage
from chat.proxy import forwarding
from chat.proxy.exchange import begin
from chat.proxy.history import LONGEST_HISTORY
from chat.proxy.protocols.base import as_json, given, object_in, refuse_all_but
from chat.proxy.protocols.carrying import with_carried
from chat.proxy.protocols.openai import OpenAiView
from chat.proxy.protocols.responses_output import ResponseWriter, output_items
from chat.proxy.references import earlier_of, find_replies
from chat.proxy.requests import ClientRequest
from chat.streaming import text_stream
from memory.conversations.dialects.parts import Part, records_in, string_in, unsupported
from memory.conversations.dialects.responses_items import from_items

PASSED_ON = ("temperature", "top_p", "service_tier", "prompt_cache_key", "prompt_cache_retention")
READ = """model input instructions previous_response_id stream store tools tool_choice parallel_tool_calls text
    reasoning max_output_tokens user safety_identifier include truncation""".split()
# These label a response, or limit hosted tools, of which there are none.
WITHOUT_EFFECT = ("metadata", "client_metadata", "stream_options", "max_tool_calls")
ROLES = ("user", "assistant", "system", "developer")


class Responses(OpenAiView):
    def post(self, request: Request) -> HttpResponseBase:
        body = self.json_body()
        parameters = _parameters(body)
        agent, user = self.agent_for(body.get("model")), self.user_in(body)
        messages = _messages(self._with_referenced(_items(body), user, agent.name))
        instructions = string_in(body, "instructions", "instructions") if body.get("instructions") else ""
        earlier = None
        if body.get(field := "previous_response_id"):
            earlier = earlier_of(
                self.actor, user, agent.name, string_in(body, field, field).removeprefix("resp_"), field
            )
        headers, is_stored = self.conversation_headers(), body.get("store") is not False
        exchange = begin(
            self.actor, ClientRequest(user, agent, headers, messages, instructions, earlier, is_stored, parameters)
        )
        streaming, writer = bool(body.get("stream")), ResponseWriter(body, exchange.token)
        writing = forwarding.write(exchange, parameters, streaming=streaming, most_tokens=body.get("max_output_tokens"))
        if streaming:
            return text_stream(writer.events(writing), writer.failure)
        return as_json(writer.response(forwarding.finished(writing)))

    def _with_referenced(self, items: list[dict[str, Any]], user: str, agent: str) -> list[dict[str, Any]]:
        """A reply that has been forgotten or erased is left out, so that the chat can go on. A call cannot be."""
        ids = {place: string_in(item, "id", f"input.{place}") for place, item in enumerate(items) if _refers(item)}
        tokens = [[*key.split("_"), ""][1] for key in ids.values()]
        replies = find_replies(self.actor, user, agent, tokens) if ids else {}
        stored = {
            item["id"]: item
            for token, one in replies.items()
            for item in output_items(token, one.content, one.tool_calls)
        }
        for place, key in ids.items():
            if key not in stored and not key.startswith(("msg_", "rs_")):
                raise NotFound("No such item. Send the item itself, as with `store: false`.", field=f"input.{place}")
        return [
            stored.get(ids[place], {"type": "reasoning"}) if place in ids else item for place, item in enumerate(items)
        ]


def _refers(item: dict[str, Any]) -> bool:
    return item.get("type") == "item_reference" or item.keys() == {"id"}


def _items(body: dict[str, Any]) -> list[dict[str, Any]]:
    if isinstance(sent := body.get("input"), str):
        return [{"role": "user", "content": sent}]
    if not isinstance(sent, list) or len(sent) > LONGEST_HISTORY:
        raise Invalid(f"Must be a string, or a list of up to {LONGEST_HISTORY:,} items.", field="input")
    return records_in(sent, "input")


def _messages(items: list[dict[str, Any]]) -> list[PromptMessage]:
    messages = from_items(items, _attachment, "input")
    for message in messages:
        if message.pop("item").get("role", "user") not in ROLES:
            raise Invalid(f"A role must be one of: {', '.join(ROLES)}.", field="input")
        if message["role"] == "tool" and not isinstance(message["content"], str):
            raise unsupported("An image or a file in a tool's output", "input")
    return with_carried(messages, (item.get("encrypted_content") for item in items))


def _attachment(part: Part) -> Part:
    if part["type"] == "input_image" and part.get("image_url"):
        return {"type": "image_url", "image_url": given(url=part["image_url"], detail=part.get("detail"))}
    if part["type"] == "input_file" and (part.get("file_data") or part.get("file_id")):
        return {
            "type": "file",
            "file": given(**{name: part.get(name) for name in ("file_data", "file_id", "filename")}),
        }
    if part["type"] == "input_audio":
        return part
    raise unsupported(f"A part of type `{part['type']}` that has no data or image URL", "input")


def _parameters(body: dict[str, Any]) -> dict[str, Any]:
    refuse_all_but((*READ, *PASSED_ON, *WITHOUT_EFFECT), body)
    if body.get("truncation") not in (None, "disabled"):
        raise unsupported("Truncating", "truncation")
    if not isinstance(included := body.get("include") or [], list) or "message.output_text.logprobs" in included:
        raise unsupported("Anything but a list of items' fields, without logprobs,", "include")
    text = object_in(body, "text")
    return given(
        **{name: body.get(name) for name in PASSED_ON},
        **_tools(body),
        reasoning_effort=object_in(body, "reasoning").get("effort"),
        verbosity=text.get("verbosity"),
        response_format=_response_format(object_in(text, "format")),
    )


def _tools(body: dict[str, Any]) -> dict[str, Any]:
    tools = []
    for place, tool in enumerate(records_in(body.get("tools") or [], "tools")):
        if tool.get("type") != "function":
            raise unsupported(f"A tool of type `{tool.get('type')}`", f"tools.{place}")
        described = given(**{name: tool.get(name) for name in ("description", "parameters", "strict")})
        tools.append({"type": "function", "function": {"name": string_in(tool, "name", f"tools.{place}")} | described})
    if isinstance(choice := body.get("tool_choice"), dict):
        if choice.get("type") != "function":
            raise unsupported(f"A choice of type `{choice.get('type')}`", "tool_choice")
        choice = {"type": "function", "function": {"name": choice.get("name")}}
    return (
        {"tools": tools, "tool_choice": choice, "parallel_tool_calls": body.get("parallel_tool_calls")} if tools else {}
    )


def _response_format(wanted: dict[str, Any]) -> dict[str, Any] | None:
    if wanted.get("type") == "json_schema":
        return {"type": "json_schema", "json_schema": {name: value for name, value in wanted.items() if name != "type"}}
    return None if wanted.get("type", "text") == "text" else wanted
