"""Chat, the proxies and learning under each real provider's rules."""

import json
from itertools import pairwise

import pytest
from django.test import Client

from agents.models import Agent
from agents.providers.trial import try_models
from agents.scope import all_tenants
from benchmarks.provider_modes import MODES, THOUGHT, refusal
from benchmarks.stub import Raw, Stream, calls, completion
from tests.chat.proxy.protocols import PROTOCOLS, ResponsesById, events_of, transcripts
from tests.support import run_jobs, tables_holding, texts

every_mode = pytest.mark.parametrize("mode", MODES)


def chat(api, message, stream=False):
    """The text that was shown, and the reply."""
    if not stream:
        return (reply := api.ok("chat", user="a", session="s", message=message))["reply"], reply
    events = events_of(api.post("chat", user="a", session="s", message=message, stream=True))
    return "".join(event.get("text", "") for event in events), events[-1]


def learning(request):
    """Answers as a model that extracts each message about a pet, and judges nothing to be in conflict."""
    material = json.loads(request["messages"][-1]["content"])
    said = [one for one in material.get("new_messages", ()) if "pet" in one["text"]]
    facts = [{"text": one["text"].partition(". ")[0], "sources": [one["n"]]} for one in said]
    return {
        "facts": facts,
        "verdicts": [{"candidate": one["n"], "verdict": "ADD"} for one in material.get("candidates", ())],
    }


@pytest.fixture
def unlearning(api):
    api.patch("agents/default", consolidation="off")


@every_mode
def test_chat_goes_through_tools_a_failed_turn_and_a_sliding_window(api, model, unlearning, mode):
    model.mode = MODES[mode]
    api.patch("agents/default", buffer_messages=6)
    notes = [("set_scratchpad", {"key": key, "value": 1}) for key in "xy"]
    model.chat = [calls(*notes), "One.", Raw({}, 500), calls(*notes), "Two.", "Three.", "Four."]

    assert chat(api, "First", stream=True)[0] == "One."
    assert api.post("chat", user="a", session="s", message="Second").status_code == 502
    replies = [chat(api, text, stream) for text, stream in (("Third", False), ("Fourth", True), ("Fifth", False))]

    assert [(shown, reply["degraded"]) for shown, reply in replies] == [("Two.", []), ("Three.", []), ("Four.", [])]
    assert sorted(entry["key"] for entry in api.get("scratchpad", user="a", session="s").json()["results"]) == [
        "x",
        "y",
    ]
    assert len(model.refused) == (mode in ("Gpt56", "Mistral"))  # once, and then it is known
    assert tables_holding("quagga") == []


@every_mode
@pytest.mark.parametrize("protocol", [*PROTOCOLS, ResponsesById])
def test_a_proxy_goes_through_a_clients_tool_loop(api, model, unlearning, mode, protocol):
    model.mode, client = MODES[mode], protocol(api, stream=True)
    model.chat = [
        calls(("weather", {"city": "Graz"}), ("weather", {"city": "Linz"})),
        "Sunny.",
        calls(("weather", {})),
        "Still.",
    ]

    assert client.turn("Weather?") == "Sunny."
    client.stream = False
    assert client.turn("And now?") == "Still."

    assert [arguments for _, arguments in client.called] == [{"city": "Graz"}, {"city": "Linz"}, {}]
    assert transcripts(api) == [["Weather?", "", "sunny", "sunny", "Sunny.", "And now?", "", "sunny", "Still."]]
    assert tables_holding("quagga") == []


@every_mode
def test_a_long_session_is_learned(api, model, mode):
    model.mode, model.chat = MODES[mode], learning
    pets = [f"My pet {kind} is fine" for kind in ("newt", "owl", "yak", "eel")]

    run = api.learn(*(f"{pet}. {'And then the weather turned again. ' * 80}" for pet in pets))

    assert (run["status"], sorted(texts(api.facts()))) == ("succeeded", sorted(pets))
    assert tables_holding("quagga") == []
    if mode != "DeepSeek":
        assert all("response_format" in request for request in model.requests)


def test_learning_sends_nothing_longer_than_the_agents_window(api, model):
    model.mode, model.chat = MODES["SmallWindow"], learning
    api.patch("agents/default", context_window=model.mode.TOKENS)
    for number in range(12):
        api.remember(f"Shelf {number} holds " + "old maps and almanacs, " * 9, reconcile=False)

    api.learn(f"My pet newt is fine. {'And then the weather turned again. ' * 300}", "My pet owl is fine")

    assert (model.refused, sum("pet" in text for text in texts(api.facts()))) == ([], 2)


def test_a_refused_schema_is_tried_without_its_bounds(api, model):
    model.chat = lambda request: refusal("No") if "maxItems" in json.dumps(request) else learning(request)

    api.learn("My pet newt is fine")

    assert ("response_format" in model.requests[-1], texts(api.facts())) == (True, ["My pet newt is fine"])


def test_thoughts_go_back_in_the_loop_and_only_a_stand_in_later(api, model, unlearning):
    model.mode, model.chat = MODES["DeepSeek"], [calls(("read_scratchpad", {})), "One.", "Two.", "Three."]

    chat(api, "First")
    chat(api, "Second")
    model.mode = MODES["Mistral"]
    api.patch("agents/default", chat_model="another")
    chat(api, "Third")

    assert [prompt[2].get("reasoning_content") for prompt in model.prompts[1:]] == [THOUGHT, "(Not kept.)", None]


@pytest.mark.parametrize("protocol", PROTOCOLS[1:])
def test_a_client_carries_the_thoughts_sealed(api, model, unlearning, protocol):
    model.mode, model.chat = MODES["DeepSeek"], [calls(("weather", {})), "Sunny."]

    (client := protocol(api)).turn("Weather?")

    assert (model.prompts[1][2]["reasoning_content"], "quagga" in json.dumps(client.history)) == (THOUGHT, False)


def test_a_signature_stays_in_the_history_until_something_is_forgotten(api, model, unlearning):
    model.mode, model.chat = MODES["Gemini"], [calls(("read_scratchpad", {})), "One.", "Two."]
    chat(api, "My word is quokka.")
    chat(api, "Second")
    assert "c2lnbmVk" in json.dumps(model.prompts[-1])

    api.ok("forget", user="a", query="quokka", all_matches=True)

    assert tables_holding("c2lnbmVk") == []


def test_thoughts_with_no_opening_tag_are_not_stored_and_then_not_shown(api, model, unlearning):
    model.chat = lambda request: Stream([THOUGHT, "\n</th", "ink>\n\nHello."])

    assert chat(api, "First", stream=True)[1]["reply"] == "Hello."
    assert chat(api, "Second", stream=True)[0] == "Hello."
    assert tables_holding("quagga") == []


@pytest.mark.parametrize(("finish", "says"), [("length", "cut off"), ("content_filter", "content filter")])
def test_a_reply_that_is_not_whole_says_so(api, model, me, client, finish, says):
    model.chat = [completion("It began", finish), completion("", finish)]
    asked = {"user": me, "session": "s", "message": "Tell me", "id": "1"}

    first, again = api.ok("chat", **asked), api.ok("chat", **asked)
    empty = api.post("chat", **asked | {"id": "2"})

    assert says in first["degraded"][0] and again["degraded"] == first["degraded"]
    assert says in client.get("/chat/s/").text.split("It began")[1]
    assert (empty.status_code, says in empty.json()["error"]["message"]) == (502, True)


def test_a_spent_quota_is_named_and_not_retried(api, model, settings):
    settings.MODEL_RETRIES, model.chat = 2, refusal("You exceeded your quota", "insufficient_quota", 429)
    api.say("My pet newt is fine")

    api.ok("sessions/end", user="a", session="s")
    run_jobs()

    [run] = api.get("runs", user="a").json()["results"]
    assert (run["status"], "used up its quota" in run["error"], len(model.requests)) == ("failed", True, 1)


def test_an_agents_parameters_go_with_its_chat_model_unless_a_client_has_its_own(api, model, unlearning):
    api.patch("agents/default", request_parameters={"temperature": 0.2, "min_p": 0.1})

    chat(api, "First")
    PROTOCOLS[1](api, temperature=0.9).turn("Second")

    assert [(one["temperature"], one["min_p"]) for one in model.requests] == [(0.2, 0.1), (0.9, 0.1)]
    for wrong in ({"messages": []}, [1], "x"):
        assert "request_parameters" in api.patch("agents/default", request_parameters=wrong).json()["error"]["fields"]


def test_a_server_that_refuses_tools_is_asked_with_them_only_once(api, model, unlearning):
    model.chat = lambda request: refusal("No tools") if "tools" in request else "Fine."

    assert ["without them" in chat(api, text)[1]["degraded"][0] for text in ("One", "Two")] == [True, True]
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("mode", "says"), [("Gemini", "calls tools. It follows a schema"), ("DeepSeek", "refuses a schema")]
)
def test_the_connection_test_tries_a_tool_and_a_schema(api, model, mode, says):
    model.mode, model.chat = MODES[mode], ["Ready", calls(("ping", {})), "Pong", {"colours": ["red"]}]
    with all_tenants("sweep"):
        agent = Agent.objects.get()

    assert says in try_models(agent)
    assert model.chat == []


@pytest.mark.parametrize("way", ["chat", *PROTOCOLS, ResponsesById])
def test_each_request_begins_with_the_one_before(api, model, way):
    api.patch("agents/default", extractor="rules")
    turn = (lambda text: chat(api, text)) if way == "chat" else way(api).turn
    api.remember("I am allergic to peanuts.")

    for text in ("I keep bees.", "What am I allergic to?", "What do I keep?"):
        turn(text)
        run_jobs()

    for earlier, later in pairwise(model.prompts):
        assert later[: len(earlier) - 1] == earlier[:-1]
        assert earlier[-1]["content"].endswith(later[len(earlier) - 1]["content"])
        assert "peanuts" in later[-1]["content"] and "peanuts" not in json.dumps(later[:-1])


def test_a_long_chat_keeps_its_prefix_for_several_turns(api, model, unlearning):
    api.say(*({"role": role, "content": f"Line {n}"} for n in range(30) for role in ("user", "assistant")))

    for number in range(6):
        chat(api, f"Turn {number}")

    assert len({prompt[1]["content"] for prompt in model.prompts}) == 2
    assert min(map(len, model.prompts)) > 40


def test_a_clients_own_history_is_put_in_turn(api, model, unlearning):
    model.mode = MODES["Gemma"]
    sent = [("developer", "Be brief."), ("assistant", "Hello!"), ("user", "A"), ("system", "Be kind."), ("user", "B")]
    body = {"model": "default", "user": "a", "messages": [{"role": role, "content": text} for role, text in sent]}

    Client().post(PROTOCOLS[0].path, body, "application/json", headers={"Authorization": f"Bearer {api.key}"})

    assert [one["content"] for one in model.prompts[0]] == ["Be brief.\n\nBe kind.", "…", "Hello!", "A\n\nB"]
    assert model.refused == []
