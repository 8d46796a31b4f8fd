"""A request to forget is done, or confirmed first, or answered with "nothing found". It is never taken for talk."""

import pytest

from chat.commands.recognition import Intent, read_command
from tests.support import tables_holding, texts


def reply(api, message, session="s"):
    return api.ok("chat", user="a", session=session, message=message)["reply"]


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Please delete my phone number from your memory", "my phone number"),
        ("please delete what I said about sertraline", "what I said about sertraline"),
        ("forget the therapy stuff", "the therapy stuff"),
        ("Erase my address.", "my address"),
        ("can you remove the fact that I smoke?", "the fact that I smoke"),
        ("Remove Ines from your memory please", "Ines"),
        ("Don't remember that I'm pregnant", "that I'm pregnant"),
        ("please don't store my salary", "my salary"),
        ("I don't want you to remember my diagnosis anymore", "my diagnosis"),
        ("stop remembering my ex", "my ex"),
        ("I'd rather you forgot about my divorce", "about my divorce"),
        ("wipe everything you know about Tom", "everything you know about Tom"),
        ("Thanks! Now delete my email address.", "my email address"),
        ("that was too personal, please forget what I told you about my mum", "what I told you about my mum"),
    ],
)
def test_the_usual_ways_to_ask_are_understood(message, subject):
    command = read_command(message)

    assert (command.intent, command.subject, command.is_plain) == (Intent.FORGET, subject, True)


@pytest.mark.parametrize(
    "message",
    [
        "Delete the second paragraph",
        "remove my name from the letter",
        "How do I delete my account?",
        "I don't remember my password",
        "dont remember where I put the keys",
        "Clear skies today.",
        "Drop me a line",
        "don't keep saying sorry",
        "Write to my bank, please delete my number from your records",
        'She wrote "hi. Forget my address."',
        "I always forget my keys",
    ],
)
def test_other_talk_is_no_request(message):
    assert read_command(message) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("told", "message", "value"),
    [
        ("My phone number is 07700 900123.", "Please delete my phone number from your memory", "900123"),
        ("they upped my sertraline to 100", "please delete what I said about sertraline", "sertraline"),
        ("I see a therapist on Tuesdays.", "forget the therapy stuff", "therap"),
        ("I am allergic to peanuts, penicillin and latex.", "Forget that I am allergic to latex", "latex"),
    ],
)
def test_it_goes_and_the_reply_shows_it_once(api, told, message, value):
    api.learn(told, "I play chess.", "I love live music.")

    answer = reply(api, message)
    if "Shall I" in answer:
        assert ("1. " in answer, "2. " in answer) == (True, False)
        answer = reply(api, "yes")

    assert (answer.startswith("Forgotten"), value in answer, tables_holding(value)) == (True, True, [])
    assert {"I play chess.", "I love live music."} <= set(texts(api.facts()))
    titles = [session["title"] for session in api.get("sessions", user="a").json()["results"]]
    assert "yes" not in titles + texts(api.memories())


def test_a_no_is_no_memory_either(api):
    api.remember("Drives a green van")
    reply(api, "forget which car I drive")

    assert reply(api, "no") == "I have forgotten nothing."
    assert texts(api.memories()) == ["Drives a green van"]


def test_what_is_only_alike_needs_its_number(api):
    api.remember("I am allergic to peanuts.")

    assert "nothing that says that" in reply(api, "forget that my wife is allergic to peanuts")
    reply(api, "yes")
    assert len(api.facts()) == 1
    reply(api, "forget that my wife is allergic to peanuts")
    reply(api, "1")
    assert api.facts() == []


def test_a_yes_takes_what_was_listed_even_if_it_has_been_learned_since(api):
    api.say("Ines keeps bees.", "I owe Ines a letter.", session="old")
    reply(api, "forget Ines")
    api.end("old")
    api.remember("Ines plays chess.")

    reply(api, "yes")

    assert (texts(api.memories()), tables_holding("bees")) == (["Ines plays chess."], [])


def test_a_yes_after_a_correction_takes_nothing(api):
    memory = api.remember("Drives a green van")
    reply(api, "forget which car I drive")
    api.patch(f"memories/{memory['id']}", text="Drives a red van")

    assert "has changed" in reply(api, "yes")
    assert len(api.facts()) == 1


def test_words_can_be_taken_back_in_the_same_message(api):
    assert "not kept" in reply(api, "I earn 93k at Quillon. Please don't remember that.")
    assert tables_holding("Quillon") == []


@pytest.mark.parametrize("message", ["Forget the intro", "delete my branch"])
def test_with_no_model_even_a_loose_request_is_answered(api, message):
    assert "nothing like that" in reply(api, message)


def test_more_than_fit_in_a_list_can_be_confirmed(api):
    api.say(*(f"Ines lent me book {number}." for number in range(23)), session="old")

    assert "and 3 more" in reply(api, "delete everything about Ines")
    reply(api, "yes")

    assert tables_holding("lent me") == []
