"""The limits that only a running server enforces: a body's size, and those of MCP."""

import http.client
import json

import pytest

MEGABYTE = b" " * 2**20


def post(server, path, body, key=None):
    """An iterator is sent in chunks, with no Content-Length."""
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    try:
        connection.request("POST", path, body, headers | {"Authorization": f"Bearer {key or server.key}"})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def in_chunks(body):
    written = json.dumps(body).encode()
    return iter([written[:9], written[9:]])


def tool_call(name, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(
    "path",
    [
        "/api/v1/tools/execute",
        "/openai/v1/chat/completions",
        "/mem0/v3/memories/add/",
        "/mcp",
        "/",
        "/portal/unknown/data/import/",  # only someone who is known may upload more
        "/admin/login/",
    ],
)
def test_an_oversized_body_is_refused_with_or_without_its_length(server, path):
    for body in (MEGABYTE * 11, iter([MEGABYTE] * 11)):
        status, reply = post(server, path, body)

        assert (status, "limit of 10,485,760" in reply) == (413, True)


def test_a_chunked_body_meets_the_other_limits_too(server, user):
    key, said = server.key_for(user), [{"role": "user", "content": "x" * 200_001}]
    table = [
        ("/api/v1/messages", {"session": "s", "messages": said}),
        ("/openai/v1/chat/completions", {"model": "default", "messages": said}),
        ("/mem0/v3/memories/add/", {"user_id": user, "messages": said}),
    ]

    for path, body in table:
        status, reply = post(server, path, in_chunks(body), key)
        assert (status, "limit of 200,000" in reply) == (400, True), path
    assert server.native(key).get("sessions").json()["results"] == []


def test_mcp_refuses_deep_nesting(server, user):
    key, call = server.key_for(user), json.dumps(tool_call("remember", text="Likes tea"))

    for levels in (32, 100_000):
        status, reply = post(server, "/mcp", f'{call[:-1]}, "more": {"[" * levels}{"]" * levels}}}', key)
        assert (status, "limit of 32" in reply) == (400, True)
    assert server.native(key).get("memories").json()["results"] == []


def test_an_mcp_tool_answers_with_the_limit(server, user):
    key = server.key_for(user)
    known = server.post("memories", user=user, text="Likes tea")["id"]
    table = [
        ("10,000", tool_call("remember", text="x" * 10_001)),
        ("10,000", tool_call("correct_memory", id=known, text="x" * 10_001)),
        *(("8,000", tool_call(name, query="x" * 8_001)) for name in ("recall", "get_context", "forget")),
    ]

    for limit, call in table:
        result = json.loads(post(server, "/mcp", in_chunks(call), key)[1])["result"]
        assert result["isError"]
        assert f"limit of {limit}" in result["content"][0]["text"]
    assert [memory["text"] for memory in server.native(key).get("memories").json()["results"]] == ["Likes tea"]
