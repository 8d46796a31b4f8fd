import io
from datetime import timedelta
from functools import partial

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from django_q.models import OrmQ

from agents.scope import all_tenants
from benchmarks.stub import Raw
from memory import tasks
from memory.models import ConsolidationRun, Session
from tests.support import at_once, tables_holding, texts


def deliver(times=1):
    """What the cluster does with the queue."""
    for queued in OrmQ.objects.all():
        at_once(*[partial(tasks.consolidate, *queued.args())] * times)
        queued.delete()


def runs(api):
    return api.get("runs", user="a").json()["results"]


def test_each_message_is_consolidated_once_however_often_the_job_arrives(api):
    api.say("I keep bees.")
    assert api.ok("sessions/end", user="a", session="s")["run"]["status"] == "queued"

    deliver(times=3)
    again = api.get(f"runs/{api.end()['id']}").json()

    assert (again["status"], again["decisions"]) == ("succeeded", [])
    assert [(fact["text"], fact["importance"]) for fact in api.facts()] == [("I keep bees.", 0.6)]


def test_an_idle_session_is_consolidated(api):
    api.say("I keep bees.")
    tasks.sweep()
    assert [run["trigger"] for run in runs(api)] == ["live"]

    with all_tenants("sweep"):
        Session.objects.update(active_at=timezone.now() - timedelta(minutes=31))
    tasks.sweep()
    deliver()

    assert [(run["trigger"], run["status"]) for run in runs(api)] == [("idle", "succeeded")]


@pytest.mark.parametrize(
    ("setting", "messages", "triggers"),
    [
        ("session", ["I keep bees.", *["ok"] * 50], ["eviction"]),
        ("session", ["I keep bees.", {"role": "assistant", "content": "Nice."}], ["live"]),
        ("exchange", ["I keep bees.", {"role": "assistant", "content": "Nice."}], ["exchange"]),
        ("off", ["I keep bees.", *["ok"] * 50], []),
    ],
)
def test_what_else_starts_a_run(api, setting, messages, triggers):
    api.patch("agents/default", consolidation=setting)

    api.say(*messages)
    deliver()

    assert [run["trigger"] for run in runs(api)] == triggers
    assert len(api.facts()) == len(triggers)


def test_an_agent_that_does_not_consolidate_learns_nothing_at_the_end_either(api):
    api.patch("agents/default", consolidation="off")

    assert api.learn("I keep bees.")["decisions"] == api.facts() == []


def test_a_run_whose_worker_died_is_taken_up_again(api):
    api.say("I keep bees.")
    api.ok("sessions/end", user="a", session="s")
    OrmQ.objects.all().delete()
    with all_tenants("sweep"):
        ConsolidationRun.objects.update(status="running", attempts=1, due_at=timezone.now())

    tasks.sweep()
    deliver()

    assert texts(api.facts()) == ["I keep bees."]


def test_a_passing_failure_shows_and_a_retry_completes_without_duplicates(api, parrot):
    parrot.chat = [Raw({}, 429), parrot.parrot]
    api.say("I keep bees.")
    api.ok("sessions/end", user="a", session="s")

    deliver()
    assert [(run["status"], "429" in run["error"]) for run in runs(api)] == [("retrying", True)]
    tasks.sweep()
    deliver()

    assert (runs(api)[0]["status"], texts(api.facts())) == ("succeeded", ["I keep bees."])


def test_a_failing_embedder_fails_the_run_and_the_shell_finishes_it_later(api, use_embedder):
    stub = use_embedder()
    working, stub.embeddings = stub.embeddings, Raw({}, 500)
    assert api.learn("I live in Porto.")["status"] == "failed"
    with pytest.raises(CommandError, match="HTTP 500"):
        call_command("consolidate", tenant="acme")

    stub.embeddings, output = working, io.StringIO()
    call_command("consolidate", tenant="acme", stdout=output)

    assert "add 1" in output.getvalue()
    assert texts(api.facts()) == ["I live in Porto."]


@pytest.mark.parametrize("status", [401, 402])
def test_a_billing_error_gets_one_attempt_and_shows_in_the_health_check(api, parrot, client, status):
    parrot.chat = Raw({"error": {"message": "I keep bees"}}, status)

    run = api.learn("I keep bees.")

    assert (run["status"], len(parrot.requests)) == ("failed", 1)
    assert "bees" not in run["error"]
    assert client.get("/healthz").json()["status"] == "degraded"

    parrot.chat = parrot.parrot
    assert api.ok(f"runs/{run['id']}/retry", wait=True)["status"] == "succeeded"
    assert client.get("/healthz").json() == {"status": "ok"}
    assert api.post(f"runs/{run['id']}/retry").status_code == 409


def test_the_daily_token_cap_puts_work_off_until_tomorrow(api, parrot, settings):
    settings.DAILY_TOKEN_CAP = 100
    assert api.learn("I keep bees.")["status"] == "succeeded"

    run = api.learn("I play chess.")

    assert (run["status"], len(parrot.requests)) == ("retrying", 1)
    assert "limit of 100 tokens" in run["error"]


def test_a_run_in_flight_does_not_bring_back_what_is_forgotten_meanwhile(api, parrot):
    api.say("My word is quokka.")

    def forget_then_answer(request):
        at_once(lambda: api.ok("forget", user="a", session="s"))
        return parrot.parrot(request)

    parrot.chat = forget_then_answer
    api.end()

    assert tables_holding("quokka") == []
