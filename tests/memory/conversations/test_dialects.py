"""`POST messages` takes a history as frameworks hold it."""

import json

import pytest

from tests.support import tables_holding

CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Graz"}'}}
SIGNED = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
HISTORIES = {
    "chat completions": [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Weather?"}, {"type": "image_url", "image_url": {}}]},
        {"role": "assistant", "content": None, "tool_calls": [CALL | SIGNED], "reasoning_content": "quagga"}
        | {"refusal": None, "annotations": [], "audio": None, "function_call": None},
        {"role": "tool", "tool_call_id": "c1", "content": "sunny"},
        {"role": "assistant", "content": "<think>quagga</think>\nSunny."},
    ],
    "responses": [
        {"role": "developer", "content": "Be brief."},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Weather?"}]},
        {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "quagga"}]},
        {"type": "function_call", "id": "__fake_id__", "call_id": "c1", "status": "completed", **CALL["function"]},
        {"type": "function_call_output", "call_id": "c1", "output": "sunny"},
        {
            "type": "message",
            "id": "__fake_id__",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Sunny."}],
        },
    ],
    "anthropic": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Weather?"},
        {
            "type": "message",
            "id": "msg_1",
            "stop_reason": "tool_use",
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "quagga"},
                {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Graz"}},
            ],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "sunny"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "Sunny."}]},
    ],
}


@pytest.mark.parametrize("dialect", HISTORIES)
def test_every_dialect_is_stored_alike_and_once(api, dialect):
    counts = [api.ok("messages", user="a", session="s", messages=HISTORIES[dialect])["stored"] for _ in range(2)]

    stored = api.get("messages", user="a", session="s").json()["results"]
    assert [(one["role"], one["content"], one["tool_calls"], one["tool_call_id"]) for one in stored] == [
        ("system", "Be brief.", [], ""),
        ("user", "Weather?", [], ""),
        ("assistant", "", [CALL], ""),
        ("tool", "sunny", [], "c1"),
        ("assistant", "Sunny.", [], ""),
    ]
    assert (counts, tables_holding("quagga")) == ([5, 0], [])


def test_a_signature_comes_back_in_the_prompt(api):
    api.ok("messages", user="a", session="s", messages=HISTORIES["chat completions"][:4])

    prompt = api.ok("context", user="a", session="s", query="Weather?")["messages"]

    assert prompt[2]["tool_calls"] == [CALL | SIGNED]


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ({"type": "web_search_call"}, "web_search_call"),
        ({"type": "half \ud83d"}, "half"),
        ({"role": "user", "content": [{"type": "hologram"}]}, "hologram"),
        ({"role": "user", "content": ["x"]}, "messages.0.content"),
        ({"role": "user", "content": "x", "mood": 1}, "mood"),
    ],
)
def test_what_would_be_lost_is_refused_by_name(api, message, named):
    response = api.post("messages", user="a", session="s", messages=[message])

    assert (response.status_code, named in json.dumps(response.json())) == (400, True)
