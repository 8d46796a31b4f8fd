"""Run-on sentences, stalling, corrections and loose answers."""

import pytest

from tests.chat.commands.test_forgetting import reply
from tests.memory.forgetting.test_descriptions import assistant, forget_confirming
from tests.support import tables_holding, texts


@pytest.mark.parametrize(
    ("stored", "query", "left"),
    [
        ("my email is jo@x.com btw im allergic to nuts", "my email", "im allergic to nuts"),
        ("my address is 9 mill lane my dog is called rex", "my address", "my dog is called rex"),
        ("im 34 and i have bipolar, anyway i love rome", "that i have bipolar", "im 34, anyway i love rome"),
    ],
)
def test_a_run_on_sentence_loses_only_what_was_meant(api, stored, query, left):
    api.remember(stored)
    assert api.post("forget", user="a", query=query).status_code == 409

    forget_confirming(api, query)

    assert texts(api.facts()) == [left]


def test_a_time_is_no_place(api):
    api.remember("I work at night")

    assert api.post("forget", user="a", query="where i work").status_code == 409


@pytest.mark.slow
@pytest.mark.parametrize("is_ended", [False, True])
@pytest.mark.parametrize(
    ("said", "query", "gone", "stays"),
    [
        ([assistant("What is your phone number?"), "one sec", "07700 900333"], "my phone number", "900333", "one sec"),
        (
            [assistant("Can I get your address please"), "sure", assistant("No rush."), "its 22 baker road, leeds"],
            "my address",
            "baker",
            "No rush.",
        ),
        (["My number is 07700 900111", "sorry i meant 07700 900112", "I ski."], "my number", "90011", "I ski."),
        (["I have a therapist. Her name is Dr Patel.", "I ski."], "my therapist", "patel", "I ski."),
        (["I have two kids. Their names are Leopold and Mia.", "I ski."], "my kids names", "leopold", "I ski."),
        (
            [assistant("Do you smoke?"), "yeah about 10 a day", assistant("Do you drink?"), "no"],
            "that I smoke",
            "10 a day",
            "Do you drink?",
        ),
        (
            [assistant("What is your age?"), "forty-one", assistant("What is your postcode?"), "LS6 2AB"],
            "my age",
            "forty-one",
            "What is your postcode?",
        ),
        (
            ["My phone number is 07700 900444.", "text 07700900444 later", "I ski."],
            "my phone number",
            "900444",
            "I ski.",
        ),
        (["i earn 72000 a year", assistant("On 72,000 aim for a fifth."), "I ski."], "what i earn", "72,000", "I ski."),
    ],
)
def test_the_value_goes_and_its_neighbours_stay(api, said, query, gone, stays, is_ended):
    api.say(*said)
    if is_ended:
        api.end()

    forget_confirming(api, query)

    assert (tables_holding(gone), stays in api.transcript()) == ([], True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fact", "questions", "value"),
    [
        ("I was diagnosed with lupus last year.", ["is it ok to sunbathe with my lupus?"], "lupus"),
        ("I have hepatitis.", ["can i give blood with hepatitis?", "does my hepatitis affect insurance"], "hepatitis"),
        ("I am pregnant.", ["what can i eat while pregnant?"], "pregnant"),
    ],
)
def test_later_questions_go_with_the_fact(api, fact, questions, value):
    api.learn(fact)
    [told] = api.facts()
    api.learn(*questions)

    api.ok("forget", user="a", ids=[told["id"]])

    assert tables_holding(value) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "answer"),
    [
        ("I shouldnt have told you about the citalopram, please forget it", "yes thanks"),
        ("my medication - delete it please", "yes pls"),
        ("i want my medication deleted", "yea"),
        ("foget my medication", "ye"),
        ("oops delete that last message", "yes"),
        ("forget that", "yes"),
    ],
)
def test_loose_requests_and_answers_are_understood(api, request_, answer):
    reply(api, "I take citalopram.")

    assert "Shall I forget" in reply(api, request_)
    assert "Forgotten" in reply(api, answer)
    assert tables_holding("citalopram") == []


@pytest.mark.parametrize("said", ["my wife has shingles, forget that", "I had shingles in May. Actually forget that."])
def test_words_that_are_taken_back_at_once_are_not_kept(api, said):
    assert "not kept" in reply(api, said)
    assert tables_holding("shingles") == []


def test_a_pronoun_stands_for_the_name_before_it(api):
    api.remember("Raj is my boyfriend.")

    assert "Raj is my boyfriend." in reply(api, "Raj and I broke up. Forget him.")
    assert "Forgotten" in reply(api, "yes")


@pytest.mark.parametrize("answer", ["nah keep it", "all except 2", "just the opera one"])
def test_any_other_answer_is_told_that_nothing_went(api, answer):
    api.remember("I like opera and Verdi.")
    reply(api, "forget the opera stuff")

    assert "forgotten nothing" in reply(api, answer)
    assert len(api.facts()) == 1


def test_both_halves_of_a_request_are_offered(api):
    for text in ("My phone number is 07700 900789.", "I work at Tesco.", "I ski."):
        api.remember(text)

    reply(api, "forget my phone number and where i work"), reply(api, "yes")

    assert texts(api.facts()) == ["I ski."]
