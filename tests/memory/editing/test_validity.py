import pytest

from tests.support import Api, texts


@pytest.fixture
def moved(api):
    """The id of the home that a move replaced."""
    api.learn({"content": "I live in Porto.", "at": "2024-01-05T10:00:00Z"})
    api.learn({"content": "I moved to Graz.", "at": "2025-01-05T10:00:00Z"})
    return api.facts(status="superseded")[0]["id"]


def undo_latest(api, user="a"):
    return api.post(f"decisions/{api.get('decisions', user=user).json()['results'][0]['id']}/undo")


def outdated(api):
    return {memory["text"] for memory in api.memories(kind="excerpt") if memory["outdated"]}


def test_an_ended_fact_is_history_until_that_is_undone(api):
    api.learn("I work at Alder Maps.")
    key = api.facts()[0]["id"]

    ended = api.ok(f"memories/{key}/end")

    assert (ended["status"], bool(ended["valid_until"]), api.facts()) == ("superseded", True, [])
    assert (outdated(api), api.get("profile", user="a").json()["text"]) == ({"I work at Alder Maps."}, "")
    assert api.post(f"memories/{key}/end").status_code == 409
    undo_latest(api)
    assert ([fact["valid_until"] for fact in api.facts()], outdated(api)) == ([None], set())


def test_a_reinstated_fact_stands_beside_its_replacement_until_that_is_undone(api, moved):
    before = api.get(f"memories/{moved}").json()

    api.ok(f"memories/{moved}/reinstate")

    assert (set(texts(api.facts())), outdated(api)) == ({"I live in Porto.", "I moved to Graz."}, set())
    assert api.post(f"memories/{moved}/reinstate").status_code == 409
    undo_latest(api)
    assert (api.get(f"memories/{moved}").json()["valid_until"], outdated(api)) == (
        before["valid_until"],
        {"I live in Porto."},
    )
    assert api.get(f"memories/{moved}/history").json()["replaced_by"]["text"] == "I moved to Graz."


def test_older_words_do_not_end_a_reinstated_fact_again(api, moved):
    api.ok(f"memories/{moved}/reinstate")

    api.learn({"content": "I moved to Oslo.", "at": "2025-06-05T10:00:00Z"})

    assert "I live in Porto." in texts(api.facts())


def test_it_can_be_undone_after_an_export_and_an_import(api, moved):
    api.ok(f"memories/{moved}/reinstate")
    other = Api("rival")
    other.load(api.export())

    undo_latest(other)

    [old] = other.facts(status="superseded")
    assert other.get(f"memories/{old['id']}/history").json()["replaced_by"]["text"] == "I moved to Graz."


def test_a_fact_that_has_been_told_again_is_not_doubled(api):
    key = api.remember("Keeps bees")["id"]
    api.ok(f"memories/{key}/end")
    api.remember("Keeps bees")

    assert (api.post(f"memories/{key}/reinstate").status_code, len(api.facts())) == (409, 1)


def test_words_that_no_fact_was_learned_from_can_end_too(api):
    api.say("Soy alérgica a los cacahuetes.")
    api.ok(f"memories/{api.memories()[0]['id']}/end")
    assert outdated(api) == {"Soy alérgica a los cacahuetes."}

    undo_latest(api)

    assert outdated(api) == set()
