import pytest

from chat.commands.recognition import Intent, read_command
from tests.support import Api, tables_holding, texts


def reply(api, message):
    return api.ok("chat", user="a", session="s", message=message)["reply"]


@pytest.mark.parametrize(
    ("message", "intent", "subject"),
    [
        ("Don't forget that I am vegan", Intent.REMEMBER, "I am vegan"),
        ("Forget my old address.", Intent.FORGET, "my old address"),
        ("Could you please forget that I smoke? Thanks.", Intent.FORGET, "that I smoke"),
        ("Don't forget the milk", Intent.REMEMBER, "The milk"),
        ("Remember, I am vegetarian", Intent.REMEMBER, "I am vegetarian"),
        ("Can you remember that I am left-handed?", Intent.REMEMBER, "I am left-handed"),
        ("Don't forget I'm diabetic, ok?", Intent.REMEMBER, "I'm diabetic"),
        ("Remember that I am vegan. What can I cook?", Intent.REMEMBER, "I am vegan."),
        ("I'd like you to forget that I like tea", Intent.FORGET, "that I like tea"),
        ("/forget it", Intent.FORGET, "it"),
        ("what do you remember about me", Intent.RECALL, ""),
        ("What do you remember about Lisbon?", Intent.RECALL, "Lisbon"),
        ("What do you know about my sister?", Intent.RECALL, "my sister"),
        ("/memories bees", Intent.RECALL, "bees"),
        ("/forget", Intent.HELP, ""),
    ],
)
def test_commands_are_recognised(message, intent, subject):
    command = read_command(message)

    assert (command.intent, command.subject) == (intent, subject)


@pytest.mark.parametrize(
    "message",
    [
        "Do you remember my address?",
        "I forget where I put it",
        "forget it",
        "Oh, forget about it!",
        "Forget that, what about Rome?",
        "Forget the budget for now",
        "Forget the train, let's fly",
        "Forget I asked",
        "Forget it I'll do it myself",
        "Forget the peanuts! What else goes in pad thai?",
        "Forget Paris. What about Rome?",
        "Will you forget my birthday?",
        "Forget my address? No, never do that.",
        "Forget the last message. Write a haiku.",
        "Remember that time we got lost in Rome.",
        "Can you remember my address?",
        "all?",
        "Never forget Paris",
        "Forgetting names is my problem",
        "What do you know about Rome?",
    ],
)
def test_ordinary_talk_is_not(message):
    assert read_command(message) is None


def test_one_clear_match_is_forgotten_at_once_with_no_model_call(api, model):
    api.patch("agents/default", extractor="rules")
    api.learn("My passport number is ZX-4417. I play chess.", {"role": "assistant", "content": "ZX-4417, noted."})

    answer = reply(api, "Forget my passport number")

    assert answer == "Forgotten: 1 memory and the words in 2 messages.\n\n- My passport number is ZX-4417."
    assert model.requests == []
    assert tables_holding("ZX-4417") == tables_holding("passport") == []
    assert texts(api.facts()) == ["I play chess."]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("choice", "left"),
    [
        ("yes", []),
        ("1-2", []),
        ("the second one", ["Ines keeps bees"]),
        ("Just 2, please", ["Ines keeps bees"]),
        ("no", ["Ines plays chess with the neighbours", "Ines keeps bees"]),
    ],
)
def test_several_matches_wait_for_an_answer(api, choice, left):
    api.remember("Ines keeps bees")
    api.remember("Ines plays chess with the neighbours")

    question = reply(api, "forget Ines")
    assert ("1. " in question, "chess" in question, len(api.facts())) == (True, True, 2)
    reply(api, choice)

    assert texts(api.facts()) == left
    assert bool(tables_holding("chess")) == (choice == "no")
    assert bool(tables_holding("Ines")) == bool(left)


def test_older_versions_are_listed_before_they_go(api):
    api.learn("I live in Porto.")
    api.learn("I moved to Graz.")

    assert "older version" in reply(api, "Forget that I moved to Graz")
    assert "Porto" in "".join(texts(api.memories(status="superseded")))
    reply(api, "Yes.")

    assert tables_holding("Porto") == tables_holding("Graz") == []


def test_a_doubtful_match_waits_and_a_later_yes_is_ordinary_talk(api):
    api.remember("Drives a green van")

    assert "Shall I forget this?" in reply(api, "forget which car I drive")
    reply(api, "Is it going to rain?")
    reply(api, "yes")

    assert texts(api.facts()) == ["Drives a green van"]


def test_words_that_were_never_consolidated_can_be_forgotten(api):
    reply(api, "The gate code is 993177104. The roses need water.")
    reply(api, "What is the gate code?")

    assert reply(api, "forget the gate code").startswith("Forgotten")
    assert tables_holding("993177104") == []
    assert "roses" in api.recall("roses")[0]["text"]


def test_nothing_is_claimed_when_nothing_went(api):
    api.remember("Likes tea")

    assert "erase scope" in reply(Api(scopes=["read", "write"]), "forget that I like tea")
    assert "nothing like that" in reply(api, "forget my quarterly tax return")
    assert "what to forget" in reply(api, "forget everything")
    assert texts(api.facts()) == ["Likes tea"]


def test_what_is_remembered_about_a_topic_is_listed_with_no_model_call(api, model):
    for text in ("Ines keeps bees", "Is allergic to peanuts", "Drives a green van"):
        api.remember(text)

    answer = reply(api, "What do you remember about Ines?")

    assert ("bees" in answer, "peanuts" in answer, "van" in answer, model.requests) == (True, False, False, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ("I have a trip to Paris booked", "Forget Paris"),
        ("I like tea", "Forget that I like tea. Also forget my phone number."),
        ("I like tea", "Forget that I like tea, I want coffee now"),
        ("I live at 12 Oak Street", "Forget my address"),
    ],
)
def test_it_asks_first_where_more_might_go_than_was_meant(api, stored, message):
    api.remember(stored)

    assert "Shall I forget this?" in reply(api, message)
    assert len(api.facts()) == 1
    reply(api, "yes")
    assert api.facts() == []


def test_a_figure_of_speech_that_matches_nothing_reaches_the_model(api, model):
    assert (reply(api, "Forget the intro"), api.transcript()[0]) == ("Noted.", "Forget the intro")


def test_the_last_message_can_be_taken_back(api):
    reply(api, "My salary is 93k")
    reply(api, "Forget what I just said")
    reply(api, "yes")

    assert tables_holding("93k") == []
