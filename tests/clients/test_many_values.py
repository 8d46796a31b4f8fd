"""A body of very many tiny values is refused by their count, before the work of reading them."""

import json

import pytest

from agents.errors import Invalid
from config.web.json_limit import MOST_VALUES, ValueCounter
from tests.clients.test_limits import in_chunks, post


@pytest.mark.parametrize("path", ["/api/v1/messages", "/openai/v1/chat/completions", "/mem0/v3/memories/add/", "/mcp"])
def test_every_surface_refuses_it(server, user, path):
    key, body = server.key_for(user), {"messages": [{"role": "user", "content": "a"}] * 100_000}

    for sent in (json.dumps(body).encode(), in_chunks(body)):
        status, reply = post(server, path, sent, key)
        assert (status, "limit of 250,000 JSON values" in reply) == (400, True)


def test_tool_calls_are_counted_over_all_messages(server, user):
    messages = [{"role": "assistant", "tool_calls": [{}] * 100}] * 51

    response = server.native().post("messages", json={"user": user, "session": "s", "messages": messages})

    assert (response.status_code, "limit of 5,000 tool calls" in response.text) == (400, True)


@pytest.mark.parametrize("size", [1, 2, 3, 1_000])
def test_text_counts_for_nothing_wherever_the_body_is_cut(size):
    body, values = json.dumps(['a, "b", [c]', "\\", '\\", {', ",\n,"]).encode(), ValueCounter()

    for start in range(0, len(body), size):
        values.add(body[start : start + size])
    values.add(b"," * (MOST_VALUES - 4))

    with pytest.raises(Invalid):
        values.add(b",")
