import json

import pytest
from django.core.cache import cache

from agents.scope import all_tenants
from benchmarks.stub import Raw
from memory import tasks
from memory.buffers.window import Said, Window, tokens_of
from memory.models import Message, Session
from memory.signals import memory_read, memory_written
from tests.support import at_once, tables_holding

CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}


def configure(api, **fields):
    assert api.patch("agents/default", **fields).status_code == 200


def window(api, session="s"):
    return api.get("window", user="a", session=session).json()


def shown(api, session="s"):
    return [message["content"] for message in window(api, session)["messages"]]


def exchanges(api, *questions):
    for question in questions:
        api.say({"content": question, "id": question}, {"role": "assistant", "content": "Right.", "id": f"{question}!"})


def summarize(api):
    with all_tenants("sweep"):
        session = Session.objects.get()
    tasks.summarize(api.tenant.pk, session.pk)


def test_a_buffer_keeps_the_last_messages_within_both_limits(api):
    api.say(*(f"Note {number}" for number in range(60)))
    assert shown(api) == [f"Note {number}" for number in range(10, 60)]

    configure(api, buffer_tokens=50)

    assert shown(api) == [f"Note {number}" for number in range(55, 60)]
    assert window(api)["statistics"] | {"messages": 60, "in_window": 5, "evicted": 55} == window(api)["statistics"]


def test_a_sliding_window_keeps_whole_turns(api):
    configure(api, buffer="window", buffer_turns=2)
    exchanges(api, "One", "Two", "Three")
    assert shown(api) == ["Two", "Right.", "Three", "Right."]

    configure(api, buffer_tokens=50)
    exchanges(api, "A longer question " * 6)

    assert [message["role"] for message in window(api)["messages"]] == ["user", "assistant"]


@pytest.mark.parametrize(("size", "roles"), [(2, ["assistant"]), (3, ["assistant", "tool", "assistant"])])
def test_a_call_and_its_result_leave_together(api, size, roles):
    configure(api, buffer_messages=size)
    api.say(
        "Is it raining?",
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "Rain"},
        {"role": "assistant", "content": "Yes."},
    )

    assert [message["role"] for message in window(api)["messages"]] == roles


def test_a_call_with_no_result_is_kept_out_of_a_prompt(api):
    api.say("Is it raining?", {"role": "assistant", "tool_calls": [CALL]})

    prompt = api.ok("context", user="a", session="s", query="Well?")["messages"]

    assert window(api)["messages"][-1]["tool_calls"] == [CALL]
    assert prompt[1:] == [{"role": "user", "content": "Is it raining?\n\nWell?"}]


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["buffer", "window", "summary", "composite"])
def test_a_long_conversation_stays_within_budget_and_loses_nothing(api, model, strategy):
    configure(
        api,
        buffer=strategy,
        context_window=1_200,
        buffer_tokens=300,
        buffer_messages=8,
        buffer_turns=3,
        extractor="rules",
    )
    for turn in range(20):
        said = "My bicycle lock code is 7719." if turn == 3 else f"Step {turn} of the report covers region {turn * 3}."
        api.ok("chat", user="a", session="s", message=said)
        statistics = window(api)["statistics"]
        assert statistics["awaiting_consolidation"] <= statistics["in_window"]

    api.ok("chat", user="a", session="s", message="What is my bicycle lock code?")

    assert max(sum(map(tokens_of, prompt)) for prompt in model.prompts) <= 900
    assert json.dumps(model.prompts[-1]).count("7719") == 1
    assert "7719" not in "".join(shown(api))


@pytest.mark.slow
def test_with_no_model_the_summary_keeps_what_matters_in_the_speakers_words(api):
    configure(api, buffer="summary", buffer_turns=2, summary_tokens=80)
    exchanges(api, "I am allergic to peanuts.", *(f"Show me slide {number} again" for number in range(30)))

    found = window(api)

    assert found["summary"].startswith("user: I am allergic to peanuts.")
    assert "slide 27" in found["summary"]
    assert found["statistics"]["summary_tokens"] <= 80


def test_a_cheaper_model_summarizes_in_the_worker_with_the_agents_prompt(api, model):
    configure(api, buffer="summary", buffer_turns=1, summary_model="small", summary_prompt="Be terse.")
    exchanges(api, *(f"Move box {number}" for number in range(6)))
    assert model.requests == []
    assert "box 4" in window(api)["summary"]
    model.chat = "Boxes were moved."

    summarize(api)

    assert window(api)["summary"] == "Boxes were moved."
    assert (model.requests[0]["model"], model.prompts[0][0]["content"][:9]) == ("small", "Be terse.")


def test_a_failing_model_leaves_an_extracted_summary(api, model):
    configure(api, buffer="summary", buffer_turns=1)
    exchanges(api, *(f"Move box {number}" for number in range(6)))
    model.chat = Raw({}, 500)

    summarize(api)

    assert "box 0" in window(api)["summary"]


def test_a_summary_in_flight_does_not_bring_back_what_was_forgotten(api, model):
    configure(api, buffer="summary", buffer_turns=1)
    exchanges(api, *(f"Move box {number}" for number in range(3)))
    api.say({"content": "My word is quokka.", "id": "m"})
    exchanges(api, *(f"Lift crate {number}" for number in range(3)))
    forget = lambda: api.ok("forget", user="a", query="quokka")  # noqa: E731
    model.chat = [lambda request: at_once(forget) and "Their word is quokka.", "Boxes were moved."]

    summarize(api)

    assert (tables_holding("quokka"), window(api)["summary"]) == ([], "Boxes were moved.")


def test_the_cache_is_read_first_and_its_death_loses_nothing(api, cache_server):
    configure(api, buffer="composite")
    exchanges(api, "One", "Two")
    with all_tenants("sweep"):
        Message.objects.filter(content="One").update(content="From PostgreSQL")
    assert shown(api)[0] == "One"
    assert b"Two" not in cache_server.client.get(cache_server.client.keys("*window*")[0])

    cache_server.kill()
    exchanges(api, "Three")

    assert shown(api)[::2] == ["From PostgreSQL", "Two", "Three"]


def test_a_copy_that_missed_a_write_or_a_forgetting_is_never_served(api):
    configure(api, buffer="composite")
    api.say("My word is quokka.")
    with all_tenants("sweep"):
        key = f"window:{Session.objects.get().pk}"
    stale = cache.get(key)
    api.ok("forget", user="a", query="quokka")
    assert cache.get(key) is None
    cache.set(key, stale)
    assert shown(api) == ["[forgotten]"]

    api.say("Second")
    stale = cache.get(key)
    api.say("Third")
    cache.set(key, stale)

    assert shown(api) == ["[forgotten]", "Second", "Third"]


class Greeter:
    written = []

    def __init__(self, agent):
        pass

    def read(self, session, before):
        return Window([Said(0, "hello", -1, "assistant", "Hello")], "A greeting.")

    def write(self, session, messages):
        self.written += [said.content for said in messages]


def test_merged_reads_join_every_tier_and_only_listed_classes_may_be_named(api, settings):
    tiers = {"buffer": "composite", "buffer_tiers": ["cache", f"{__name__}.Greeter"], "buffer_reads": "merged"}
    assert api.patch("agents/default", **tiers).status_code == 400
    settings.BUFFERS = [f"{__name__}.Greeter"]
    configure(api, **tiers)

    api.say("One")

    assert (shown(api), window(api)["summary"], Greeter.written) == (["Hello", "One"], "A greeting.", ["One"])


def test_clearing_empties_the_window_and_forgets_nothing(api):
    api.say("I keep bees.")
    api.say("I play chess.", session="t")
    api.ok("scratchpad", user="a", session="s", key="k", value=1)
    assert api.delete("window", user="a").status_code == 400

    assert api.delete("window", user="a", session="s").json() == {"cleared": 1}

    assert (shown(api), shown(api, "t"), api.transcript()) == ([], ["I play chess."], ["I keep bees."])
    assert window(api)["statistics"]["awaiting_consolidation"] == 0
    assert api.get("scratchpad", user="a", session="s").json()["results"] == []
    assert (api.delete("window", user="a", all=True).json(), shown(api, "t")) == ({"cleared": 2}, [])


def test_reads_and_writes_send_signals_but_a_dry_run_does_not(api):
    heard = []

    def listen(sender, action="read", **details):
        heard.append((sender.__name__, action))
        raise RuntimeError("A receiver's fault is its own.")

    for signal in (memory_read, memory_written):
        signal.connect(listen)
    try:
        api.say("I keep bees.")
        api.recall("bees")
        window(api)
        api.ok("forget", user="a", session="s", dry_run=True)
    finally:
        for signal in (memory_read, memory_written):
            signal.disconnect(listen)

    assert heard == [("Message", "added"), ("Memory", "added"), ("Memory", "read"), ("Message", "read")]


@pytest.mark.parametrize("strategy", ["buffer", "window"])
def test_a_long_paste_or_argument_is_shortened_rather_than_dropped(api, strategy):
    configure(api, buffer=strategy, buffer_tokens=300)
    api.say("Here is my contract. " + "A clause. " * 500, {"role": "assistant", "content": "Got it."})
    assert shown(api)[0].startswith("Here is my contract.")

    call = CALL | {"function": {"name": "run", "arguments": json.dumps({"code": "x = f(1)\n" * 500})}}
    api.say(
        "Run it", {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c1", "content": "Done"}
    )

    assert shown(api)[-1] == "Done"
    assert window(api)["statistics"]["window_tokens"] <= 300


def test_in_a_callers_tool_loop_the_message_still_comes_once(api):
    api.say(
        "Is it raining?",
        {"role": "assistant", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "Rain"},
    )

    prompt = api.ok("context", user="a", session="s", query="Is it raining?")["messages"]

    assert [message["role"] for message in prompt] == ["system", "user", "assistant", "tool"]
