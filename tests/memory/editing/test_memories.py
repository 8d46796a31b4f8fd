from functools import partial

import pytest

from tests.support import at_once, texts


def test_a_memory_reads_back_as_it_was_written(api):
    fields = {
        "kind": "episodic",
        "category": "travel",
        "tags": ["peru", "2021"],
        "importance": 0.9,
        "pinned": True,
        "metadata": {"source": {"app": "crm"}},
        "occurred_at": "2021-03-09T00:00:00Z",
    }
    created = api.post("memories/", user="a", text="Walked to Machu Picchu", **fields)

    assert created.status_code == 201
    assert created.json().items() >= fields.items()
    assert api.get(f"memories/{created.json()['id']}").json() | {"replaced": []} == created.json()


def test_a_known_id_or_wording_is_not_stored_twice(api):
    first = api.remember("Likes tea", id="one")
    by_id = api.post("memories", user="a", id="one", text="Likes tea")
    worded = api.remember("I like coffee", metadata={"a": 1})
    by_wording = api.post("memories", user="a", text="i like coffee!", metadata={"b": 2}, pinned=True)

    assert (by_id.status_code, by_id.json()) == (200, first)
    assert (by_wording.status_code, by_wording.json()["id"]) == (200, worded["id"])
    assert (by_wording.json()["metadata"], by_wording.json()["pinned"]) == ({"a": 1, "b": 2}, True)
    assert api.remember("Likes jam", "b", id="one")["id"] != first["id"]


@pytest.mark.parametrize(
    "pair", [("Knows C", "Knows C++"), ("Balance is 5", "Balance is -5"), ("Ana pays Bo", "Bo pays Ana"), ("👍", "👎")]
)
def test_a_small_difference_makes_another_memory(api, pair):
    assert len({api.remember(text)["id"] for text in pair}) == 2


def test_simultaneous_adds_leave_one_row(api):
    assert len({memory["id"] for memory in at_once(*[partial(api.remember, "I like coffee")] * 4)}) == 1


def test_an_edit_keeps_the_rest_and_both_indexes_follow_it(api, use_embedder):
    api.remember("Plays the cello")
    before = api.remember("Owns a bicycle", metadata={"source": "crm"})

    after = api.patch(f"memories/{before['id']}", text="Is allergic to peanuts").json()

    assert (after["metadata"], after["created_at"]) == ({"source": "crm"}, before["created_at"])
    assert api.recall("which food makes them ill?")[0]["id"] == before["id"]
    use_embedder("another model, so keywords only")
    assert texts(api.recall("peanuts")) == ["Is allergic to peanuts"]
    assert api.recall("bicycle") == []


def test_an_edit_cannot_make_a_twin_or_rewrite_an_excerpt(api):
    api.say("Hello there")
    [excerpt] = api.memories()
    api.remember("Likes tea")
    other = api.remember("Likes jam")

    assert api.patch(f"memories/{other['id']}", text="Likes tea").status_code == 409
    assert api.patch(f"memories/{excerpt['id']}", text="Goodbye").status_code == 400
    assert api.patch(f"memories/{excerpt['id']}", pinned=True).json()["pinned"]


def test_pages_neither_repeat_nor_skip_while_memories_arrive(api):
    for number in range(5):
        api.remember(f"Fact {number}")

    page = api.get("memories", user="a", limit=2).json()
    seen = texts(page["results"])
    while page["next"]:
        api.remember(f"Late {len(seen)}")
        page = api.get(page["next"]).json()
        seen += texts(page["results"])

    assert seen == [f"Fact {number}" for number in (4, 3, 2, 1, 0)]
    assert api.get("memories", user="a", cursor="nonsense").status_code == 400


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"kind": "episodic"}, ["Trip"]),
        ({"kind": ["episodic", "excerpt"]}, ["Trip", "Said"]),
        ({"tag": ["x", "y"]}, ["Fact"]),
        ({"category": "home"}, ["Fact"]),
        ({"session": "s"}, ["Said"]),
        ({"min_importance": 0.8}, ["Fact"]),
        ({"until": "2022-01-01T00:00:00Z"}, ["Trip"]),
        ({"metadata": '{"n": 1}'}, ["Fact"]),
        ({"external_id": "t"}, ["Trip"]),
        ({"status": "superseded"}, []),
    ],
)
def test_lists_are_filtered(api, query, expected):
    api.say("Said")
    api.remember("Fact", tags=["x", "y"], category="home", importance=0.9, metadata={"n": 1, "m": 2})
    api.remember("Trip", id="t", kind="episodic", tags=["x"], occurred_at="2021-03-09T00:00:00Z")

    assert texts(api.memories(**query)) == expected


def test_an_expired_memory_is_never_returned_and_can_be_told_again(api):
    expired = api.remember("Parked on level 3", expires_at="2020-01-01T00:00:00Z")

    assert api.memories() == api.recall("parked") == []
    assert api.get(f"memories/{expired['id']}").status_code == 404
    api.remember("Parked on level 3")
    assert texts(api.recall("parked")) == ["Parked on level 3"]
