import io
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone
from django_q.models import Schedule

from agents.scope import all_tenants
from memory import tasks
from memory.models import DecayRun, Memory
from tests.support import at_once, tables_holding, texts


def decay(days, *options):
    output = io.StringIO()
    call_command("decay", f"--now={(timezone.now() + timedelta(days=days)).isoformat()}", *options, stdout=output)
    return {words: int(count) for count, words in re.findall(r"^ +(\d+)  (\w+)", output.getvalue(), re.M) if int(count)}


def importance(api, memory):
    return api.get(f"memories/{memory['id']}").json()["importance"]


def test_each_kind_fades_at_its_rate_once_idle_for_thirty_days(api):
    kinds = {"episodic": 0.95, "semantic": 0.995, "procedural": 0.998}
    old = {"occurred_at": "2001-01-01T00:00:00Z", "reconcile": False}
    memories = [api.remember(f"Something {kind}", kind=kind, **old) for kind in kinds]
    assert decay(29) == {"memories": 3}

    assert decay(40)["faded"] == 3

    assert [importance(api, memory) for memory in memories] == pytest.approx(
        [0.6 * rate**10 for rate in kinds.values()], rel=1e-4
    )


def test_the_outcome_does_not_depend_on_how_often_it_ran(api, outsider):
    often, once = (client.remember("Saw a heron", kind="episodic") for client in (api, outsider))
    for day in range(28, 75, 4):
        decay(day, "--tenant=acme")
    assert importance(outsider, once) == 0.6

    decay(80)

    assert importance(api, often) == pytest.approx(importance(outsider, once), rel=1e-4)
    assert len(api.facts(status="archived")) == len(outsider.facts(status="archived")) == 1


def test_what_is_pinned_asked_for_critical_or_often_used_never_fades(api):
    api.remember("Saw a heron", kind="episodic", pinned=True)
    api.remember("Had surgery", kind="episodic", importance=0.8)
    api.patch(
        f"memories/{api.ok('chat', user='a', message='Remember that I sail')['memories'][0]['id']}", importance=0.05
    )
    api.remember("Met Oriol", kind="episodic", id="used")
    api.say("Words stay too.")
    for _ in range(3):
        api.ok("recall", user="a", query="Oriol", limit=1)
    before = api.memories()

    decay(100_000)

    assert api.memories() == before


def test_use_restores_what_had_faded(api):
    memory = api.remember("Saw a heron", kind="episodic")
    decay(50)

    api.recall("heron")

    assert importance(api, memory) == 0.6


def test_a_faded_memory_is_archived_can_be_restored_and_is_then_deleted(api):
    api.learn("I visited Borealis yesterday.")
    kept = api.remember("Saw a heron", kind="episodic")
    assert decay(70)["archived"] == 2
    assert [(memory["kind"], memory["outdated"]) for memory in api.recall("Borealis heron", touch=False)] == [
        ("excerpt", False)
    ]
    assert "Archived" in api.get(f"memories/{kept['id']}/history").json()["decisions"][-1]["reason"]
    assert "deleted" not in decay(99)

    assert api.ok(f"memories/{kept['id']}/restore")["importance"] == 0.6
    api.patch(f"memories/{kept['id']}", pinned=True)

    assert decay(101)["deleted"] == 1
    assert (texts(api.facts()), api.facts(status="archived")) == (["Saw a heron"], [])
    assert api.get("entities", user="a", entity="Borealis").json()["results"] == []


def test_what_has_expired_is_removed_and_its_words_become_outdated(api):
    api.learn("I am staying in Tromsø.")
    api.patch(f"memories/{api.facts()[0]['id']}", expires_at=timezone.now().isoformat(), pinned=True)
    api.ok("scratchpad", user="a", session="s", key="word", value="quokka", ttl_seconds=60)
    tasks.sweep()
    assert [(memory["kind"], memory["outdated"]) for memory in api.memories()] == [("excerpt", True)]

    assert decay(1) == {"memories": 2, "expired": 1, "scratchpad": 1}

    assert tables_holding("quokka") == []


def test_retention_takes_messages_and_excerpts_and_leaves_what_was_learned(api):
    api.patch("agents/default", retention_days=7)
    said = ["I keep bees.", "Is a quokka a rodent?"]
    api.say(*said)
    api.end()
    assert "messages" not in decay(6)

    assert decay(8)["messages"] == 2

    assert (texts(api.memories()), tables_holding("quokka"), api.say(*said)["stored"]) == (["I keep bees."], [], 0)


def test_a_dry_run_counts_the_same_and_changes_nothing(api):
    api.patch("agents/default", fade_after_days=0, fade_semantic=0.5)
    api.remember("Likes tea", importance=0.4)
    api.remember("Saw a heron", kind="episodic")
    api.remember("Has a cold", expires_at=(timezone.now() + timedelta(days=1)).isoformat())
    before = api.memories()

    preview = decay(5, "--dry-run")

    assert api.memories() == before
    assert preview == decay(5) == {"memories": 3, "faded": 2, "archived": 1, "expired": 1}


def test_fading_steps_over_a_row_that_a_writer_holds(api):
    api.remember("Likes tea")
    api.remember("Plays chess")

    with all_tenants("sweep"):
        Memory.objects.select_for_update().get(text="Likes tea")
        [report] = at_once(lambda: decay(40))

    assert report["faded"] == 1


def test_the_cluster_runs_it_at_three_and_keeps_the_report(api):
    api.remember("Has a cold", expires_at="2020-01-01T00:00:00Z")
    tasks.install_schedules()
    tasks.decay()
    with all_tenants("sweep"):
        run = DecayRun.objects.get()

    tasks.continue_decay(run.tenant_id, run.pk)

    assert f"{Schedule.objects.get(func='memory.tasks.decay').next_run:%H:%M}" == "03:00"
    with all_tenants("sweep"):
        assert DecayRun.objects.get(finished_at__isnull=False).counts["expired"] == 1
