import threading
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from django_q.models import OrmQ
from django_q.signing import SignedPackage

from agents.jobs import slices
from agents.jobs.brokers import BULK, LIVE, broker_for
from agents.jobs.queue import backlog_by_tenant
from agents.scope import all_tenants
from benchmarks.installation import eventually
from memory import tasks
from memory.buffers.summary import SUMMARIZE
from memory.consolidation import worker
from memory.conversations.run_queue import CONSOLIDATE
from memory.models import ConsolidationRun, DecayRun
from tests.support import at_once, run_jobs, texts


@pytest.fixture(params=["postgres", "redis"])
def any_broker(request, database, settings):
    if request.param == "redis":
        settings.BROKER_URL = request.getfixturevalue("cache_server").url


def drain(*lanes):
    broker, taken = broker_for(), []
    broker.lanes = lanes
    while batch := broker.dequeue():
        taken += [SignedPackage.loads(payload) for _, payload in batch]
    return taken


def test_tenants_take_turns_however_much_one_has_queued(any_broker):
    for tenant, row in [*((1, row) for row in range(4)), (2, 0), (3, 0), (2, 1)]:
        CONSOLIDATE.enqueue(tenant, row)
    assert backlog_by_tenant() == {1: 4, 2: 2, 3: 1}

    assert [task["args"] for task in drain(LIVE)] == [(1, 0), (2, 0), (3, 0), (1, 1), (2, 1), (1, 2), (1, 3)]


@pytest.mark.slow
def test_an_import_and_the_learning_from_it_stay_out_of_the_way_of_conversations(any_broker, api, outsider):
    outsider.upload([{"session": str(number), "role": "user", "content": "I ski."} for number in range(3)], wait=False)
    [job] = drain(BULK)
    tasks.run_import(*job["args"])
    api.say("I keep bees.")
    api.ok("sessions/end", user="a", session="s")

    assert [task["args"][0] for task in drain(LIVE)] == [api.tenant.pk]
    assert [task["args"][0] for task in drain(BULK)] == [outsider.tenant.pk] * 3
    tasks.sweep()  # which takes them all for lost
    assert [len(drain(lane)) for lane in (LIVE, BULK)] == [1, 3]


def test_nobody_is_woken_for_what_is_rolled_back(any_broker):
    with transaction.atomic():
        CONSOLIDATE.enqueue(1, 1)
        transaction.set_rollback(True)

    assert drain(LIVE) == []


def test_postgresql_stands_in_while_redis_is_down(database, cache_server, settings):
    settings.BROKER_URL = cache_server.url
    CONSOLIDATE.enqueue(1, 1)
    assert not OrmQ.objects.exists()

    cache_server.kill()
    cache_server.wait()
    CONSOLIDATE.enqueue(1, 2)

    assert [task["args"] for task in drain(LIVE)] == [(1, 2)]


def test_one_tenants_backlog_does_not_hide_that_anothers_wake_up_was_lost(api, outsider):
    for client in (api, outsider):
        client.say("I keep bees.")
        client.ok("sessions/end", user="a", session="s")
    OrmQ.objects.all().delete()
    for row in range(tasks.LONG_QUEUE + 1):
        SUMMARIZE.enqueue(outsider.tenant.pk, row)

    tasks.sweep()

    assert backlog_by_tenant() == {api.tenant.pk: 1, outsider.tenant.pk: tasks.LONG_QUEUE + 1}


def test_a_night_of_decay_whose_worker_died_is_taken_up_again(api):
    tasks.decay()
    OrmQ.objects.all().delete()
    with all_tenants("sweep"):
        DecayRun.objects.update(created_at=timezone.now() - timedelta(hours=1))

    tasks.sweep()
    run_jobs()

    with all_tenants("sweep"):
        assert DecayRun.objects.get().finished_at


def test_a_run_keeps_its_lease_for_as_long_as_the_model_takes(api, model, monkeypatch):
    def due_at():
        with all_tenants("sweep"):
            return ConsolidationRun.objects.get().due_at

    def wait_for_renewal():
        first = due_at()
        renewed.append(eventually(lambda: due_at() > first, 20))

    monkeypatch.setattr(slices, "RENEW_SECONDS", 0.05)
    renewed, threads = [], threading.active_count()
    model.chat = lambda request: at_once(wait_for_renewal) and {"facts": [], "summary": ""}

    assert (api.learn("I keep bees.")["status"], renewed) == ("succeeded", [True])
    eventually(lambda: threading.active_count() <= threads)


def test_a_stopping_worker_hands_its_run_back(api, monkeypatch):
    api.say("I keep bees.")
    run = api.ok("sessions/end", user="a", session="s")["run"]
    with monkeypatch.context() as patch:
        patch.setattr(slices, "stopping", flag := slices.SharedFlag())
        flag.set()
        worker.execute(*drain(LIVE)[0]["args"])
    assert api.get(f"runs/{run['id']}").json()["status"] == "queued"

    run_jobs()

    assert texts(api.facts()) == ["I keep bees."]
