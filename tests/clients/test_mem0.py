import asyncio

import pytest

from benchmarks.installation import eventually


def texts(reply):
    return sorted(memory["memory"] for memory in reply["results"])


@pytest.fixture
def client(server):
    return server.mem0()


def test_a_memorys_life(client, user):
    key = client.add("I keep bees.", user_id=user, infer=False, metadata={"from": "form"})["results"][0]["id"]

    client.update(key, text="I keep goats.")
    client.feedback(key, feedback="POSITIVE")

    assert client.get(key).items() >= {"memory": "I keep goats.", "user_id": user, "metadata": {"from": "form"}}.items()
    assert texts(client.search("goats", filters={"user_id": user})) == ["I keep goats."]
    assert [entry["event"] for entry in client.history(key)] == ["ADD", "UPDATE"]
    client.delete(key)
    with pytest.raises(Exception, match=r"(?i)no such|not found"):
        client.get(key)


def test_inference_runs_in_the_background_and_keeps_the_labels(client, user):
    event = client.add([{"role": "user", "content": "Hello! I live in Graz."}], user_id=user, run_id="r1")["event_id"]

    eventually(lambda: client.client.get(f"/v1/event/{event}/").json()["status"] == "SUCCEEDED")

    assert texts(client.get_all(filters={"user_id": user, "run_id": "r1"})) == ["I live in Graz."]


def test_filters_choose_and_what_is_not_understood_deletes_nothing(client, user):
    for text, agent, rank in [("I keep bees.", "x", 1), ("I play chess.", "y", 2), ("I speak Czech.", "y", 3)]:
        client.add(text, user_id=user, agent_id=agent, infer=False, metadata={"rank": rank})

    def find(*conditions):
        return texts(client.get_all(filters={"AND": [{"user_id": user}, *conditions]}))

    assert find({"OR": [{"agent_id": "x"}, {"metadata": {"rank": 3}}]}) == ["I keep bees.", "I speak Czech."]
    assert find({"NOT": [{"agent_id": {"in": ["y"]}}]}, {"created_at": {"gte": "2020-01-01"}}) == ["I keep bees."]
    for refused in (lambda: client.delete_all(user_id=user, colour="red"), lambda: find({"colour": "red"})):
        with pytest.raises(Exception, match="colour"):
            refused()
    client.delete_all(user_id=user, agent_id="y")
    assert find() == ["I keep bees."]


def test_batches_and_entities(client, user):
    first, second = (client.add(text, user_id=user, infer=False)["results"][0]["id"] for text in ("Owns a cat", "Skis"))

    client.batch_update([{"memory_id": first, "text": "Owns a dog"}])
    client.batch_delete([{"memory_id": second}])

    assert texts(client.get_all(filters={"user_id": user})) == ["Owns a dog"]
    assert user in [entity["name"] for entity in client.users()["results"]]
    client.delete_users(user_id=user)
    assert user not in [entity["name"] for entity in client.users()["results"]]


def test_the_async_client(server, user):
    async def use(client):
        await client.add("I keep bees.", user_id=user, infer=False)
        return await client.search("bees", filters={"user_id": user})

    assert texts(asyncio.run(use(server.mem0(kind="AsyncMemoryClient")))) == ["I keep bees."]


def test_deleting_a_run_leaves_what_other_runs_and_agents_were_told(server, client, user):
    server.post("agents", name=user)
    server.post("memories", user=user, agent=user, text="I am vegan.")
    for run, city in (("keep", "Paris"), ("tmp", "Rome")):
        client.add(f"I live in {city}. I am vegan.", user_id=user, run_id=run, async_mode=False)

    client.delete_all(user_id=user, run_id="tmp")

    assert texts(client.get_all(filters={"user_id": user})) == ["I am vegan.", "I live in Paris."]
    exported = server.request("GET", f"/api/v1/export?user={user}")[1]
    assert ("I live in Paris. I am vegan." in exported, "Rome" in exported) == (True, False)
    assert len(server.post("recall", user=user, agent=user, query="vegan")["results"]) == 1


def test_metadata_is_compared_whole_and_a_repeat_with_other_details_is_kept(client, user):
    for metadata in ({"tags": []}, {"tags": ["a"]}, {"2024": "hello"}):
        client.add("Parks on level\x003", user_id=user, infer=False, metadata=metadata)

    client.delete_all(user_id=user, metadata={"tags": []})

    assert len(client.get_all(filters={"user_id": user})["results"]) == 2
    assert len(client.get_all(filters={"user_id": user, "metadata": {"2024": {"contains": "ell"}}})["results"]) == 1
