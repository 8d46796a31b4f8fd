import pytest

from benchmarks.stub import Raw, completion
from chat.commands.recognition import fact_to_remember
from tests.support import at_once, texts


def test_with_no_model_the_reply_lists_what_is_remembered_and_says_so(api):
    api.ok("chat", user="a", message="My dog is called Biscuit.")
    api.ok("chat", user="a", message="I work as a night nurse.")
    api.ok("chat", user="a", message="What is my dog called?")

    answer = api.ok("chat", user="a", message="What is my dog called?")

    assert texts(answer["memories"]) == ["My dog is called Biscuit."]
    assert "Biscuit" in answer["reply"]
    assert "No language model is connected" in answer["reply"]


def test_an_overview_lists_facts_and_leaves_out_questions(api):
    for message in ("I keep bees.", "Is it raining?", "Remember that I am diabetic"):
        api.ok("chat", user="a", message=message)

    answer = api.ok("chat", user="a", message="What do you remember about me?")

    assert texts(answer["memories"]) == ["I am diabetic", "I keep bees."]


def test_the_model_gets_memories_history_and_the_message_once(api, model):
    api.patch("agents/default", system_prompt="Be brief.")
    api.say({"content": "My dog is called Biscuit.", "at": "2024-05-01T10:00:00Z"}, session="old")
    model.chat = ["Hello!", "Biscuit."]
    api.ok("chat", user="a", session="s", message="My dog needs a walk.")

    answer = api.ok("chat", user="a", session="s", message="What is my dog called?")

    system, *turns = model.prompts[-1]
    assert system["content"].startswith("Be brief.")
    remembered, _, asked = turns.pop()["content"].rpartition("\n\n")
    assert "[2024-05-01] My dog is called Biscuit." in remembered
    assert "needs a walk" not in remembered
    assert [*(turn["content"] for turn in turns), asked] == ["My dog needs a walk.", "Hello!", "What is my dog called?"]
    assert (answer["reply"], api.transcript()[-1]) == ("Biscuit.", "Biscuit.")
    assert (model.requests[-1]["model"], model.headers[-1]["Authorization"]) == ("scripted", "Bearer chat-key")


def test_remember_stores_the_memory_before_the_model_is_called(api, model):
    model.chat = lambda request: str(texts(at_once(lambda: api.memories(kind="semantic"))[0]))

    answer = api.ok("chat", user="a", session="s", id="m", message="Remember that my dog is called Biscuit")

    assert answer["reply"] == "['My dog is called Biscuit']"
    assert api.memories(kind="semantic")[0]["sources"] == [{"session": "s", "message": "m"}]


@pytest.mark.slow
@pytest.mark.parametrize(
    "failure", [Raw({"error": {"message": "I keep bees"}}, 429), Raw(b"<html>"), Raw({"choices": []}), completion(None)]
)
def test_a_failed_reply_keeps_the_message_and_a_retry_does_not_double_it(api, model, failure):
    model.chat = [failure, "Lovely."]
    request = {"user": "a", "session": "s", "id": "m", "message": "I keep bees"}

    failed = api.post("chat", **request)

    assert (failed.status_code, api.transcript()) == (502, ["I keep bees"])
    assert b"bees" not in failed.content
    assert [api.ok("chat", **request)["reply"] for _ in range(2)] == ["Lovely.", "Lovely."]
    assert api.transcript() == ["I keep bees", "Lovely."]


def test_a_message_longer_than_a_query_is_answered(api):
    api.remember("The dog is called Biscuit")

    answer = api.ok("chat", user="a", message="What is the dog called? " + "Tell me. " * 1_200)

    assert "Biscuit" in answer["reply"]


@pytest.mark.parametrize(
    ("message", "fact"),
    [
        ("Remember that I like tea.", "I like tea."),
        ("please remember: iPhone is mine", "iPhone is mine"),
        ("Don't forget my badge is blue", "My badge is blue"),
        ("Don't forget to buy milk", "Remember to buy milk"),
        ("/remember the gate code", "The gate code"),
        ("Do you remember that I like tea?", None),
        ("Remember that time we got lost?", None),
        ("I remember that day", None),
        ("Remember that", None),
        ("Remember that ...", None),
    ],
)
def test_only_a_command_is_taken_as_one(message, fact):
    assert fact_to_remember(message) == fact


def test_an_id_cannot_be_used_for_another_message(api):
    api.ok("chat", user="a", id="1", message="Hello")

    assert api.post("chat", user="a", id="1", message="Forget my address").status_code == 409
