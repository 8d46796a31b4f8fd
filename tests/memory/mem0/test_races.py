"""Mem0's batches are all or nothing, its duplicate check holds in a race, and its searches are not cut."""

from functools import partial

import pytest

from agents.errors import Unavailable
from memory.store import index
from memory.store.vectors import count_waiting
from tests.memory.decay.test_standing_facts import mem0
from tests.support import at_once, texts


def add(api, *said, user="a"):
    messages = [{"role": "user", "content": text} for text in said]
    return mem0(api, "v3/memories/add/", user_id=user, infer=False, messages=messages).json()["results"]


def batch(api, method, *items):
    return mem0(api, "v1/batch/", method, memories=list(items)).status_code


@pytest.mark.parametrize(("last", "refusal"), [("Likes jam", 409), ("Said aloud", 400)])
def test_a_batch_update_whose_last_item_fails_changes_nothing(api, last, refusal):
    api.remember("Likes tea")
    api.remember("Likes jam")
    api.say("Said aloud")
    first, ids = api.remember("Skis", "b")["id"], {memory["text"]: memory["id"] for memory in api.memories()}
    before = api.memories(), api.memories("b")

    answer = batch(api, "PUT", {"memory_id": first, "text": "Skates"}, {"memory_id": ids[last], "text": "Likes tea"})

    assert (answer, (api.memories(), api.memories("b"))) == (refusal, before)


def test_a_batch_may_name_a_memory_twice_and_cross_another(api):
    first, second = (api.remember("Skis", user)["id"] for user in "ab")
    items = [{"memory_id": first, "text": "Skates"}, {"memory_id": second, "text": "Swims"}]
    items.append({"memory_id": first, "metadata": {"n": 1}})

    assert at_once(*(partial(batch, api, "PUT", *order) for order in (items, items[::-1]) * 2)) == [200] * 4

    assert [(memory["text"], memory["metadata"]) for memory in api.facts()] == [("Skates", {"n": 1})]


def test_a_batch_delete_across_users_is_all_or_nothing(api, monkeypatch):
    for user in "ab":
        api.learn("I keep bees. Is that hard?", user=user)
    items = [{"memory_id": api.facts(user)[0]["id"]} for user in "ab"]
    remove, owners = index.remove, set()

    def fail_for_the_second_user(collection, memories):
        owners.add(collection.pk)
        if len(owners) > 1:
            raise Unavailable
        return remove(collection, memories)

    with monkeypatch.context() as outage:
        outage.setattr(index, "remove", fail_for_the_second_user)
        assert batch(api, "DELETE", *items) == 503
    assert texts(api.facts("a") + api.facts("b")) == ["I keep bees."] * 2

    assert batch(api, "DELETE", *items) == 200
    assert api.facts("a") + api.facts("b") == []
    assert count_waiting() == 0


@pytest.mark.parametrize("text", ["I keep bees.", "The router's password is Hunter2!x"])
def test_simultaneous_verbatim_adds_store_one(api, text):
    answers = at_once(*[partial(add, api, text)] * 5)

    assert sorted(result["event"] for [result] in answers) == ["ADD"] + ["NONE"] * 4
    assert len(api.facts()) == 1


def test_top_k_is_honoured_up_to_a_thousand_and_refused_by_name_beyond(api, use_embedder):
    use_embedder()
    api.say(*(f"Hive {number} has bees." for number in range(260)))
    search = partial(mem0, api, "v3/memories/search/", query="bees", filters={"user_id": "a"}, threshold=0)

    assert [len(search(top_k=most).json()["results"]) for most in (250, 1_000)] == [250, 260]
    refused = search(top_k=1_001)
    assert (refused.status_code, "top_k" in refused.json()["detail"]) == (400, True)
