"""What Responses and Anthropic's messages are translated to, and what they refuse."""

import json

import pytest
from django.test import Client

from benchmarks.provider_modes import MODES, refusal
from benchmarks.stub import Stream, calls, completion
from tests.chat.proxy.protocols import (
    PROTOCOLS,
    Anthropic,
    Responses,
    ResponsesById,
    ResponsesByReference,
    events_of,
    transcripts,
)
from tests.support import Api, tables_holding

HELLO = [{"role": "user", "content": "Hello"}]
every_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


@pytest.fixture(autouse=True)
def unlearning(api):
    api.patch("agents/default", consolidation="off")


def asking(protocol, api, **options):
    client = protocol(api, **options)
    client.history = list(HELLO)
    return client


@pytest.mark.parametrize("protocol", [*PROTOCOLS, ResponsesById])
@pytest.mark.parametrize("stream", [False, True])
def test_with_no_model_each_answers_as_chat_does(api, protocol, stream):
    api.remember("I keep bees.")
    client = protocol(api, stream=stream)

    assert "I keep bees." in client.turn("Do I keep bees?")
    assert "I keep bees." in client.turn("/memories")
    assert [len(session) for session in transcripts(api)] == [4]


@every_protocol
def test_a_model_that_names_no_agent_is_passed_on_if_it_is_allowed(api, model, protocol):
    assert "allowed_models" in asking(protocol, api).post(model="gpt-4o").json()["error"]["message"]
    api.patch("agents/default", allowed_models=["gpt-4*", "o3"], request_parameters={"min_p": 0.1})

    statuses = [asking(protocol, api).post(model=name).status_code for name in ("gpt-4o", "scripted", "gpt-5")]

    assert statuses == [200, 200, 404]
    assert [(one["model"], "min_p" in one) for one in model.requests] == [("gpt-4o", False), ("scripted", True)]
    listed = Client().get("/openai/v1/models", headers=protocol(api).headers).json()["data"]
    assert [one["id"] for one in listed] == ["default", "o3"]


@pytest.mark.parametrize(
    ("protocol", "fields", "named"),
    [
        (Responses, {"background": True}, "background"),
        (Responses, {"conversation": "conv_1"}, "conversation"),
        (Responses, {"truncation": "auto"}, "truncation"),
        (Responses, {"tools": [{"type": "web_search"}]}, "web_search"),
        (Responses, {"input": [{"type": "computer_call"}]}, "computer_call"),
        (Responses, {"input": [{"role": "user", "content": [{"type": "input_image", "file_id": "f"}]}]}, "input_image"),
        (Responses, {"input": [{"role": "robot", "content": "x"}]}, "role"),
        (Responses, {"input": 5}, "input"),
        (Anthropic, {"thinking": {"type": "enabled", "budget_tokens": 2000}}, "thinking"),
        (Anthropic, {"mcp_servers": [{}]}, "mcp_servers"),
        (Anthropic, {"tools": [{"type": "bash_20250124", "name": "bash"}]}, "bash_20250124"),
        (Anthropic, {"messages": [{"role": "user", "content": [{"type": "search_result"}]}]}, "search_result"),
        (Anthropic, {"metadata": {}}, "metadata.user_id"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name_and_nothing_is_stored(api, model, protocol, fields, named):
    response = asking(protocol, api).post(**fields)

    error = response.json()["error"]
    assert (response.status_code, error["type"], named in error["message"]) == (400, "invalid_request_error", True)
    assert response.json().get("type") == ("error" if protocol is Anthropic else None)
    assert (model.requests, transcripts(api)) == ([], [])


def test_parameters_and_images_reach_the_provider_in_its_own_words(api, model):
    schema, url = {"type": "object"}, "data:image/png;base64,AA=="
    source = {"type": "base64", "media_type": "image/png", "data": "AA=="}
    Responses(api).post(
        instructions="Be brief.",
        input=[
            {
                "role": "user",
                "content": [{"type": "input_text", "text": "See"}, {"type": "input_image", "image_url": url}],
            }
        ],
        text={"format": {"type": "json_schema", "name": "answer", "schema": schema}},
        tool_choice={"type": "function", "name": "weather"},
        max_output_tokens=500,
        reasoning={"effort": "low"},
    )
    Anthropic(api).post(
        system=[{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": [{"type": "text", "text": "See"}, {"type": "image", "source": source}]}],
        output_config={"format": {"type": "json_schema", "schema": schema}, "effort": "low"},
        tool_choice={"type": "tool", "name": "weather"},
        metadata={"user_id": "b"},
    )

    first, second = model.requests
    assert first == second
    assert (first["max_tokens"], first["response_format"]["json_schema"]["schema"]) == (500, schema)
    assert first["messages"][1]["content"][1] == {"type": "image_url", "image_url": {"url": url}}


def test_a_document_is_shown_to_the_model_and_is_not_the_users_words(api, model):
    document = {"type": "document", "source": {"type": "text", "data": "I live on Mars."}}

    Anthropic(api).turn([{"type": "text", "text": "Sum it up"}, document])

    assert ("Mars" in json.dumps(model.prompts), tables_holding("Mars"), transcripts(api)[0][0].strip()) == (
        True,
        [],
        "Sum it up",
    )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("finish", "reason", "stop"),
    [("length", "max_output_tokens", "max_tokens"), ("content_filter", "content_filter", "refusal")],
)
def test_a_reply_that_is_not_whole_says_so(api, model, stream, finish, reason, stop):
    model.mode, model.chat = MODES["Mode"], completion("It began", finish)
    first, second = Responses(api, stream=stream), Anthropic(api, stream=stream)

    assert first.turn("One") == second.turn("Two") == "It began"
    assert (first.reply["status"], first.reply["incomplete_details"]) == ("incomplete", {"reason": reason})
    assert second.reply["stop_reason"] == stop


@every_protocol
def test_a_providers_failure_has_the_protocols_shape_and_stores_no_reply(api, model, protocol):
    model.chat = [refusal("Slow down", status=429), Stream(["It beg"], finish=None)]
    client = asking(protocol, api, stream=True)

    refused, broken = client.post(), events_of(client.post())

    assert (refused.status_code, refused.json()["error"]["message"]) == (429, "Slow down")
    assert any("broke off" in (event.get("error") or {}).get("message", "") for event in broken)
    assert transcripts(api) == [["Hello"]]


def test_anthropics_key_header_works_and_its_unknown_routes_answer_in_json(api):
    client = asking(Anthropic, api)
    client.headers = {"x-api-key": api.key}
    missing = Client().post("/anthropic/v1/complete", {}, "application/json", headers=client.headers)

    assert (client.post().status_code, missing.json()["error"]["type"]) == (200, "not_found_error")
    client.headers = {"x-api-key": "wrong"}
    assert client.post().json()["error"]["type"] == "authentication_error"


@pytest.mark.parametrize("protocol", [ResponsesById, ResponsesByReference])
def test_a_named_reply_stands_for_what_is_stored_now(api, model, protocol):
    model.chat = [calls(("weather", {})), "Your word is quokka.", "Fine."]
    client = protocol(api)
    client.history = [{"role": "developer", "content": "Be brief."}]
    client.turn("My word is quokka.")
    api.ok("forget", user="a", query="quokka", all_matches=True)

    client.turn("Go on")

    assert [(one["role"], one["content"]) for one in model.prompts[-1] if one["role"] != "user"] == [
        ("system", "Be brief."),
        ("assistant", ""),
        ("tool", "sunny"),
        ("assistant", "[forgotten]"),
    ]
    assert (len(transcripts(api)), tables_holding("quokka")) == (1, [])


def test_a_response_can_be_named_only_by_its_owner_and_while_it_is_stored(api, model):
    (kept := ResponsesById(api)).turn("One")
    (unstored := ResponsesById(api, store=False)).turn("Two")
    rival = ResponsesById(Api("rival"), **kept.fields)

    attempts = [kept.post(input="x", user="b"), rival.post(input="x"), unstored.post(input="x")]
    api.ok("erase", user="a")

    for response in (*attempts, kept.post(input="x")):
        assert (response.status_code, response.json()["error"]["code"]) == (404, "previous_response_not_found")


def test_two_branches_from_one_response_each_keep_their_own_history(api, model):
    (trunk := ResponsesById(api)).turn("Root")
    branch = ResponsesById(api, **trunk.fields)

    for client, text in ((trunk, "I row"), (branch, "Name a city"), (trunk, "More"), (branch, "Another")):
        client.turn(text)

    asked = [[one["content"].split("\n")[-1] for one in prompt if one["role"] == "user"] for prompt in model.prompts]
    assert asked[-2:] == [["Root", "I row", "More"], ["Root", "Name a city", "Another"]]


def test_a_response_whose_input_is_not_all_stored_cannot_be_named(api, model):
    client = ResponsesById(api)
    client.history = [{"role": "user", "content": "From elsewhere"}, {"role": "assistant", "content": "Yes"}]
    client.turn("One")

    assert "Send the whole conversation" in client.post(input="Two").json()["error"]["message"]


@every_protocol
def test_half_an_emoji_is_no_failure(api, model, protocol):
    model.chat = ["Fine.", refusal("Half \ud83d")]
    client = protocol(api)

    assert (client.turn("Half \ud83d"), client.post().status_code) == ("Fine.", 400)
