import json
from datetime import timedelta

from django.utils import timezone

from memory.conversations.sessions import delete_abandoned
from tests.support import tables_holding, texts

WHERE = {"user": "a", "session": "s"}


def test_an_incognito_session_reads_nothing_writes_nothing_and_is_deleted(api, model):
    api.remember("Is allergic to peanuts", pinned=True)
    api.ok("chat", **WHERE, incognito=True, message="My word is quokka.")
    api.ok("chat", **WHERE, message="Remember that I own a quokka")
    api.say(*(f"Quokka number {number}" for number in range(3)))
    api.ok("scratchpad", **WHERE, key="word", value="quokka")
    stored = api.ok("tools/execute", **WHERE, name="store_memory", arguments={"text": "Owns a quokka"})
    api.ok("runs", **WHERE, wait=True)

    answer = api.ok("chat", **WHERE, message="What am I allergic to?")

    assert (answer["memories"], stored["ok"]) == ([], False)
    assert "peanuts" not in json.dumps([model.prompts, api.ok("context", **WHERE, query="allergies")])
    assert "My word is quokka." in json.dumps(model.prompts[-1])
    assert {tool["function"]["name"] for tool in model.requests[-1]["tools"]} == {"set_scratchpad", "read_scratchpad"}
    assert tables_holding("quokka") == ["memory_message", "memory_scratchentry"]
    assert api.end()["status"] == "succeeded"
    assert (tables_holding("quokka"), api.get("sessions", user="a").json()["results"]) == ([], [])


def test_an_ordinary_session_cannot_turn_incognito(api):
    api.say("Hello")

    assert api.post("chat", **WHERE, incognito=True, message="My word is quokka.").status_code == 409
    assert tables_holding("quokka") == []


def test_an_incognito_session_that_nobody_ends_is_deleted_after_a_day(api):
    api.say("My word is quokka.", incognito=True)
    delete_abandoned(timezone.now() + timedelta(hours=23))
    assert tables_holding("quokka")

    delete_abandoned(timezone.now() + timedelta(hours=25))

    assert tables_holding("quokka") == []


def test_a_chat_that_goes_on_after_a_day_is_still_incognito(api):
    for session in ("s", "chosen anew"):
        api.say("Hello", session=session, incognito=True)
    delete_abandoned(timezone.now() + timedelta(hours=25))

    api.say("I keep a quokka.")
    api.say("I keep bees.", session="chosen anew", incognito=False)
    api.end()
    api.say("I keep goats.")

    assert tables_holding("quokka") == []
    assert sorted(texts(api.recall("I keep"))) == ["I keep bees.", "I keep goats."]


def test_what_is_said_while_learning_is_paused_is_never_learned(api):
    api.remember("Plays chess")
    api.patch("users/a", learning_paused=True)
    api.say("I keep a quokka.")

    assert "paused" in api.ok("chat", **WHERE, message="Remember that I own a quokka")["reply"]
    assert api.post("memories", user="a", text="Owns a quokka").json()["error"]["code"] == "learning_paused"
    assert texts(api.recall("chess")) == ["Plays chess"]
    api.patch("users/a", learning_paused=False)
    api.say("I keep bees.")
    api.end()

    assert tables_holding("quokka") == ["memory_message"]
    assert texts(api.facts()) == ["I keep bees.", "Plays chess"]
