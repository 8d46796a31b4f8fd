import json

import pytest
from django.core.cache import caches

from benchmarks.stub import Raw, calls
from tests.support import Api, at_once, tables_holding, texts


def run(api, name, user="a", session="s", **arguments):
    return api.ok("tools/execute", user=user, session=session, name=name, arguments=json.dumps(arguments))["result"]


def chat(api, message, **fields):
    return api.ok("chat", user="a", session="s", message=message, **fields)


def test_the_model_stores_recalls_and_answers(api, model):
    api.remember("The boat is called Petrel")
    model.chat = [
        calls(("store_memory", {"text": "Sails on Sundays"}), ("recall_memories", {"query": "the boat's name"})),
        "Enjoy Petrel.",
    ]

    answer = chat(api, "Hello there. I sail on Sundays.", id="m")

    assert model.requests[0]["tools"] == api.get("tools").json()["tools"]
    assert [message["role"] for message in model.prompts[1][-3:]] == ["assistant", "tool", "tool"]
    assert "Petrel" in model.prompts[1][-1]["content"]
    assert "The boat is called Petrel" in texts(answer["memories"])
    assert answer["usage"] == {"model": "scripted", "prompt_tokens": 140, "completion_tokens": 60}
    assert api.facts()[0]["sources"] == [{"session": "s", "message": "m"}]
    stored = api.get("messages", user="a", session="s").json()["results"][-1]
    assert (stored["usage"], stored["memories"]) == (answer["usage"], [memory["id"] for memory in answer["memories"]])


def test_forgetting_what_the_model_stored_reaches_its_call_and_the_message(api, model):
    model.chat = [calls(("store_memory", {"text": "The user's password hint word, quokka"})), "Quokka, got it."]
    chat(api, "Hello there. My hint word is quokka.")

    api.delete(f"memories/{api.facts()[0]['id']}")

    assert tables_holding("quokka") == []
    assert api.transcript()[0] == "Hello there. [forgotten]"


def test_a_model_cannot_store_again_what_was_forgotten_while_it_thought(api, model):
    memory = api.remember("My word is quokka")
    forget = lambda: api.delete(f"memories/{memory['id']}")  # noqa: E731
    model.chat = [
        lambda request: at_once(forget) and calls(("store_memory", {"text": "Their word is quokka"})),
        "Done.",
    ]

    chat(api, "What is my word?")

    assert tables_holding("quokka") == []


def test_the_loop_is_bounded(api, model):
    api.patch("agents/default", tool_rounds=2)
    model.chat = lambda request: calls(("read_scratchpad", {})) if "tools" in request else "Enough."
    assert (chat(api, "Go on")["reply"], len(model.requests)) == ("Enough.", 3)

    model.chat = lambda request: calls(("read_scratchpad", {}))

    assert (api.post("chat", user="a", message="Go on").status_code, len(model.requests)) == (502, 6)


def test_a_server_that_refuses_tools_is_asked_without_them(api, model):
    model.chat = lambda request: Raw({}, 400) if "tools" in request else "Hello."

    answer = chat(api, "One")

    assert (answer["reply"], "without them" in answer["degraded"][0]) == ("Hello.", True)
    model.chat = "Hello."
    caches["local"].clear()  # as after a quarter of an hour
    assert (chat(api, "Two")["degraded"], "tools" in model.requests[-1]) == ([], True)


@pytest.mark.parametrize("owner", [{"user": "b"}, {"user": None}, {"agent": "other"}, "outsider"])
def test_no_id_reaches_beyond_the_user_and_agent(api, outsider, owner):
    api.ok("agents", name="other")
    client = outsider if owner == "outsider" else api
    theirs = client.remember("Lives in Norway", **({} if owner == "outsider" else owner))["id"]

    results = [
        run(api, "delete_memory", id=theirs),
        run(api, "replace_memory", id=theirs, text="Mine"),
        run(api, "read_messages", id=theirs),
    ]

    assert results == [{"error": "No such memory."}] * 3
    assert client.get(f"memories/{theirs}").json()["status"] == "active"


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "home", "user": "b"},
        {"query": "home", "limit": 999},
        {"query": 5},
        {},
        "{oops",
        "[]",
        '{"query": NaN}',
        [1],
    ],
)
def test_a_models_mistake_is_a_result_for_it_to_read(api, arguments):
    api.remember("My home is in Norway", user="b")

    answer = api.ok("tools/execute", user="a", name="recall_memories", arguments=arguments)

    assert (answer["ok"], list(answer["result"])) == (False, ["error"])


def test_the_keys_own_limits_hold(api):
    store = {"name": "store_memory", "arguments": {"text": "Likes tea"}}

    assert Api(scopes=["read"]).post("tools/execute", user="a", **store).status_code == 403
    assert Api(user="b").post("tools/execute", user="a", **store).status_code == 403
    assert "No such tool" in run(api, "_own")["error"]


@pytest.mark.parametrize("way_back", ["decisions/{decision}/undo", "memories/{id}/restore"])
def test_a_models_delete_is_reversible(api, way_back):
    api.learn("I keep bees on the roof.")

    deleted = run(api, "delete_memory", id=api.facts()[0]["id"])

    assert [(memory["kind"], memory["outdated"]) for memory in api.memories()] == [("excerpt", True)]
    api.ok(way_back.format(**deleted))
    assert [(memory["kind"], memory["outdated"]) for memory in api.memories()] == [
        ("semantic", False),
        ("excerpt", False),
    ]


def test_replacing_keeps_the_old_fact_as_history_and_can_be_undone(api):
    old = api.remember("The standup is at nine", metadata={"source": "crm"})

    new = run(api, "replace_memory", id=old["id"], text="Mornings now begin at ten")

    assert [(fact["text"], fact["metadata"]) for fact in api.facts()] == [
        ("Mornings now begin at ten", {"source": "crm"})
    ]
    assert texts(api.get(f"memories/{new['id']}/history").json()["replaced"]) == [old["text"]]
    api.ok(f"runs/{api.get('runs', user='a').json()['results'][0]['id']}/undo")
    assert texts(api.facts()) == [old["text"]]


def test_the_model_pages_through_the_messages_around_a_memory(api):
    api.say(*(f"Line {number}" if number != 10 else "The kiln cracked" for number in range(16)), session="old")
    found = run(api, "recall_memories", query="kiln")["memories"][0]["id"]

    here, later = run(api, "read_messages", id=found), run(api, "read_messages", id=found, page=1)

    assert texts(here["messages"])[2:5] == ["Line 9", "The kiln cracked", "Line 11"]
    assert (texts(later["messages"]), later["has_earlier"], later["has_later"]) == (["Line 14", "Line 15"], True, False)


def test_the_models_notes_are_in_its_next_prompt(api, model):
    model.chat = [calls(("set_scratchpad", {"key": "step", "value": {"next": 3}})), "Noted.", "Three."]
    chat(api, "Begin")

    chat(api, "Where were we?")

    assert 'step = {"next": 3}' in model.prompts[-1][-1]["content"]
    assert run(api, "read_scratchpad")["values"] == {"step": {"next": 3}}
    assert (run(api, "set_scratchpad", key="step", value=None), run(api, "read_scratchpad")["values"]) == (
        {"status": "removed"},
        {},
    )
