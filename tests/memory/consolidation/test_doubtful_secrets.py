import json

import pytest

from benchmarks.stub import calls
from memory.text.secrets import WITHHELD
from tests.support import tables_holding, texts

DOUBTFUL = "My password is marvellous."
SAID = f"I live in Porto. {DOUBTFUL} I work as a nurse."


def shown_to(model):
    return json.dumps(model.requests, default=str)


@pytest.mark.parametrize(
    ("sentence", "question"),
    [
        ("My password was stolen last week.", "What happened to my password?"),
        ("I use Bitwarden as my password manager.", "Which password manager do I use?"),
        ("My grandma's secret is cardamom.", "What is grandma's secret?"),
    ],
)
def test_talk_about_secrets_is_stored_learned_and_recalled(api, sentence, question):
    api.say(sentence)
    api.end()

    assert api.transcript() == [sentence]
    assert [sentence[:20] in text for text in texts(api.facts())] == [True]
    assert sentence[:20] in api.ok("context", user="a", query=question)["text"]


def test_a_doubtful_sentence_stays_in_its_message_and_nowhere_else(api):
    api.say(SAID)
    run = api.get(f"runs/{api.end()['id']}").json()

    assert api.transcript() == [SAID]
    assert tables_holding("marvellous") == ["memory_message"]
    assert sorted(texts(api.facts())) == ["I live in Porto.", "I work as a nurse."]
    assert [decision["text"] for decision in run["decisions"] if decision["verdict"] == "ignore"] == [WITHHELD]
    for where in ({}, {"session": "s"}):
        context = api.ok("context", user="a", query="What is my password, and where do I live?", **where)["text"]
        assert "Porto" in context and "password is" not in context


def test_a_doubtful_sentence_can_still_be_forgotten(api):
    api.say(DOUBTFUL)
    [excerpt] = api.recall("my password")

    api.ok("forget", user="a", ids=[excerpt["id"]])

    assert tables_holding("marvellous") == []


def test_no_model_sees_it_in_history_tools_or_learning(api, model):
    api.say(SAID)
    [excerpt] = api.memories()
    model.chat = [
        calls(("recall_memories", {"query": "password"}), ("read_messages", {"id": excerpt["id"]})),
        "Nothing to add.",
    ]

    api.ok("chat", user="a", session="s", message="What did I say?")
    api.end()

    assert "nurse" in shown_to(model) and "marvellous" not in shown_to(model)


def test_chat_keeps_it_from_the_model_in_its_own_turn_too(api, model):
    api.ok("chat", user="a", session="s", message=SAID)

    assert api.transcript()[0] == SAID
    assert "nurse" in shown_to(model) and "marvellous" not in shown_to(model)


def test_a_summary_leaves_it_out(api):
    api.patch("agents/default", buffer="summary", buffer_turns=1)

    api.say(SAID, *(f"I visited town number {number}." for number in range(12)))

    assert "Porto" in api.get("window", user="a", session="s").json()["summary"]
    assert tables_holding("marvellous") == ["memory_message"]


@pytest.mark.parametrize("route", ["memories", "chat"])
def test_a_doubtful_memory_written_on_purpose_is_kept_and_a_prompt_says_that_it_is_left_out(api, route):
    api.ok(route, user="a", **{"text": DOUBTFUL} if route == "memories" else {"message": f"Remember that {DOUBTFUL}"})

    context = api.ok("context", user="a", query="What is my password?")["text"]

    assert texts(api.recall("my password")) == [DOUBTFUL]
    assert "marvellous" in api.ok("chat", user="a", message="What is my password?")["reply"]
    assert WITHHELD in context and "marvellous" not in context


def test_a_secret_that_was_stored_unmasked_is_masked_in_prompts(api):
    api.patch("agents/default", mask_secrets=False)
    api.say("Mein Passwort ist Tulpe88!x")
    assert "Tulpe88" in api.ok("context", user="a", query="Passwort")["text"]

    api.patch("agents/default", mask_secrets=True)

    assert "Mein Passwort ist [secret]" in api.ok("context", user="a", query="Passwort")["text"]


def test_an_unmasked_answer_to_a_request_for_a_password_is_not_sent_to_be_learned(api, model):
    api.patch("agents/default", mask_secrets=False)

    api.learn("I live in Porto.", {"role": "assistant", "content": "What is your password?"}, "Hunter2!x")

    assert "Porto" in shown_to(model) and "Hunter2" not in shown_to(model)
