"""A known id with other words is refused, and a true replay always succeeds."""

import json

import pytest

from agents.scope import all_tenants
from memory.models import Decision, Memory, ToolRun
from tests.support import tables_holding, texts

EPISODE = {"user": "a", "id": "e", "request": "Book a table", "action": "Phoned", "outcome": "Full", "success": False}
RUN = {"user": "a", "id": "r", "task_type": "brew tea", "tools": ["boil"], "success": True, "duration_ms": 5.5}


def write(api, text, **fields):
    return api.post("memories", **{"user": "a", "id": "one", "text": text} | fields)


@pytest.mark.parametrize("other", ["Likes coffee", "Likes tea, not", "likes tea"])
@pytest.mark.parametrize("owner", [{}, {"user": None}, {"agent": None}])
def test_a_memory_id_with_other_words_is_a_conflict(api, other, owner):
    first = write(api, "Likes tea", **owner).json()

    refused = write(api, other, **owner)

    assert (refused.status_code, list(refused.json()["error"]["fields"])) == (409, ["id"])
    assert write(api, " Likes tea\n", **owner).json() == first


def test_a_replay_succeeds_after_the_memory_was_edited_and_replaced(api):
    key = write(api, "I live in Porto.").json()["id"]
    for text in ("I live in Braga.", "I live in Faro."):
        api.patch(f"memories/{key}", text=text)
    api.remember("I live in Graz.")

    answers = [write(api, f"I live in {city}.") for city in ("Porto", "Faro", "Braga", "Graz")]

    assert [answer.status_code for answer in answers] == [200, 200, 409, 409]
    assert (answers[0].json()["id"], texts(api.facts())) == (key, ["I live in Graz."])


@pytest.mark.parametrize("masks_first", [True, False])
def test_a_replay_succeeds_whether_or_not_it_is_masked_now(api, masks_first):
    for masks, expected in ((masks_first, 201), (masks_first, 200), (not masks_first, 200)):
        api.patch("agents/default", mask_secrets=masks)
        assert write(api, "The router's password is Hunter2!x for now").status_code == expected
    assert write(api, "The modem's password is Hunter2!x for now").status_code == 409


def test_a_replay_succeeds_where_an_earlier_release_masked_more(api):
    write(api, "My order was stolen last week.")
    with all_tenants("sweep"):
        for model in (Memory, Decision):
            model.objects.update(text="My order was [secret] last week.")

    assert write(api, "My order was stolen last week.").status_code == 200


def test_forgotten_words_stay_out_and_their_id_is_free(api):
    api.delete(f"memories/{write(api, 'Owns a quokka').json()['id']}")

    assert write(api, "Owns a cat").status_code == 201
    assert write(api, "Owns a quokka").json()["status"] == "forgotten"
    assert write(api, "Owns a dog").status_code == 409
    assert tables_holding("quokka") == []


@pytest.mark.parametrize("change", [{"outcome": "Booked"}, {"success": True}, {"tools": ["phone"]}])
def test_an_episode_id_with_other_details_is_a_conflict(api, change):
    answers = [api.post("episodes", **EPISODE | body) for body in ({}, change, {})]

    assert ([answer.status_code for answer in answers], len(api.facts())) == ([201, 409, 200], 1)


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"task_type": "bake"}, {"tools": ["stir"]}, {"success": False}, {"duration_ms": 9}])
def test_a_tool_run_id_with_other_details_is_a_conflict_also_after_a_move(api, outsider, change):
    api.ok("tool-runs", **RUN)
    outsider.load(api.export())

    for client in (api, outsider):
        assert [client.post("tool-runs", **RUN | body).status_code for body in (change, {})] == [409, 200]
        assert [found["sample_size"] for found in client.get("procedures", user="a").json()["results"]] == [1]
        assert len(client.facts()) == 1


def test_a_tool_run_from_before_outcomes_were_kept_can_be_replayed(api):
    api.ok("tool-runs", **RUN)
    with all_tenants("sweep"):
        ToolRun.objects.update(success=None, duration_ms=None)

    assert api.post("tool-runs", **RUN).status_code == 200


def test_an_export_whose_id_is_taken_reports_the_record_and_goes_on(api, outsider):
    write(api, "Likes tea")
    api.remember("Keeps bees")
    write(outsider, "Likes coffee")

    job = outsider.load(json.loads(api.export()))

    assert [(skip["where"], "id" in skip["reason"]) for skip in job["skipped"]] == [("memories.0", True)]
    assert texts(outsider.facts()) == ["Keeps bees", "Likes coffee"]
