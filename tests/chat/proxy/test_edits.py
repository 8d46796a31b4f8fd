"""An edited or regenerated turn takes the place of its earlier version."""

import pytest

from benchmarks.stub import calls
from tests.chat.proxy.protocols import PROTOCOLS, ChatCompletions, ResponsesById, transcripts
from tests.support import run_jobs, tables_holding, texts

OPEN_WEBUI = {"X-OpenWebUI-Chat-Id": "c"}


@pytest.fixture(autouse=True)
def scripted(api, model):
    api.patch("agents/default", extractor="rules")


def say(client, *messages, back=0):
    """`back` messages leave the history first."""
    del client.history[len(client.history) - back :]
    for text in messages:
        client.turn(text)
        run_jobs()
    return client


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_edit_takes_back_what_the_old_wording_taught(api, protocol):
    client = say(protocol(api), "Hello", "I am allergic to walnuts")

    say(client, "I am allergic to pecans", "Thanks", back=2)

    assert transcripts(api) == [["Hello", "Noted.", "I am allergic to pecans", "Noted.", "Thanks", "Noted."]]
    assert (texts(api.facts()), tables_holding("walnuts")) == (["I am allergic to pecans"], [])


def test_an_edit_after_a_named_response(api):
    client = say(ResponsesById(api), "Hello")
    say(ResponsesById(api, **client.fields), "I am allergic to walnuts")

    say(client, "I am allergic to pecans")

    assert (len(transcripts(api)), texts(api.facts())) == (1, ["I am allergic to pecans"])


def test_what_the_old_wording_had_replaced_is_current_again(api):
    api.learn("I live in Porto")
    client = say(ChatCompletions(api, headers=OPEN_WEBUI), "I moved to Graz")
    assert texts(api.facts()) == ["I moved to Graz"]

    say(client, "Name a city", back=2)

    assert (texts(api.facts()), api.transcript(session="c")) == (["I live in Porto"], ["Name a city", "Noted."])


def test_an_edit_further_up_leaves_what_was_said_later(api):
    client = say(ChatCompletions(api, headers=OPEN_WEBUI), "Hello", "I am allergic to walnuts", "I work as a welder")

    say(client, "I am allergic to pecans", "Thanks", back=4)

    assert sorted(texts(api.facts())) == ["I am allergic to pecans", "I work as a welder"]
    assert api.get("sessions/c", user="a").json()["messages"] == len(api.transcript(session="c")) == 8


@pytest.mark.parametrize("headers", [{}, {"X-Recallery-Session": "s"}])
def test_another_question_from_the_same_point_is_no_edit(api, headers):
    client = say(ChatCompletions(api, headers=headers), "Hello", "I am allergic to walnuts")

    say(client, "Write a title for this chat", back=2)

    assert texts(api.facts()) == ["I am allergic to walnuts"]


def test_another_chat_with_the_same_opening_is_no_edit(api):
    first = say(ChatCompletions(api), "Hello")
    say(ChatCompletions(api), "Hello", "I am allergic to walnuts")

    say(first, "I am allergic to pecans")

    assert sorted(texts(api.facts())) == ["I am allergic to pecans", "I am allergic to walnuts"]


def test_a_fact_with_another_source_or_a_pin_outlives_an_edit(api):
    api.learn("I am allergic to walnuts")
    client = say(ChatCompletions(api, headers=OPEN_WEBUI), "I am allergic to walnuts. I work as a welder.")
    [job] = [fact["id"] for fact in api.facts() if "welder" in fact["text"]]
    api.patch(f"memories/{job}", pinned=True)

    say(client, "Hello", back=2)

    assert len(api.facts()) == 2


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_regenerated_reply_takes_the_place_of_the_old_one_and_its_tool_calls(api, model, protocol):
    model.chat = ["Hello.", calls(("weather", {})), "Quite balmy.", "No idea."]
    client = say(protocol(api), "Hello", "Weather?")

    say(client, "Weather?", back=4)

    assert (transcripts(api), tables_holding("balmy")) == ([["Hello", "Hello.", "Weather?", "No idea."]], [])


def test_a_message_can_be_taken_back_by_its_id(api):
    api.say("Hello", {"content": "I am allergic to walnuts", "id": "m"})
    run_jobs()

    statuses = [api.delete("messages", user="a", session="s", id="m").status_code for _ in range(2)]

    assert (statuses, api.transcript(), tables_holding("walnuts")) == ([204, 404], ["Hello"], [])
