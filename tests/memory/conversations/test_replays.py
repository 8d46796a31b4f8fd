"""A message is a replay only when it is one."""

import json

import pytest
from django.test import Client

from agents.base.digests import digests
from agents.scope import all_tenants
from memory.models import Message
from tests.support import run_jobs, tables_holding, texts

PORTO, GRAZ, SECRET = "I live in Porto.", "I live in Graz.", "My word is quokka."


def bot(text):
    return {"role": "assistant", "content": text}


def system(text):
    return {"role": "system", "content": text}


def at(day, text):
    return {"content": text, "at": f"2024-01-0{day}T10:00:00Z"}


def stored_by(api, *requests):
    return [api.say(*request)["stored"] for request in requests]


def add_through_mem0(api, *messages, **fields):
    said = [{"role": "user", "content": one} if isinstance(one, str) else one for one in messages]
    body, headers = {"user_id": "a", "messages": said} | fields, {"Authorization": f"Token {api.key}"}
    assert Client().post("/mem0/v3/memories/add/", body, "application/json", headers=headers).status_code == 200
    run_jobs()


def forget(api, word="quokka"):
    api.ok("forget", user="a", ids=[memory["id"] for memory in api.memories() if word in memory["text"]])
    assert tables_holding(word) == []


def store_as_the_first_release_did(api, *requests):
    for request in requests:
        said = [{"role": "user", "content": one} if isinstance(one, str) else one for one in request]
        identities = (json.dumps([place, one["role"], None, None, one["content"]]) for place, one in enumerate(said))
        api.say(*(one | {"id": digests("message id", text)[0]} for one, text in zip(said, identities, strict=True)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "requests",
    [
        [[bot("Are you pregnant?"), "Yes"], [bot("Allergic to penicillin?"), "Yes"]],
        [["Are you pregnant?", "Yes"], ["Allergic to penicillin?", "Yes"], ["Are you pregnant?", "No"]],
        [[bot("Do you smoke?"), "No"], [bot("Do you drink?"), "No"], [bot("Do you smoke?"), "No"]],
        [[bot("Ready?"), "Yes"], ["Yes"]],
        [["Sure", bot("And your size?")], ["Sure", bot("And the colour?")]],
        [[PORTO, bot("Noted.")], [GRAZ, bot("Noted.")], [PORTO, bot("Noted.")]],
        [[system("Be brief."), PORTO], [system("Be brief."), GRAZ], [system("Be brief."), PORTO]],
        [[at(1, "Pregnant?"), at(1, "Yes")], [at(1, "Allergic?"), at(1, "Yes")]],
        [[bot("Tea?") | {"id": "1"}, "Please"], [bot("Milk?") | {"id": "2"}, "Please"]],
    ],
)
def test_the_same_words_said_again_are_new_and_only_the_latest_request_is_a_retry(api, requests):
    for request in requests:
        assert stored_by(api, request, request) == [len(request), 0]


def test_moving_back_makes_the_first_home_current(api):
    for text in (PORTO, GRAZ, PORTO):
        api.say(text)
    api.end()

    assert texts(api.facts()) == [PORTO]


def test_moving_back_through_mem0_makes_the_first_home_current(api):
    for text in (PORTO, GRAZ, PORTO):
        add_through_mem0(api, text)

    assert texts(api.facts()) == [PORTO]


def test_a_history_is_recognised_however_it_first_arrived(api):
    history = ["Hello", bot("Hi."), "Yes", bot("Hi."), "Yes"]
    stored_by(api, history[:1], [history[1] | {"id": "1"}, history[2]], history[3:4], history[4:])

    assert stored_by(api, history, [*history, bot("Hi.")], history[:3]) == [0, 1, 0]


def test_a_history_may_change_its_system_prompt_and_be_edited(api):
    opening = ["Hello", bot("Pregnant?")]
    requests = [
        [system("It is 9:00."), "Hello"],
        [system("It is 9:01."), *opening, "Yes"],
        [system("It is 9:01."), *opening, "No"],
        [system("It is 9:01."), *opening, "No", bot("Good."), "Bye"],
    ]

    stored_by(api, *requests)

    assert api.transcript() == ["It is 9:00.", "Hello", "It is 9:01.", "Pregnant?", "Yes", "No", "Good.", "Bye"]


def test_a_time_identifies_a_message_whenever_it_is_retried(api):
    assert stored_by(api, [at(1, PORTO)], [at(2, GRAZ)], [at(1, PORTO)], [at(3, PORTO)]) == [1, 1, 0, 1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"content": PORTO}, {"content": GRAZ}),
        ({"content": "Yes"}, bot("Yes")),
        ({"content": ""}, {"content": "Now with words"}),
        ({"content": "My password is Hunter2!x"}, {"content": "My password is Hunter2!x. I moved to Graz."}),
    ],
)
def test_a_known_id_with_other_words_is_refused_and_nothing_is_stored(api, first, second):
    api.say(first | {"id": "1"})
    messages = [{"role": "user", "content": "Hello"}, {"role": "user", "id": "1"} | second]

    response = api.post("messages", user="a", session="s", messages=messages)

    assert (response.status_code, len(api.transcript())) == (409, 1)


@pytest.mark.parametrize(
    ("sent", "masked"),
    [
        ("My password is Hunter2!x", None),
        ("My password was stolen last week.", "My password was [secret] last week."),
        ("Order 4000123456789017 is late. PIN 560001", "Order [secret] is late. PIN [secret]"),
    ],
)
def test_a_replay_is_recognised_by_whichever_rules_it_was_masked(api, sent, masked):
    api.say({"content": sent, "id": "1"}, "Hello")
    if masked:
        with all_tenants("sweep"):
            Message.objects.filter(external_id="1").update(content=masked)

    assert stored_by(api, [{"content": sent, "id": "1"}], [sent, "Hello", "Bye"]) == [0, 1]


def test_a_known_id_whose_words_were_forgotten_takes_no_others(api):
    api.say({"content": f"{SECRET} I keep bees.", "id": "1"})
    api.end()
    api.delete(f"memories/{api.remember(SECRET)['id']}")

    assert stored_by(api, *([{"content": text, "id": "1"}] for text in (SECRET, "A quokka again"))) == [0, 0]
    assert tables_holding("quokka") == []


@pytest.mark.slow
@pytest.mark.parametrize("store", [stored_by, store_as_the_first_release_did])
def test_no_retry_and_no_history_brings_back_what_was_forgotten(api, store):
    requests = [["Hello", bot("Hi.")], [SECRET, bot("Noted.")], ["I keep bees."]]
    history = [message for request in requests for message in request]
    store(api, *requests)
    forget(api)

    assert stored_by(api, requests[2], requests[1], history, [*history, "I row."]) == [0, 0, 0, 1]
    for request in (history[1:], history[:3], *requests):
        api.say(*request)
        assert tables_holding("quokka") == []


def test_a_reply_in_a_resent_history_does_not_repeat_what_was_forgotten(api):
    history = [SECRET, bot("Noted."), "Please drop my word."]
    api.say(*history)
    forget(api)
    history.append(bot("It was quokka. Anything else?"))

    assert stored_by(api, history, history) == [1, 0]
    assert (tables_holding("quokka"), api.transcript()[-1]) == ([], "[forgotten] Anything else?")


@pytest.mark.parametrize("infer", [True, False])
def test_a_history_sent_to_mem0_again_leaves_out_what_was_forgotten_and_a_new_turn_does_not(api, infer):
    add_through_mem0(api, SECRET, bot("Noted."), infer=infer)
    forget(api)

    add_through_mem0(api, SECRET, bot("Noted."), PORTO, bot("A quokka in Porto!"), infer=infer)
    assert (tables_holding("quokka"), PORTO in texts(api.facts())) == ([], True)

    add_through_mem0(api, system("Be brief."), SECRET, infer=infer)
    assert SECRET in texts(api.memories())


def test_forgotten_words_can_be_told_again_once_the_conversation_has_moved_on(api):
    api.say(SECRET)
    forget(api)

    assert stored_by(api, [SECRET], ["I keep bees."], [SECRET]) == [0, 1, 1]


def test_a_forgotten_session_that_goes_on_keeps_only_what_is_new(api):
    history = [SECRET, bot("Noted."), "Yes"]
    stored_by(api, history[:1], history)
    api.delete("sessions/s", user="a")

    stored_by(api, [*history, "I row."], [*history, "I row.", "Yes"])

    assert api.transcript() == ["I row.", "Yes"]


def test_a_history_from_the_first_release_is_recognised(api):
    history = ["Hello", bot("Hi."), "My password is Hunter2!x"]
    store_as_the_first_release_did(api, history)

    assert stored_by(api, history, [*history, "Bye"], ["Hello"]) == [0, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize("named", [{}, {"session": "s", "id": "1"}])
def test_a_second_file_loses_nothing_to_the_first_and_both_can_be_imported_again(api, named):
    files = [
        [bot(question) | named, {"role": "user", "content": "Yes"} | ({"session": "s"} if named else {})]
        for question in ("Are you pregnant?", "Allergic to penicillin?")
    ]

    assert [api.load(file)["counts"]["messages"] for file in files * 2] == [2, 2, 0, 0]


def test_a_history_that_has_branched_is_not_stored_again_with_each_turn(api):
    hello, hey = ({"role": "assistant", "content": text} for text in ("hello", "hey there"))
    api.say("hi", hello), api.say("hi", hey)

    api.say("hi", hey, "tea")
    api.say("hi", hey, "tea", hello, "milk")

    assert api.transcript() == ["hi", "hello", "hi", "hey there", "tea", "hello", "milk"]
