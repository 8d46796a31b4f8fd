import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from agents.scope import all_tenants
from memory.models import Message
from tests.support import Api, tables_holding


def rename(api, title, session="s", **fields):
    return api.patch(f"sessions/{session}", **{"user": "a", "title": title} | fields)


def titles(api, **query):
    return [session["title"] for session in api.get("sessions", user="a", **query).json()["results"]]


def test_a_title_is_set_searched_masked_and_taken_away(api):
    api.say("I keep bees.")

    assert rename(api, "  Hive\nnotes ").json()["title"] == "Hive notes"
    assert titles(api, containing="hive") == ["Hive notes"] == [api.get("sessions/s", user="a").json()["title"]]
    assert rename(api, "My password is hunter2-Zx81").json()["title"] == "My password is [secret]"
    assert rename(api, "").json()["title"] is None
    assert titles(api) == ["I keep bees."]


def test_what_cannot_be_renamed(api):
    api.say("I keep bees.")
    api.ok("sessions", user="a", session="empty")
    attempts = [
        rename(api, "x" * 201),
        rename(Api(scopes=["read"]), "x"),
        rename(api, "x", user="stranger"),
        rename(api, "x", "empty"),
    ]

    assert [attempt.status_code for attempt in attempts] == [400, 403, 404, 409]
    assert tables_holding("stranger") == []


@pytest.mark.parametrize(
    "request_",
    [
        lambda api: api.ok("forget", user="a", query="quokka", all_matches=True),
        lambda api: api.delete("sessions/s", user="a"),
        lambda api: api.delete("messages", user="a", session="s", id="m"),
        lambda api: api.ok("erase", user="a"),
    ],
    ids=["words", "session", "withdrawal", "erasure"],
)
def test_a_title_goes_with_its_words(api, request_):
    api.say({"content": "I have a quokka.", "id": "m"})
    rename(api, "Quokka care")

    request_(api)

    assert tables_holding("quokka") == []


def test_forgetting_a_fact_takes_only_the_titles_that_repeat_it(api):
    fact = api.remember("I take sertraline every morning.")
    for session, title in {"one": "Sertraline questions", "two": "Morning routine"}.items():
        api.say("Hello there.", session=session)
        rename(api, title, session)

    assert api.delete(f"memories/{fact['id']}").json()["receipt"]["titles"] == 1
    assert titles(api) == ["Morning routine", "Hello there."]


def test_retention_takes_a_title_with_the_last_message(api):
    api.patch("agents/default", retention_days=30)
    api.say("Hello there.")
    rename(api, "Quokka care")
    with all_tenants("sweep"):
        Message.objects.update(created_at=timezone.now() - timedelta(days=31))

    call_command("decay", tenant="acme")

    assert tables_holding("quokka") == []


def test_a_title_is_exported_and_imported_unless_something_was_forgotten_since(api):
    api.say("Hello there.")
    fact = api.remember("I have a quokka.")
    rename(api, "Quokka care")
    exported = api.export()
    assert json.loads(exported)["sessions"][0]["title"] == "Quokka care"

    api.load(exported, user="b")
    assert api.get("sessions/s", user="b").json()["title"] == "Quokka care"

    api.delete(f"memories/{fact['id']}")
    api.ok("spaces", name="shop", members=["a"])
    api.load(exported, space="shop")
    assert titles(api, space="shop") == ["Hello there."]
