"""Every MCP tool, with the five wrong keys of tests/security/test_routes.py. `/mcp` is in no URL configuration."""

import json
from uuid import uuid4

import httpx2
import pytest

MARKER, PROFILE = "Quokkaville", "memory://profile"
QUESTION = {"query": "Where do I live?"}
# By tool or resource: its arguments, and whether it changes anything. `id` is filled with the victim's memory.
SAMPLES = {
    "recall": (QUESTION, False),
    "get_context": (QUESTION, False),
    "answer": (QUESTION, False),
    "list_memories": ({}, False),
    "remember": ({"text": "Likes jam"}, True),
    "correct_memory": ({"id": None, "text": "Likes jam"}, True),
    "forget": ({"id": None}, True),
    PROFILE: ({}, False),
}


def outcome(response):
    if response.status_code != 200:
        return response.status_code
    return "refused" if response.json().get("result", {"isError": True}).get("isError") else "done"


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(timeout=60) as http:
        yield http


@pytest.fixture(scope="module")
def keys(server):
    revoked = server.post("keys", scopes=["read", "write", "erase"])
    server.request("DELETE", f"/api/v1/keys/{revoked['id']}")
    return {
        "none": None,
        "revoked": revoked["key"],
        "read-only": server.post("keys", scopes=["read"])["key"],
        "neighbour": server.key_for(uuid4().hex),
        "rival": server.run("create_key", "--tenant=rival").stdout.strip(),
        "rightful": server.key,
    }


@pytest.fixture
def ask(server, http, keys, user):
    """Speaks JSON-RPC itself, since the SDK's client hides the HTTP status."""

    def ask(who, method, *, as_user=user, **params):
        headers = {"Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {keys[who]}"} if keys[who] else {}
        headers |= {"X-Recallery-User": as_user} if as_user else {}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return http.post(f"{server.url}/mcp", json=message, headers=headers)

    return ask


def stored(server, user):
    status, export = server.request("GET", f"/api/v1/export?user={user}")
    assert status == 200
    return json.loads(export) | {"exported_at": None}


def test_every_tool_and_resource_has_a_sample(ask):
    tools = ask("rightful", "tools/list").json()["result"]["tools"]
    resources = ask("rightful", "resources/list").json()["result"]["resources"]

    assert {tool["name"] for tool in tools} | {resource["uri"] for resource in resources} == SAMPLES.keys()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_key_reaches_no_further_than_it_should(server, ask, user, name):
    memory = server.post("memories", user=user, text=f"I live in {MARKER}.", pinned=True)["id"]
    arguments, changes = SAMPLES[name]
    call = {
        "method": "tools/call",
        "name": name,
        "arguments": arguments | ({"id": memory} if "id" in arguments else {}),
    }
    call = {"method": "resources/read", "uri": name} if name == PROFILE else call
    before, on_their_own_data = stored(server, user), "refused" if "id" in arguments else "done"

    strangers = {who: ask(who, **call) for who in ("none", "revoked", "neighbour", "rival")}
    strangers["neighbour, as themselves"] = ask("neighbour", as_user=None, **call)
    reader = ask("read-only", **call)

    assert list(map(outcome, strangers.values())) == [401, 401, 403, on_their_own_data, on_their_own_data]
    assert [who for who, response in strangers.items() if MARKER in response.text] == []
    assert (outcome(reader), MARKER in reader.text) == (("refused", False) if changes else ("done", True))
    assert stored(server, user) == before

    owner = ask("rightful", **call)

    assert outcome(owner) == "done"
    assert stored(server, user) != before if changes else MARKER in owner.text


def test_a_401_says_how_to_authenticate(server):
    response = server.native("wrong").post(f"{server.url}/mcp", json={})

    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
