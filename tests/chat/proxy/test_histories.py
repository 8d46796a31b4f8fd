"""What the OpenAI proxy takes from the histories that clients send."""

import json
from itertools import count

import pytest
from django.test import Client

from benchmarks.stub import Raw, calls
from tests.support import run_jobs, tables_holding, texts

PORTO, GRAZ, SECRET = "I live in Porto.", "I live in Graz.", "My word is quokka."
NAMED, OPEN_WEBUI = {"X-Recallery-Session": "s"}, {"X-OpenWebUI-Chat-Id": "c"}
any_client = pytest.mark.parametrize("headers", [{}, NAMED, OPEN_WEBUI], ids=["unnamed", "named", "open-webui"])


@pytest.fixture(autouse=True)
def scripted(api, model):
    api.patch("agents/default", extractor="rules")


def said(text, role="user"):
    return {"role": role, "content": text}


class Chat:
    """A client that keeps a conversation, and sends the last `window` messages of it."""

    def __init__(self, api, headers=None, history=(), window=0):
        self.history, self.window = list(history), window
        self.headers = {"Authorization": f"Bearer {api.key}"} | (headers or {})

    def send(self):
        body = {"model": "default", "user": "a", "messages": self.history[-self.window :]}
        response = Client().post("/openai/v1/chat/completions", body, "application/json", headers=self.headers)
        if response.status_code == 200:
            self.history.append(response.json()["choices"][0]["message"])
        return response

    def say(self, *messages):
        for text in messages:
            self.history.append(said(text))
            assert self.send().status_code == 200
        return self

    def regenerate(self):
        self.history.pop()
        assert self.send().status_code == 200


def sessions(api):
    return [session["id"] for session in api.get("sessions", user="a").json()["results"]][::-1]


def stored(api):
    return [api.transcript(session=session) for session in sessions(api)]


def noted(*messages):
    return [text for message in messages for text in (message, "Noted.")]


@pytest.mark.slow
@pytest.mark.parametrize("greeting", [[], ["hi"]])
@pytest.mark.parametrize("examples", [[], [said("I live on Mars."), said("Noted.", "assistant")]])
def test_the_same_words_in_separate_chats_are_new(api, greeting, examples):
    for text in (PORTO, GRAZ, PORTO):
        Chat(api, history=examples).say(*greeting, text)
    for session in sessions(api):
        api.end(session)

    assert stored(api) == [noted(*greeting, text) for text in (PORTO, GRAZ, PORTO)]
    assert texts(api.facts()) == [PORTO]


@pytest.mark.slow
@pytest.mark.parametrize(("headers", "window"), [({}, 0), ({}, 1), (NAMED, 1), (OPEN_WEBUI, 0)])
def test_the_same_words_twice_running_are_two_turns(api, headers, window):
    Chat(api, headers, window=window).say("One more", "One more", "One more")

    assert [text for session in stored(api) for text in session] == noted("One more") * 3


@pytest.mark.slow
@pytest.mark.parametrize("headers", [{}, NAMED])
@pytest.mark.parametrize("window", [2, 3, 4])
def test_a_short_history_is_stored_once_and_in_one_session(api, model, headers, window):
    numbers = count()
    model.chat = lambda request: f"Reply {next(numbers)}."

    chat = Chat(api, headers, window=window).say("I row.", "Yes", "I ski.", "Yes", "I swim.")

    assert stored(api) == [[message["content"] for message in chat.history]]


@pytest.mark.slow
@any_client
def test_a_retry_and_a_regeneration_do_not_repeat_the_question(api, model, headers):
    model.chat = [Raw({}, 500), "One.", Raw({}, 500), "Two.", "Three.", "Four."]
    chat = Chat(api, headers)
    for text in ("I row.", "I ski."):
        chat.history.append(said(text))
        assert [chat.send().status_code for _ in range(2)] == [500, 200]
    chat.regenerate()
    chat.say("I swim.")

    assert stored(api) == [["I row.", "One.", "I ski.", "Three.", "I swim.", "Four."]]


def test_a_retry_by_an_openai_client_whose_answer_was_lost_is_no_new_turn(api):
    for attempt in "01":
        Chat(api, {"X-Stainless-Retry-Count": attempt}).say("I row.")

    assert stored(api) == [noted("I row.")]


def test_turns_taken_elsewhere_in_a_known_conversation_are_stored(api):
    chat = Chat(api).say("I row.", "I ski.")
    chat.history += [said("I swim."), said("Noted.", "assistant")]

    chat.say("I run.")

    assert stored(api) == [noted("I row.", "I ski.", "I swim.", "I run.")]


@pytest.mark.slow
@any_client
def test_a_history_does_not_bring_back_what_was_forgotten(api, model, headers):
    first, second = Chat(api, headers).say("Hello", SECRET), Chat(api).say(SECRET)
    api.ok("forget", user="a", ids=[memory["id"] for memory in api.memories() if "quokka" in memory["text"]])
    model.chat = "You said that your word is quokka. Anything else?"

    first.regenerate()
    second.regenerate()
    first.say("What is it?")

    assert tables_holding("quokka") == []
    assert stored(api)[0][-2:] == ["What is it?", "[forgotten] Anything else?"]


def test_a_reply_that_held_forgotten_words_does_not_bring_them_back(api, model):
    memory = api.remember(SECRET)
    model.chat = "Your word is quokka. Anything else?"
    chat = Chat(api).say("Which word is mine?")
    api.delete(f"memories/{memory['id']}")

    chat.say("Once more, please")

    assert tables_holding("quokka") == []
    assert stored(api)[0][-1] == "[forgotten] Anything else?"


@pytest.mark.parametrize(("headers", "window"), [({}, 2), (OPEN_WEBUI, 0)])
def test_the_list_of_what_was_forgotten_does_not_bring_it_back(api, model, headers, window):
    api.remember("My locker code word is quokka.")
    chat = Chat(api, headers, window=window).say("Forget my locker code word")
    chat.history[-1]["content"] += "\n- My locker code word is quokka."
    model.chat = "I forgot that it was quokka. Anything else?"

    chat.say("What did you forget?")

    assert tables_holding("quokka") == []
    assert stored(api)[0][-2:] == ["What did you forget?", "[forgotten] Anything else?"]


def test_a_reply_does_not_bring_back_an_erased_history(api, model):
    chat = Chat(api).say(SECRET, "I keep bees.")
    api.ok("erase", user="a")
    model.chat = "Your word is quokka. You keep bees."

    chat.say("I keep bees.", "What did I tell you?")

    assert tables_holding("quokka") == []
    assert stored(api)[0][:2] == ["I keep bees.", "[forgotten] You keep bees."]


@pytest.mark.slow
@any_client
def test_a_chat_that_goes_on_after_erasure_stores_only_what_is_new(api, headers):
    chat = Chat(api, headers).say("hi", SECRET, "I keep bees.")
    api.ok("erase", user="a")

    Chat(api).say("hi")
    chat.say("I row.", "I ski.")
    run_jobs()

    assert stored(api) == [noted("hi"), noted("I row.", "I ski.")]
    assert tables_holding("quokka") == []


@any_client
def test_a_tool_loop_that_goes_on_after_erasure_is_answered_and_not_stored(api, model, headers):
    model.chat = [calls(("look_up", {"word": "quokka"})), "A quokka is a marsupial."]
    chat = Chat(api, headers).say(SECRET)
    api.ok("erase", user="a")
    chat.history.append(said("quokka: a marsupial", "tool") | {"tool_call_id": chat.history[-1]["tool_calls"][0]["id"]})

    assert chat.send().status_code == 200
    assert (tables_holding("quokka"), api.get("users").json()["results"]) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "headers",
    [{"X-OpenWebUI-Chat-Id": name} for name in ("temporary:4f", "local:4f", "local", "local:stored-before")]
    + [NAMED | {"X-OpenWebUI-Chat-Id": "local:4f"}],
)
def test_a_temporary_chat_of_open_webui_is_incognito(api, model, headers):
    api.remember("Is allergic to peanuts", pinned=True)
    api.say("Hello", session="local:stored-before")

    Chat(api, headers, [said("I own a quokka.")]).say(SECRET, "Remember that I feed a quokka", "Am I allergic?")
    run_jobs()

    assert "peanuts" not in json.dumps(model.prompts)
    assert (tables_holding("quokka"), sessions(api)) == (["memory_message"], ["local:stored-before"])


@pytest.mark.parametrize(
    "history", [[said("a"), said("b", "assistant")] * 10_000, [said("a") | {"tool_calls": [{}] * 20_000}]]
)
def test_a_history_longer_than_any_context_is_refused_by_its_count(api, history):
    response = Chat(api, history=[*history, said("c")]).send()

    assert (response.status_code, "limit of 20,000" in response.json()["error"]["message"]) == (400, True)
