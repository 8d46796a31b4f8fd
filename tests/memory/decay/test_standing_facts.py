"""Decay takes only what is passing, however a memory arrived."""

import json
from datetime import datetime, timedelta

import pytest
from django.test import Client
from django.utils import timezone

from agents.scope import all_tenants
from memory.models import Memory
from tests.memory.decay.test_decay import decay
from tests.support import texts

YEARS = 3_650


def let_years_pass():
    decay(YEARS)
    decay(YEARS + 31)


def mem0(api, route, method="POST", **body):
    headers = {"Authorization": f"Token {api.key}"}
    return Client().generic(method, f"/mem0/{route}", json.dumps(body), "application/json", headers=headers)


def tool(api, name, **arguments):
    return api.ok("tools/execute", user="a", name=name, arguments=arguments)["result"]


def status(api, memory):
    return api.get(f"memories/{memory['id']}").json().get("status", "deleted")


@pytest.mark.slow
def test_what_was_written_directly_or_imported_stays_and_is_found(api):
    api.remember("I am allergic to peanuts.")
    api.remember("Keeps two beehives", importance=0.5, id="bees")
    api.remember("Speaks Basque", agent=None)
    api.remember("To renew the permit, go to the town hall", kind="procedural")
    api.remember("The passport is in the blue drawer", expires_at="2999-01-01T00:00:00Z")
    api.remember("The shop opens at nine", None)
    api.ok("tool-runs", user="a", task_type="brew tea", tools=["boil"], success=True, duration_ms=5)
    tool(api, "store_memory", text="Drives a green tractor")
    mem0(api, "v3/memories/add/", user_id="a", infer=False, messages=[{"role": "user", "content": "Ran the marathon"}])
    api.load("- Plays the oboe\n- Collects old maps")
    api.load("text,date\nOwns a kayak,2019-05-01")
    api.load([{"memory": "Reads Icelandic sagas"}])
    api.load([{"type": "entity", "name": "Ines", "entityType": "person", "observations": ["Builds violins"]}])
    stored = texts(api.facts())
    assert len(stored) == 13

    let_years_pass()

    assert texts(api.facts()) == stored
    assert all(0 < memory["importance"] < 0.1 for memory in api.facts())
    assert "faded" not in decay(YEARS + 32)
    asked = {"Which instrument?": "Plays the oboe", "When does the shop open?": "The shop opens at nine"}
    assert {query: api.recall(query)[0]["text"] for query in asked} == asked
    assert "peanuts" in api.ok("context", user="a", query="Plan a trip")["text"]


def test_what_the_caller_marked_as_passing_goes(api):
    api.remember("Saw a heron", kind="episodic")
    api.remember("Parked on level 3", importance=0.49)
    api.ok("episodes", user="a", request="Book a table", action="Phoned", outcome="Full", success=False)
    tool(api, "store_memory", text="Is waiting for a parcel", importance=0.4)
    api.load("text,kind,importance\nWent to the fair,episodic,\nThe kettle is on,,0.2")
    assert len(api.facts()) == 6

    let_years_pass()

    assert api.facts(status=["active", "archived"]) == []


def test_the_reader_keeps_what_stays_true_whatever_it_calls_it(api):
    lasting = [
        "I drive a Volvo.",
        "I was born in Lisbon in 1985.",
        "I grew up in Cork.",
        "I've never eaten meat.",
        "I studied physics at Leeds.",
        "The staging server is at 10.0.0.4.",
        "Priya is the team lead at Acme.",
    ]
    api.learn(*lasting, "I adopted a greyhound called Biscuit last Saturday.", "I had a heart attack last week.")
    stored = texts(api.facts())
    api.learn("I visited Borealis yesterday.", "I painted the fence last weekend.")
    assert (len(stored), len(api.facts())) == (9, 11)

    let_years_pass()

    assert texts(api.facts()) == stored


def test_of_a_models_facts_only_episodes_and_passing_context_go(api, model):
    facts = {
        "User keeps bees": ("fact", 0.4),
        "User got married to Sam": ("event", 0.7),
        "User has asthma": ("state", 0.4),
        "User saw a heron": ("event", 0.6),
        "User is waiting at the gate": ("state", 0.4),
    }
    records = [{"text": text, "sort": sort, "importance": weight} for text, (sort, weight) in facts.items()]
    model.chat = lambda request: {"facts": records, "summary": ""}
    api.learn("I keep bees. I got married to Sam. I have asthma. I saw a heron. I am waiting at the gate.")
    assert len(api.facts()) == 5

    let_years_pass()

    assert set(texts(api.facts())) == set(list(facts)[:3])


@pytest.mark.parametrize("passing", [{"kind": "episodic"}, {"importance": 0.3}])
def test_a_fact_does_not_go_with_a_passing_memory_that_it_repeats_or_that_replaced_it(api, passing):
    api.remember("I keep bees.", **passing)
    api.remember("I keep bees.")
    api.remember("I live in Porto.")
    api.remember("I live in Graz.", **passing)

    let_years_pass()

    assert sorted(texts(api.facts())) == ["I keep bees.", "I live in Graz."]


def test_a_learned_memory_stays_once_it_is_written_or_corrected_directly(api):
    api.learn("I went to a Japanese class yesterday.", "I painted the fence last weekend.")
    fence, japanese = api.facts()
    api.patch(f"memories/{fence['id']}", text="The fence is painted every spring")
    api.remember(japanese["text"], kind=japanese["kind"])

    let_years_pass()

    assert [memory["id"] for memory in api.facts()] == [fence["id"], japanese["id"]]


def test_the_replacement_of_a_faded_fact_is_not_taken_for_passing(api):
    old = api.remember("Drives a Volvo")
    decay(300)

    tool(api, "replace_memory", id=old["id"], text="Drives a Saab")

    assert [(memory["text"], memory["importance"]) for memory in api.facts()] == [("Drives a Saab", 0.6)]


def test_a_fact_that_a_model_put_away_stays_in_the_archive_and_an_undone_one_does_not(api):
    fact, episode = api.remember("Keeps bees"), api.remember("Saw a heron", kind="episodic")
    for memory in (fact, episode):
        tool(api, "delete_memory", id=memory["id"])
    api.ok(f"runs/{api.learn('I drive a Volvo.')['id']}/undo")

    let_years_pass()

    assert texts(api.facts(status="archived")) == ["Keeps bees"]
    forecast = api.get(f"memories/{fact['id']}/fading").json()
    assert (forecast["deleted_on"], forecast["kept_because"]) == (None, "it is a standing fact")


def test_unpinning_in_the_archive_leaves_time_to_restore(api):
    memory = api.remember("Saw a heron", kind="episodic", pinned=True)
    tool(api, "delete_memory", id=memory["id"])
    with all_tenants("sweep"):
        Memory.objects.update(archived_at=timezone.now() - timedelta(days=90))

    api.patch(f"memories/{memory['id']}", pinned=False)

    assert ("deleted" in decay(29), "deleted" in decay(31)) == (False, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "recalls", "fate"),
    [
        ({}, 0, []),
        ({"kind": "episodic"}, 2, []),
        ({"kind": "episodic"}, 0, ["archived_on", "deleted_on"]),
        ({"importance": 0.3}, 1, ["archived_on", "deleted_on"]),
        ({"importance": 0.05}, 0, ["archived_on", "deleted_on"]),
        ({"kind": "episodic", "expires_in": 40}, 0, ["deleted_on"]),
        ({"pinned": True, "expires_in": 900}, 0, ["deleted_on"]),
    ],
)
def test_the_forecast_comes_true(api, fields, recalls, fate):
    fields = dict(fields)
    if days := fields.pop("expires_in", 0):
        fields["expires_at"] = (timezone.now() + timedelta(days=days)).isoformat()
    memory = api.remember("Saw a heron", **fields)
    for _ in range(recalls):
        api.recall("heron")

    forecast = api.get(f"memories/{memory['id']}/fading").json()

    assert [name for name in ("archived_on", "deleted_on") if forecast[name]] == fate
    assert bool(forecast["kept_because"]) == (not fate)
    for place, name in enumerate(fate):
        due = (datetime.fromisoformat(forecast[name]) - timezone.now()) / timedelta(days=1)
        if due > 0:
            decay(due - 0.1)
            assert status(api, memory) == ["active", "archived"][place]
        decay(due + 0.1 * (place + 1))
        assert status(api, memory) == name.removesuffix("_on")
    let_years_pass()
    assert status(api, memory) == ("deleted" if fate else "active")
