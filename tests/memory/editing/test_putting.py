from tests.support import at_once, texts


def put(api, text, **fields):
    return api.request("PUT", "memories", {"user": "a", "id": "k", "text": text} | fields)


def test_it_replaces_the_whole_record_and_keeps_its_history(api):
    first, second = put(api, "Likes tea", tags=["x"], metadata={"n": 1}), put(api, "Likes coffee")

    [memory] = api.facts()
    assert (first.status_code, second.status_code, memory["id"]) == (201, 200, first.json()["id"])
    assert (memory["text"], memory["metadata"], "x" in memory["tags"]) == ("Likes coffee", {}, False)
    assert "Likes tea" in api.get(f"memories/{memory['id']}/history").text


def test_it_is_current_even_if_the_record_had_ended_or_been_forgotten(api):
    key = put(api, "I live in Porto").json()["id"]
    assert texts(api.remember("I moved to Graz")["replaced"]) == ["I live in Porto"]

    assert put(api, "I live in Porto").json()["status"] == "active"
    api.delete(f"memories/{key}")
    assert put(api, "I live in Porto").json()["status"] == "active"


def test_several_at_once_leave_one_record(api):
    responses = at_once(*(lambda n=n: put(api, f"Version {n}") for n in range(4)))

    assert (sorted(one.status_code for one in responses), len(api.facts())) == ([200, 200, 200, 201], 1)
