import json

import pytest

from benchmarks.stub import Raw
from tests.support import tables_holding, texts


def answer(api, query, **fields):
    return api.ok("answer", user="a", query=query, **fields)


@pytest.fixture
def life(api):
    api.learn({"content": "I live in Porto", "at": "2020-01-05T10:00:00Z"})
    api.learn(
        "We moved to Graz", "I'm a welder at the shipyard", "My son is allergic to eggs", "Our beagle is called Otto"
    )


def test_the_current_fact_answers_with_its_source(api, life):
    for query, fact in {
        "where do i live": "We moved to Graz",
        "What do I do for a living?": "I'm a welder at the shipyard",
        "whats the dog's name": "Our beagle is called Otto",
    }.items():
        reply = answer(api, query)
        assert (reply["known"], reply["answer"], texts(reply["memories"])) == (True, f"{fact}.", [fact])


def test_what_was_never_told_is_unknown(api, life):
    for query in ("what car do I drive?", "How old is Otto?", "Where does my sister live?"):
        assert answer(api, query) == {"known": False, "answer": "I don't know.", "memories": [], "degraded": []}


def test_neither_code_nor_a_daydream_is_an_answer(api):
    api.learn(
        "If we ever won the lottery I would live in Tuscany", "fix this:\n```python\n# I live in Paris\nx = 1\n```"
    )

    assert not answer(api, "Where do I live?")["known"]


def test_the_past_is_told_with_its_end(api, life):
    assert answer(api, "Where did I live before?")["answer"].startswith("I live in Porto (until ")


def test_an_answer_is_short(api):
    api.remember("The boiler is serviced by Halden Heating, " + "whose invoices are long and dull, " * 15)

    reply = answer(api, "Who services the boiler?")

    assert "Halden" in reply["answer"]
    assert len(reply["answer"]) <= 300


def test_a_model_words_it_from_the_same_evidence_or_is_done_without(api, life, model):
    def word(request):
        memories = json.loads(request["messages"][1]["content"])["memories"]
        assert not any("Porto" in memory["text"] for memory in memories)
        return {
            "sources": [one["n"] for one in memories if "Graz" in one["text"]] + [99],
            "answer": "You live in Graz.",
        }

    model.chat = word
    reply = answer(api, "Where do I live?")
    assert (reply["answer"], texts(reply["memories"])) == ("You live in Graz.", ["We moved to Graz"])

    model.chat = lambda request: {"sources": [], "answer": "Probably Paris."}
    assert not answer(api, "Where do I live?")["known"]

    model.chat = Raw({}, 400)
    reply = answer(api, "Where do I live?")
    assert (reply["answer"], len(reply["degraded"])) == ("We moved to Graz.", 1)


def test_chat_says_what_it_learned_and_admits_what_it_does_not_know(api):
    def say(message):
        return api.ok("chat", user="a", session="s", message=message)["reply"].rpartition("\n\n")[0]

    assert say("hi").startswith("Tell me something")
    assert say("I live in Porto") == "I learned:\n- I live in Porto"
    assert say("what car do I drive?") == "I don't know."
    assert say("We moved to Graz") == "I learned:\n- We moved to Graz (this replaces “I live in Porto”)"
    assert say("where do I live?") == "I remember: We moved to Graz."

    api.ok("forget", user="a", ids=[api.facts()[0]["id"]])
    assert tables_holding("Graz") == tables_holding("Porto") == []


def test_a_short_word_for_a_relative_answers_the_long_one(api):
    api.remember("My gf is a paramedic")

    assert answer(api, "what does my girlfriend do for work?")["answer"] == "My gf is a paramedic."


def test_the_date_of_one_thing_does_not_answer_for_another(api):
    api.learn("Bins go out on Tuesday")
    assert not api.ok("answer", user="a", query="When is the party?")["known"]

    api.learn("My performance review is on 24 June at eleven.")
    assert "24 June" in api.ok("answer", user="a", query="When is my appraisal?")["answer"]


@pytest.mark.parametrize(
    ("fact", "question"), [("Tom is vegetarian", "is tom vegetarian"), ("My dog biscuit is 4", "How old is Biscuit?")]
)
def test_a_name_is_the_same_without_its_capital(api, fact, question):
    api.remember(fact)

    assert api.ok("answer", user="a", query=question)["answer"] == f"{fact}."
