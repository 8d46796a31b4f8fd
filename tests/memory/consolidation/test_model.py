import json
import threading
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.errors import ProviderError
from agents.providers.schemas import read_answer
from benchmarks.stub import Raw, completion
from tests.memory.consolidation.test_jobs import deliver
from tests.support import at_once, tables_holding, texts, verdicts

DOG = json.dumps({"facts": [{"text": "User has a dog", "sources": [0]}]})


def test_everything_the_model_reports_is_kept(api, model, settings):
    settings.MEMORY_MODEL = "cheap"
    api.patch("agents/default", extraction_instructions="Note every race.", categories=["sport"])
    fact = {
        "text": "User ran a marathon in Porto",
        "sources": [0],
        "sort": "event",
        "importance": 0.7,
        "confidence": 0.9,
        "category": "sport",
        "tags": ["running"],
        "date": "2021-03-09",
        "entities": [{"name": "Porto", "type": "place"}],
        "relations": [{"subject": "User", "predicate": "ran in", "object": "Porto"}],
    }
    model.chat = {"facts": [fact], "summary": "A race."}

    run = api.learn({"content": "I ran a marathon in Porto yesterday.", "at": "2021-03-10T09:00:00Z", "id": "m"})

    [stored] = api.facts()
    assert all(stored[key] == fact[key] for key in ("text", "sort", "importance", "confidence", "category", "tags"))
    assert (stored["occurred_at"][:10], stored["sources"][0]["message"]) == ("2021-03-09", "m")
    assert api.get("relations", user="a").json()["results"][0]["predicate"] == "ran_in"
    assert (run["model"], run["prompt_tokens"], json.loads(run["raw_output"][0])) == ("cheap", 70, model.chat)
    [request] = model.requests
    assert "Note every race." in request["messages"][0]["content"]
    assert request["response_format"]["type"] == "json_schema"


def test_a_reopened_session_shows_the_model_its_summary_and_earlier_messages(api, parrot):
    api.say("I keep bees.")
    api.end()
    api.say({"role": "system", "content": "Known: likes jazz"}, "They swarmed in May.")
    api.end()

    material = json.loads(parrot.prompts[1][1]["content"])

    assert (material["summary"], texts(material["earlier_messages"])) == ("I keep bees.", ["I keep bees."])
    assert texts(material["new_messages"]) == ["They swarmed in May."]
    assert len(parrot.prompts) <= 3


def test_a_server_without_structured_output_is_asked_again_plainly(api, model):
    model.chat = lambda request: Raw({}, 400) if "response_format" in request else DOG

    assert verdicts(api.learn("I have a dog.")) == ["add"]


def test_a_long_session_goes_in_pieces(api, model):
    model.chat = {"facts": []}

    api.learn(*("The bees were busy. " * 200 + f"Entry {n}." for n in range(5)))

    seen = [len(json.loads(prompt[1]["content"])["new_messages"]) for prompt in model.prompts]
    assert len(seen) > 1
    assert sum(seen) == 5


@pytest.mark.parametrize(
    "answer",
    [
        f"Here you go:\n```json\n{DOG}\n```\nAnything else?",
        f'<think>maybe {{"facts":["x"]}}</think>{DOG}',
        f'maybe {{"facts":["x"]}}</think>{DOG}',
    ],
)
def test_wrapped_json_is_read_and_reasoning_is_not_stored(api, model, answer):
    model.chat = answer

    api.learn("I have a dog.")

    assert texts(api.facts()) == ["User has a dog"]
    assert tables_holding("maybe") == []


def test_a_fence_or_a_tag_inside_a_fact_is_only_text():
    answer = {"facts": ['Uses ```json {"facts": []} ``` and </think>']}

    assert read_answer(json.dumps(answer), "facts") == answer


@given(
    st.lists(
        st.sampled_from(['{"facts":', "[", "]", "}", '"x"', ",", "</think>", "```", "{"]) | st.text(max_size=2)
    ).map("".join)
)
def test_any_answer_is_a_list_or_an_error(text):
    try:
        assert isinstance(read_answer(text, "facts")["facts"], list)
    except ProviderError as error:
        assert "not JSON" in str(error)


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer",
    [
        completion('{"facts":["Has a dog","Lives in', "length"),
        completion('{"facts":["Has a dog","Lives in'),
        "Sorry!",
        {"facts": [{}]},
    ],
)
def test_an_unusable_answer_is_a_visible_failure(api, model, answer):
    model.chat = answer

    run = api.learn("I have a dog and I live in Porto.")

    assert (run["status"], api.facts()) == ("failed", [])
    assert run["error"] and run["raw_output"]


def test_an_answer_that_is_cut_short_is_asked_for_again_in_halves(api, parrot):
    parrot.chat = [completion('{"facts":["I keep', "length"), parrot.parrot, parrot.parrot]

    assert verdicts(api.learn("I keep bees.", "I play chess.")) == ["add", "add"]


def test_awkward_values_in_an_answer_do_no_harm(api, model):
    fact = {
        "text": "Has a dog \ud83d\x00 🐕",
        "sources": [7, None],
        "importance": "high",
        "tags": ["a\x00", 1],
        "entities": [3, "\ud83d"],
    }
    model.chat = {"facts": [fact, None], "summary": "\x00"}

    assert api.learn("I have a dog.")["status"] == "succeeded"
    assert texts(api.facts()) == ["Has a dog \ufffd\ufffd 🐕"]


def test_a_greeting_costs_no_call(api, model):
    assert api.learn("hi")["status"] == "succeeded"
    assert model.requests == api.facts() == []


def test_the_assistants_words_and_secrets_are_not_learned_whatever_the_model_says(api, model):
    claims = [("User loves pottery", 1), ("User loves pottery", 0), ("The hobby password is hunter2", 0)]
    model.chat = {"facts": [{"text": text, "sources": [source]} for text, source in claims]}

    run = api.learn("Suggest a hobby", {"role": "assistant", "content": "You would love pottery"})

    assert verdicts(run) == ["ignore"] * 3
    assert tables_holding("hunter2") == []


def test_a_delete_verdict_stores_the_new_fact_keeps_the_old_and_can_be_undone(api, parrot):
    api.learn("I love olives")
    parrot.verdict = {"verdict": "DELETE", "known": [0]}

    run = api.learn("I hate olives")

    assert (texts(api.facts()), texts(api.facts(status="superseded"))) == (["I hate olives"], ["I love olives"])
    assert run["decisions"][0]["reason"] == "Scripted."
    order = list(
        parrot.requests[-1]["response_format"]["json_schema"]["schema"]["properties"]["verdicts"]["items"]["properties"]
    )
    assert order.index("reason") < order.index("verdict")
    api.ok(f"runs/{run['id']}/undo")
    assert texts(api.facts()) == ["I love olives"]


def test_an_update_by_the_model_keeps_metadata_and_the_indexes_follow(api, parrot):
    before = api.remember("I have a dog", metadata={"source": "crm"})
    parrot.verdict = {"verdict": "UPDATE", "known": [0], "text": "User has a dog, a greyhound"}

    api.learn("My dog is a greyhound")

    [after] = api.recall("greyhound", kinds=["semantic"], explain=True)
    assert (after["text"], after["metadata"], after["created_at"]) == (
        parrot.verdict["text"],
        {"source": "crm"},
        before["created_at"],
    )
    assert after["explain"]["signals"]["keywords"]["value"] > 0.5
    assert after["explain"]["blend"]["similarity"]["value"] > 0.6


@pytest.mark.slow
@pytest.mark.parametrize(("verdict", "known"), [("UPDATE", 12), ("DELETE", -1), ("DELETE", "theirs"), ("MERGE", 0)])
def test_a_memory_that_was_not_offered_is_never_touched(api, parrot, verdict, known):
    theirs, before = api.remember("I love olives", "b"), api.facts("b")
    api.learn("I love olives")
    parrot.verdict = {"verdict": verdict, "known": [theirs["id"] if known == "theirs" else known]}

    [decision] = api.learn("I love capers")["decisions"]

    assert (texts(api.facts()), api.facts("b")) == (["I love capers", "I love olives"], before)
    assert "not offered" in decision["reason"]


def test_one_users_text_is_in_no_prompt_for_another(api, parrot):
    api.learn("Sam is my doctor")
    api.learn("I keep bees", user="b")
    parrot.requests.clear()
    parrot.verdict = {"verdict": "DELETE", "known": [0]}

    api.learn("Sam is no longer my doctor", user="b")

    assert "Sam is my doctor" not in json.dumps(parrot.requests)
    assert texts(api.facts()) == ["Sam is my doctor"]
    assert [len(api.get("entities", user=user, entity="Sam").json()["results"]) for user in "ab"] == [1, 1]


def together(parrot, api, *messages):
    """Every call of each run waits for the other run's, so both decide on the same stale view."""
    barrier = threading.Barrier(len(messages), timeout=30)
    parrot.chat = lambda request: (barrier.wait(), parrot.parrot(request))[1]
    return at_once(*(partial(api.learn, message) for message in messages))


def test_two_simultaneous_runs_store_one_fact(api, parrot):
    runs = together(parrot, api, "I like coffee", "I like coffee")

    assert sorted(verdict for run in runs for verdict in verdicts(run)) == ["add", "repeat"]
    assert [len(fact["sources"]) for fact in api.facts()] == [2]


def test_two_simultaneous_changes_leave_one_current_value_and_one_line_of_history(api, parrot):
    api.learn("I live in Porto")
    parrot.verdict = {"verdict": "DELETE", "known": [0]}

    together(parrot, api, "I moved to Graz", "I moved to Oslo")

    [current] = api.facts()
    old = api.facts(status="superseded")
    successors = {api.get(f"memories/{fact['id']}/history").json()["replaced_by"]["id"] for fact in old}
    assert len(old) == len(successors) == 2
    assert current["id"] in successors


def test_a_direct_write_is_stored_at_once_and_reviewed_by_the_model_later(api, parrot):
    api.remember("I am expecting a baby")
    api.remember("Ho partorito ieri una bambina")
    assert (len(api.facts()), parrot.requests) == (2, [])
    parrot.verdict = {"verdict": "DELETE", "known": [0]}

    deliver()

    assert texts(api.facts()) == ["Ho partorito ieri una bambina"]


def test_forgetting_reaches_what_the_model_wrote(api, parrot):
    api.learn("My favourite animal is the quokka")
    parrot.verdict = {"verdict": "ADD", "known": [], "reason": "Unlike the quokka."}
    api.learn("My favourite bird is the wren")

    api.delete(f"memories/{api.facts()[1]['id']}")

    assert tables_holding("quokka") == []
    assert texts(api.facts()) == ["My favourite bird is the wren"]
