import io

import pytest
from django.test import Client

from agents.access.actor import Actor
from agents.scope import all_tenants
from memory import tasks
from memory.models import ImportJob, UploadPart
from memory.transfer import jobs, progress, uploads
from tests.support import Api, at_once, tables_holding, texts

TABLE = "role,content\n" + "".join(f"user,Note {number}\n" for number in range(5)) + "user,My word is quokka\n"


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(progress, "BATCH", 2)
    monkeypatch.setattr(uploads, "PART", 16)
    monkeypatch.setattr(jobs, "SLICE_SECONDS", -1)


def take_turn(api):
    with all_tenants("sweep"):
        job = ImportJob.objects.latest("pk")
    tasks.run_import(api.tenant.pk, job.pk)
    return api.get(f"imports/{job.uuid}").json()


def test_a_job_goes_on_in_turns_with_progress_and_then_drops_its_file(api, small_steps):
    assert api.upload(TABLE, wait=False).status_code == 202

    turns = [take_turn(api) for _ in range(4)]

    assert [(job["status"], job["done"], job["total"]) for job in turns[::3]] == [("queued", 2, 6), ("succeeded", 6, 6)]
    assert (turns[-1]["counts"]["messages"], turns[-1]["counts"]["known"]) == (6, 0)
    assert api.get("sessions/imported", user="a").json()["ended_at"]
    with all_tenants("sweep"):
        assert not UploadPart.objects.exists()


def test_an_interrupted_command_goes_on_where_it_stopped(api, small_steps):
    def run():
        return jobs.import_file(Actor(api.tenant.pk, "shell"), io.BytesIO(TABLE.encode()), user="a", agent="default")

    next(run())

    assert [job.done for job in run()] == [4, 6, 6]
    assert (len(api.transcript(session="imported")), len(api.get("imports", user="a").json()["results"])) == (6, 1)


def test_a_form_carries_the_file_and_its_options(api):
    form = {"file": io.BytesIO(b"- Keeps bees"), "user": "a", "wait": "true"}

    job = Client().post("/api/v1/imports", form, headers={"Authorization": f"Bearer {api.key}"}).json()

    assert (job["status"], texts(api.facts())) == ("succeeded", ["Keeps bees"])


def test_only_its_owner_sees_or_starts_a_job(api, outsider):
    job = api.load("- Keeps bees")

    for stranger in (outsider, Api(user="b")):
        answers = [
            stranger.get(f"imports/{job['id']}"),
            stranger.get(f"imports/{job['id']}/skipped"),
            stranger.delete(f"imports/{job['id']}"),
        ]
        assert [answer.status_code for answer in answers] == [404] * 3
    assert Api(user="b").upload("- Mine").status_code == Api(scopes=["read"]).upload("- Mine").status_code == 403


@pytest.mark.parametrize(("route", "body"), [("erase", {}), ("forget", {"query": "quokka"})])
def test_a_job_in_flight_does_not_store_what_was_just_forgotten_or_erased(api, use_embedder, route, body):
    api.say("My word is quokka")
    stub = use_embedder()
    answer = stub.embeddings
    stub.embeddings = [lambda request: at_once(lambda: api.ok(route, user="a", **body)) and answer(request)] + [
        answer
    ] * 9
    api.upload(TABLE, wait=False)
    with all_tenants("sweep"):
        job = ImportJob.objects.get()

    tasks.run_import(api.tenant.pk, job.pk)

    assert tables_holding("quokka") == []
    assert bool(api.get("users").json()["results"]) == (route == "forget")
