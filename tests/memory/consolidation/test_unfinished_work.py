"""Every message and every clause is read in the end."""

import io

import pytest
from django.core.management import call_command

from benchmarks.stub import Raw
from memory.consolidation import transcripts, worker
from tests.support import run_jobs, texts, verdicts


@pytest.fixture
def undone(api, parrot, monkeypatch):
    """A run that learned from its first message, failed at the second, and was undone."""
    monkeypatch.setattr(transcripts, "PIECE_CHARACTERS", 1)
    parrot.chat = lambda request: Raw({}, 401) if "chess" in str(request["messages"]) else parrot.parrot(request)
    run = api.learn("I keep bees.", "I play chess.")
    assert (run["status"], texts(api.facts())) == ("failed", ["I keep bees."])
    assert api.ok(f"runs/{run['id']}/undo")["status"] == "undone"
    parrot.chat = parrot.parrot
    return run["id"]


def test_an_undone_failed_run_goes_on_where_it_failed(api, undone):
    assert api.ok(f"runs/{undone}/retry", wait=True)["status"] == "succeeded"

    assert texts(api.facts()) == ["I play chess."]
    api.ok(f"runs/{undone}/undo")
    assert api.post(f"runs/{undone}/retry").status_code == 409


def test_the_command_takes_it_up_too_here_and_after_a_move(api, outsider, undone):
    outsider.load(api.export())

    for client in (api, outsider):
        call_command("consolidate", f"--tenant={client.tenant}", stdout=io.StringIO())
        assert texts(client.facts()) == ["I play chess."]


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["Is that so? ", "The sky is wide; ", "Fine.\n"])
def test_a_fact_at_the_end_of_a_very_long_message_is_learned(api, filler):
    run = api.learn(filler * 400 + "\nI am allergic to penicillin.")

    assert (run["status"], texts(api.facts())) == ("succeeded", ["I am allergic to penicillin."])


def test_many_facts_in_one_message_are_committed_in_batches_and_each_once(api, monkeypatch):
    monkeypatch.setattr(worker, "BATCH", 2)
    monkeypatch.setattr(worker, "PIECE_SECONDS", 0)
    said = ["I keep bees.", "I play chess.", "I speak Czech.", "I drive a Volvo.", "I live in Graz."]
    api.say(" ".join(said))
    run = api.ok("sessions/end", user="a", session="s")["run"]

    run_jobs()

    run = api.get(f"runs/{run['id']}").json()
    assert (run["status"], verdicts(run), texts(api.facts())) == ("succeeded", ["add"] * 5, said[::-1])
