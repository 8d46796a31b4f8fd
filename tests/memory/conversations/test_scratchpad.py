import pytest
from django.utils import timezone

from agents.scope import all_tenants
from memory.models import ScratchEntry
from tests.support import Api, tables_holding

WHERE = {"user": "a", "session": "s"}


def values(api, **where):
    return {entry["key"]: entry["value"] for entry in api.get("scratchpad", **WHERE | where).json()["results"]}


@pytest.mark.parametrize("value", [{"seats": [1, 2]}, "text", 0, False, None])
def test_any_json_value_is_kept_for_its_owner_alone(api, outsider, value):
    api.ok("scratchpad", **WHERE, key="k", value="old")
    api.ok("scratchpad", **WHERE, key="k", value=value)

    assert values(api) == {"k": value}
    assert values(api, user="b") == values(api, session="t") == values(outsider) == {}
    assert Api(user="b").get("scratchpad", **WHERE).status_code == 403


def test_an_expired_value_is_neither_returned_nor_shown(api):
    api.ok("scratchpad", **WHERE, key="gate", value="B12", ttl_seconds=60)
    assert "B12" in api.ok("context", **WHERE, query="Hello")["text"]

    with all_tenants("sweep"):
        ScratchEntry.objects.update(expires_at=timezone.now())

    assert (values(api), api.ok("context", **WHERE, query="Hello")["text"]) == ({}, "")


@pytest.mark.parametrize("route", ["sessions/end", "forget"])
def test_it_goes_with_its_session_even_one_with_no_messages(api, route):
    api.ok("scratchpad", **WHERE, key="word", value="quokka")

    api.ok(route, **WHERE)

    assert tables_holding("quokka") == []


def test_forgetting_a_fact_takes_the_notes_that_repeat_it(api):
    memory = api.remember("My passport number is ZX-4417")
    api.ok("scratchpad", **WHERE, key="booking", value={"document": "ZX-4417"})
    api.ok("scratchpad", **WHERE, key="gate", value="B12")

    api.delete(f"memories/{memory['id']}")

    assert values(api) == {"gate": "B12"}


@pytest.mark.parametrize(
    "bad", [{"ttl_seconds": 0}, {"ttl_seconds": 1e12}, {"value": "x" * 20_000}, {"value": "\0"}, {"key": "third"}]
)
def test_what_is_past_a_limit_is_refused(api, settings, bad):
    settings.MAX_SCRATCH_KEYS = 1
    api.ok("scratchpad", **WHERE, key="k", value=1)

    assert api.post("scratchpad", **WHERE | {"key": "k", "value": 2} | bad).status_code == 400
    assert values(api) == {"k": 1}
