"""A marker goes in by every way, and is then found in no table, cache or log."""

import json
import logging

import pytest
from django.contrib.auth.models import User
from django.core.cache import caches
from django.core.management import call_command

from agents.models import Membership
from agents.scope import all_tenants
from benchmarks.stub import Raw, calls
from config.logs import Discreet
from memory import tasks
from memory.consolidation import tidying
from memory.models import ImportJob, Session
from tests.support import Api, at_once, tables_holding, texts

MARKER, USER = "zx77mark", "person-qv41"


def plant(api, model):
    where = {"user": USER, "session": "s"}
    api.ok(
        "agents", name="coach", extractor="rules", buffer="composite", buffer_tiers=["cache", "summary"], buffer_turns=1
    )
    api.patch("agents/default", buffer="summary", buffer_turns=1)
    api.remember("Tomas plays chess", user=USER)
    api.learn(f"My friend Tomas works at {MARKER.title()}.", user=USER, agent="coach")
    api.say(f"Is {MARKER} valid?", *(f"Move box {number}" for number in range(10)), user=USER, agent="coach")
    api.say(
        {"role": "system", "content": f"Known: {MARKER}"},
        {"role": "tool", "content": json.dumps({"a": MARKER})},
        user=USER,
    )
    api.remember(f"The passport is {MARKER}", user=USER, agent=None, id="passport", tags=[MARKER])
    api.remember("Has a document", user=USER, metadata={"number": MARKER})
    api.patch(f"memories/{api.remember(f'The gate code is {MARKER}', user=USER)['id']}", text="The gate has a bell")
    api.ok("scratchpad", **where, key="note", value={"number": MARKER})
    api.ok("episodes", user=USER, request=f"Renew {MARKER}", action="Phoned", outcome="Done", success=True)
    api.ok("tool-runs", user=USER, task_type=f"renew {MARKER}", tools=["phone"], success=True, duration_ms=1)
    api.load(f"- Carries {MARKER} in a wallet", user=USER)
    model.chat = [calls(("store_memory", {"text": f"Their visa is {MARKER}"})), f"Noted, {MARKER}.", f"{MARKER} it is."]
    api.ok("chat", **where, message=f"My visa is {MARKER}. It rains here.")
    api.ok("chat", **where, message=f"Remember that my badge is {MARKER}")
    api.say(*(f"Lift crate {number}" for number in range(10)), user=USER)
    model.chat = f"They mentioned {MARKER}."
    with all_tenants("sweep"):
        session = Session.objects.get(
            external_id="s", collection__agent__name="default", collection__user__external_id=USER
        )
    tasks.summarize(api.tenant.pk, session.pk)
    model.chat = lambda request: (
        Raw({"error": {"message": MARKER}}, 401) if len(model.requests) % 2 else f"No JSON for {MARKER}"
    )
    for attempt in range(2):
        api.say(f"Attempt {attempt} names {MARKER}", user=USER, session=f"failed-{attempt}")
        run = api.ok("sessions/end", user=USER, session=f"failed-{attempt}")["run"]
        with all_tenants("sweep"):
            key = tasks.ConsolidationRun.objects.get(uuid=run["id"]).pk
        tasks.consolidate(api.tenant.pk, key)
    api.say(f"Privately, {MARKER}", user=USER, session="hidden", incognito=True)
    api.upload(f"- Waiting with {MARKER}", user=USER, wait=False)
    Api(user=USER)


@pytest.fixture
def planted(api, model, caplog):
    caplog.set_level(logging.INFO)
    caplog.handler.setFormatter(Discreet())
    plant(api, model)
    stores = "consolidationrun decision entity memory mention message posting procedure scratchentry session uploadpart"
    assert tables_holding(MARKER) == [f"memory_{store}" for store in stores.split()]


def waiting_import():
    with all_tenants("sweep"):
        return ImportJob.objects.get(status="queued").pk


def traces(marker, caplog):
    cached = [alias for alias in caches if marker in repr(caches[alias]._cache)]
    return tables_holding(marker) + cached + ["log"] * (marker in caplog.text)


def test_forgetting_a_description_leaves_no_trace_and_keeps_the_rest(api, planted, caplog):
    preview = api.ok("forget", user=USER, query=MARKER, all_matches=True, dry_run=True)

    forgotten = api.ok("forget", user=USER, query=MARKER, all_matches=True)
    tasks.run_import(api.tenant.pk, waiting_import())

    assert traces(MARKER, caplog) == []
    assert (forgotten["receipt"], forgotten["messages"]) == (preview["receipt"], preview["messages"])
    assert {"summaries", "model_outputs", "scratchpad_entries", "entities"} < forgotten["receipt"].keys()
    assert set(texts(api.facts(USER))) == {"Tomas plays chess", "The gate has a bell"}
    assert api.recall("rain", user=USER)[0]["text"] == "[forgotten] It rains here."


def test_erasing_a_user_takes_their_id_too(api, planted, caplog):
    api.remember("Keeps bees", user="b")

    call_command("erase_user", "--tenant=acme", f"--user={USER}", "--yes")

    assert traces(MARKER, caplog) == traces(USER, caplog) == []
    assert not [key for key in caches["default"]._cache if ":requests:" not in key]
    assert texts(api.facts("b")) == ["Keeps bees"]


def test_erasing_a_tenant_takes_its_name_keys_and_accounts(api, outsider, planted, caplog):
    outsider.remember("Keeps bees")
    with all_tenants("sweep"):
        for name, tenants in (("only-acme", [api.tenant]), ("both", [api.tenant, outsider.tenant])):
            account = User.objects.create(username=name)
            Membership.objects.bulk_create(Membership(tenant=tenant, account=account) for tenant in tenants)
    assert api.post("erase-tenant", tenant="rival").status_code == 404
    assert Api(scopes=["erase"]).post("erase-tenant", tenant="acme").status_code == 403

    api.ok("erase-tenant", tenant="acme")

    assert traces(MARKER, caplog) == traces(USER, caplog) == tables_holding("acme") == []
    assert (api.get("users").status_code, texts(outsider.facts()), User.objects.get().username) == (
        401,
        ["Keeps bees"],
        "both",
    )


def test_a_failing_task_or_request_logs_and_keeps_no_words(api, caplog, monkeypatch, client):
    def fail(*args, **kwargs):
        raise ValueError(MARKER)

    caplog.handler.setFormatter(Discreet())
    monkeypatch.setattr(tidying, "tidy", fail)
    monkeypatch.setattr("memory.api.users.access_user", fail)
    client.raise_request_exception = False

    with pytest.raises(RuntimeError) as raised:
        tasks.tidy(1, 1)
    client.get(f"/api/v1/users/{USER}", headers={"Authorization": f"Bearer {api.key}"})

    assert MARKER not in repr([raised.value, raised.value.__context__])
    assert (caplog.text.count("\nValueError"), MARKER in caplog.text, USER in caplog.text) == (2, False, False)


def test_a_summary_and_the_profile_lose_one_fact_and_keep_the_other(api):
    api.patch("agents/default", buffer="summary", buffer_turns=1)
    api.say(
        "My friend Tomas has passport ZX-MARK-77.",
        "My friend Tomas plays chess.",
        *(f"Move box {n}" for n in range(10)),
    )
    api.end()
    passport = api.recall("passport", kinds=["semantic"])[0]["id"]
    api.patch(f"memories/{passport}", pinned=True)

    api.delete(f"memories/{passport}")

    assert tables_holding("ZX-MARK-77") == []
    assert "chess" in api.get("window", user="a", session="s").json()["summary"]


def test_the_graph_loses_only_what_the_memory_alone_supported(api):
    job = api.remember("My sister Ines works at Borealis")
    api.remember("My sister Ines lives in Faro")

    api.delete(f"memories/{job['id']}")

    assert tables_holding("Borealis") == []
    assert {"Ines", "Faro"} <= {entity["name"] for entity in api.get("entities", user="a").json()["results"]}


def test_a_description_is_found_by_its_words_and_near_misses_stay(api):
    api.remember("Device A is a Synology NAS")
    api.remember("Device B is a Raspberry Pi")

    forgotten = api.ok("forget", user="a", query="Device A Synology", all_matches=True)

    assert texts(forgotten["memories"]) == ["Device A is a Synology NAS"]
    assert texts(forgotten["similar"]) == texts(api.facts()) == ["Device B is a Raspberry Pi"]


def test_another_telling_goes_but_a_different_statement_stays(api):
    api.learn("I drink green tea.")
    api.say(
        "I drink green tea!",
        "My sister drinks green tea.",
        {"role": "assistant", "content": "Tea has caffeine."},
        session="t",
    )

    api.delete(f"memories/{api.facts()[0]['id']}")

    assert api.transcript(session="t") == ["[forgotten]", "My sister drinks green tea.", "Tea has caffeine."]


def test_neither_a_replay_nor_an_import_brings_it_back_but_telling_it_again_does(api):
    first = api.remember("My word is quokka", id="word")
    api.patch(f"memories/{first['id']}", text="My word is wombat")
    api.delete(f"memories/{first['id']}")

    replayed = api.post("memories", user="a", text="My word is quokka", id="word")
    api.upload("- my word is quokka")
    api.load([{"role": "user", "content": "Hello. My word is wombat.", "at": "2020-01-01"}])

    assert (replayed.status_code, replayed.json()["id"], replayed.json()["status"]) == (200, first["id"], "forgotten")
    assert tables_holding("quokka") == tables_holding("wombat") == []
    assert api.transcript(session="imported") == ["Hello. [forgotten]"]
    api.remember("My word is quokka")
    api.remember("Plays chess", id="word")
    assert texts(api.facts()) == ["Plays chess", "My word is quokka"]


def test_a_rotated_secret_keeps_keys_replays_and_tombstones_working(api, settings):
    api.say("My word is quokka")
    api.remember("Owns a wombat", id="pet")
    api.ok("forget", user="a", query="quokka")
    api.ok("forget", user="a", query="wombat")

    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new" * 20, [settings.SECRET_KEY]

    assert (api.say("My word is quokka")["stored"], api.remember("Owns a wombat", id="pet")["status"]) == (
        0,
        "forgotten",
    )


def test_a_reply_in_flight_does_not_repeat_history_that_was_just_forgotten(api, model):
    api.ok("chat", user="a", session="s", message="My word is quokka.")
    forget = lambda: api.ok("forget", user="a", query="quokka")  # noqa: E731
    model.chat = lambda request: at_once(forget) and "Sure. You said quokka."

    assert api.ok("chat", user="a", session="s", message="Go on")["reply"] == "Sure. [forgotten]"
    assert tables_holding("quokka") == []


@pytest.mark.parametrize(
    "what", [{"session": "s"}, {"query": "Quuxitis", "all_matches": True}, {"session": "s", "message": "m"}]
)
def test_the_same_words_under_other_ids_are_not_imported_again(api, what):
    said = [
        {"role": "user", "content": "I have been diagnosed with Quuxitis."},
        {"role": "assistant", "content": "Sorry about the Quuxitis."},
    ]
    api.say(said[0] | {"id": "m"}, said[1])
    api.ok("forget", user="a", **what)

    api.load(said)

    assert tables_holding("Quuxitis") == []


def test_an_identifier_goes_from_other_sentences_and_stays_out_of_imports(api):
    api.say("Please book the flight with QW7788123. Window seat.")
    api.delete(f"memories/{api.remember('My passport number is QW7788123')['id']}")

    api.load([{"role": "assistant", "content": "Booked under QW7788123."}])

    assert (tables_holding("QW7788123"), api.transcript()) == ([], ["[forgotten] Window seat."])


def test_a_revision_a_label_and_a_procedure_stay_forgotten(api):
    api.patch(f"memories/{api.remember('Bank is Frobnitz')['id']}", text="Bank is Other")
    api.remember("Has an appointment", metadata={"doctor": "Dr Frobnitz"})
    report = {
        "user": "a",
        "task_type": "call Frobnitz",
        "tools": ["phone"],
        "success": True,
        "duration_ms": 1,
        "id": "1",
    }
    api.ok("tool-runs", **report)
    api.ok("forget", user="a", query="Frobnitz", all_matches=True)

    api.upload("- Bank is Frobnitz")
    api.ok("tool-runs", **report)

    assert (tables_holding("Frobnitz"), texts(api.facts())) == ([], ["Bank is Other"])
