"""A secret given as a bare answer is masked wherever messages are stored."""

import json

import pytest

from benchmarks.stub import Raw
from memory.text.secrets import MASK
from tests.chat.proxy.test_histories import Chat, said
from tests.memory.decay.test_standing_facts import mem0
from tests.support import run_jobs, tables_holding

# Plain enough that only the question before it gives it away.
SECRET = "otter42"
HELLO, QUESTION, ANSWER = said("I cannot sign in."), said("What is your password?", "assistant"), said(SECRET)
SYSTEM = said("Be brief.", "system")


@pytest.mark.parametrize(
    "requests",
    [
        [[HELLO, QUESTION, ANSWER]],
        [[HELLO, QUESTION], [ANSWER]],
        [[HELLO, QUESTION], [HELLO, QUESTION, ANSWER]],
        [[HELLO, QUESTION], [SYSTEM, ANSWER]],
        [[HELLO, QUESTION, SYSTEM], [ANSWER]],
    ],
    ids=["same request", "later request", "resent history", "system message first", "system message last"],
)
def test_an_answer_is_masked_whichever_request_held_the_question(api, requests):
    for messages in requests:
        api.say(*messages)
    api.end()

    assert api.transcript()[-1] == MASK
    assert tables_holding(SECRET) == []


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_resent_history_with_a_masked_answer_is_a_replay(api, with_ids):
    history = [HELLO, QUESTION, ANSWER, said(f"Thanks, I will try {SECRET} now.", "assistant"), said("Did it work?")]
    history = [message | {"id": str(place)} if with_ids else message for place, message in enumerate(history)]

    for length in (3, 3, 4, 5):
        api.say(*history[:length])

    assert api.transcript()[2:] == [MASK, f"Thanks, I will try {MASK} now.", "Did it work?"]
    assert tables_holding(SECRET) == []


def test_other_words_under_the_id_of_a_masked_answer_are_refused(api):
    api.say(QUESTION, ANSWER | {"id": "1"})

    response = api.post("messages", user="a", session="s", messages=[said("I would rather not say") | {"id": "1"}])

    assert response.status_code == 409


def test_chat_masks_the_answer_before_the_model_sees_it_and_repeats_its_reply(api, model):
    model.chat = [QUESTION["content"], "Thank you."]
    api.ok("chat", user="a", session="s", message=HELLO["content"])

    replies = [api.ok("chat", user="a", session="s", message=SECRET, id="2")["reply"] for _ in range(2)]

    assert replies == ["Thank you."] * 2
    assert api.transcript()[2:] == [MASK, "Thank you."]
    assert SECRET not in json.dumps(model.requests) and tables_holding(SECRET) == []


@pytest.mark.parametrize(("then", "stored"), [(SECRET, [MASK]), ("Never mind", [MASK, "Never mind"])])
def test_after_a_failed_reply_only_the_same_answer_is_a_retry(api, model, then, stored):
    api.say(HELLO, QUESTION)
    model.chat = [Raw({"choices": []}), "Thank you."]
    assert api.post("chat", user="a", session="s", message=SECRET).status_code >= 400

    api.ok("chat", user="a", session="s", message=then)

    assert api.transcript()[2:] == [*stored, "Thank you."]


@pytest.mark.parametrize("headers", [{}, {"X-Recallery-Session": "s"}], ids=["unnamed", "named"])
def test_the_proxy_stores_neither_the_answer_nor_its_echo_and_each_message_once(api, model, headers):
    model.chat = [QUESTION["content"], f"I will try {SECRET} now.", "It did."]

    Chat(api, headers).say(HELLO["content"], SECRET, "Did it work?")

    [session] = api.get("sessions", user="a").json()["results"]
    assert api.transcript(session=session["id"])[2:] == [MASK, f"I will try {MASK} now.", "Did it work?", "It did."]
    assert tables_holding(SECRET) == []


def test_the_proxy_masks_an_answer_to_a_question_that_it_never_stored(api, model):
    Chat(api, {"X-Recallery-Session": "s"}, history=[HELLO, QUESTION]).say(SECRET)

    assert MASK in api.transcript() and tables_holding(SECRET) == []


@pytest.mark.parametrize("with_ids", [False, True])
def test_an_import_masks_it_and_knows_it_the_second_time(api, with_ids):
    messages = [one | {"id": str(place)} if with_ids else one for place, one in enumerate([HELLO, QUESTION, ANSWER])]

    api.load(messages)
    api.load(messages)

    [session] = api.get("sessions", user="a").json()["results"]
    assert api.transcript(session=session["id"]) == [HELLO["content"], QUESTION["content"], MASK]
    assert tables_holding(SECRET) == []


@pytest.mark.slow
@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize("calls", [[[HELLO, QUESTION, ANSWER]], [[HELLO, QUESTION], [ANSWER]]], ids=["one", "two"])
def test_mem0_masks_it_in_the_same_call_or_the_next(api, calls, infer):
    for messages in calls:
        assert mem0(api, "v3/memories/add/", user_id="a", infer=infer, messages=messages).status_code == 200
        run_jobs()

    assert tables_holding("sign in") and tables_holding(SECRET) == []
