"""An edited or regenerated turn takes the place of its earlier version."""

import pytest

from benchmarks.provider_modes import MODES
from benchmarks.stub import calls
from tests.chat.proxy.protocols import PROTOCOLS, ChatCompletions, ResponsesById, events_of, transcripts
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


@pytest.mark.parametrize("other", ["Translate that into German", "Translate that into French"])
def test_two_requests_after_one_response_both_stay(api, other):
    second = say(ResponsesById(api), "Hello")
    first = say(ResponsesById(api, **second.fields), "Translate that into French")

    say(second, other)
    say(first, "Thanks")

    assert [session[::2] for session in transcripts(api)] == [
        ["Hello", "Translate that into French", "Thanks"],
        [other],
    ]


def test_a_request_after_a_response_does_not_bring_back_what_was_forgotten(api):
    client = say(ResponsesById(api), "Hello")
    say(ResponsesById(api, **client.fields), "I am allergic to walnuts")
    api.ok("forget", user="a", query="walnuts", all_matches=True)

    say(client, "I am allergic to walnuts")

    assert tables_holding("walnuts") == []


@pytest.mark.parametrize("headers", [{}, OPEN_WEBUI])
def test_an_edit_does_not_bring_back_what_was_forgotten(api, headers):
    client = say(ChatCompletions(api, headers=headers), "Hello", "I am allergic to walnuts. I work as a welder.")
    api.ok("forget", user="a", query="walnuts", all_matches=True)

    say(client, "I am allergic to walnuts. I work as a plumber.", back=2)

    assert (tables_holding("walnuts"), texts(api.facts())) == ([], ["I work as a plumber."])


def test_a_prompt_of_open_webuis_that_is_not_known_is_no_edit(api):
    say(ChatCompletions(api, headers=OPEN_WEBUI), "I am allergic to walnuts")

    say(ChatCompletions(api, headers=OPEN_WEBUI), "Give this chat a short title, in capitals")

    assert texts(api.facts()) == ["I am allergic to walnuts"]


def test_a_turn_that_came_another_way_is_never_replaced(api):
    api.say("I am allergic to walnuts", session="c")

    say(ChatCompletions(api, headers=OPEN_WEBUI), "I am allergic to pecans")

    assert api.transcript(session="c")[0] == "I am allergic to walnuts"


def test_overlapping_requests_keep_both_replies(api, model):
    first, second = (ChatCompletions(api, headers={"X-Recallery-Session": "s"}, stream=True) for _ in range(2))
    model.mode, model.chat = MODES["Mode"], ["One.", "Two."]
    responses = [
        client.post(messages=[{"role": "user", "content": text}]) for client, text in ((first, "A?"), (second, "B?"))
    ]

    list(map(events_of, responses))

    assert api.transcript() == ["A?", "B?", "One.", "Two."]


def test_an_edit_from_a_client_that_leaves_out_tool_calls(api, model):
    model.chat = [calls(("weather", {})), "Balmy.", "Noted.", "Noted."]
    client = say(ChatCompletions(api), "Weather?")
    del client.history[1:3]
    say(client, "I am allergic to walnuts")

    say(client, "I am allergic to pecans", back=2)

    assert texts(api.facts()) == ["I am allergic to pecans"]


def test_what_the_old_wording_had_replaced_is_current_again(api):
    api.learn("I live in Porto")
    client = say(ChatCompletions(api, headers=OPEN_WEBUI), "Hello", "I moved to Graz")
    assert texts(api.facts()) == ["I moved to Graz"]

    say(client, "Name a city", back=2)

    assert (texts(api.facts()), api.transcript(session="c")[2:]) == (["I live in Porto"], ["Name a city", "Noted."])


def test_an_edit_further_up_leaves_what_was_said_later(api):
    client = say(ChatCompletions(api, headers=OPEN_WEBUI), "Hello", "I am allergic to walnuts", "I work as a welder")

    say(client, "I am allergic to cashews", back=4)
    say(client, "I am allergic to pecans", "Thanks", back=2)

    assert sorted(texts(api.facts())) == ["I am allergic to pecans", "I work as a welder"]
    assert api.get("sessions/c", user="a").json()["messages"] == len(api.transcript(session="c")) == 8


@pytest.mark.parametrize("headers", [{}, {"X-Recallery-Session": "s"}])
@pytest.mark.parametrize("other", ["Write a title for this chat", "My son is allergic to penicillin"])
def test_another_message_from_the_same_point_is_no_edit(api, headers, other):
    client = say(ChatCompletions(api, headers=headers), "Hello", "My daughter is allergic to walnuts")

    say(client, other, back=2)

    assert "My daughter is allergic to walnuts" in texts(api.facts())


def test_another_chat_with_the_same_opening_is_no_edit(api):
    first = say(ChatCompletions(api), "Hello")
    say(ChatCompletions(api), "Hello", "I am allergic to walnuts")

    say(first, "I am allergic to pecans")

    assert sorted(texts(api.facts())) == ["I am allergic to pecans", "I am allergic to walnuts"]


def test_a_fact_with_another_source_or_a_pin_outlives_an_edit(api):
    api.learn("I am allergic to walnuts")
    client = say(ChatCompletions(api, headers=OPEN_WEBUI), "Hi", "I am allergic to walnuts. I work as a welder.")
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


def test_a_session_with_a_gap_is_exported_and_imported_whole(api, outsider):
    client = say(ChatCompletions(api, headers=OPEN_WEBUI), "Hello", "I am allergic to walnuts", "I work as a welder")
    say(client, "I am allergic to pecans", back=4)

    outsider.load(api.export())

    assert outsider.transcript(session="c") == api.transcript(session="c")
    assert sorted(texts(outsider.facts())) == ["I am allergic to pecans", "I work as a welder"]
    assert outsider.end("c")["status"] == "succeeded" and len(outsider.facts()) == 2
