from functools import partial

from tests.support import at_once, texts


def test_a_message_is_recallable_at_once_with_its_date_and_source(api):
    stored = api.say(
        {"content": "My guinea pig is called Oscar.", "id": "m1", "name": "Ana", "at": "2023-08-23T10:00:00Z"}
    )

    [hit] = api.recall("What is the pet's name?")

    assert stored == {"session": "s", "stored": 1}
    assert (hit["kind"], hit["speaker"], hit["occurred_at"]) == ("excerpt", "Ana", "2023-08-23T10:00:00Z")
    assert hit["sources"] == [{"session": "s", "message": "m1"}]


def test_a_replay_stores_nothing_twice(api):
    messages = [{"content": "With an id", "id": "1"}, "yes", "yes"]

    assert [api.say(*messages)["stored"] for _ in range(2)] == [3, 0]
    assert api.say(*messages, "And one more")["stored"] == 1
    assert api.transcript() == ["With an id", "yes", "yes", "And one more"]


def test_ids_are_unique_only_within_a_session(api):
    message = {"content": "Hello", "id": "1"}

    assert [api.say(message, session=session, user=user)["stored"] for user in "ab" for session in "st"] == [1] * 4


def test_simultaneous_replays_store_each_message_once(api):
    replies = at_once(*[partial(api.say, "One", "Two", "Three")] * 4)

    assert sum(reply["stored"] for reply in replies) == 3
    assert len(api.memories()) == 3


def test_one_bad_message_stores_none(api):
    response = api.post(
        "messages",
        user="a",
        session="s",
        messages=[{"role": "user", "content": "Fine"}, {"role": "bot", "content": "?"}],
    )

    assert list(response.json()["error"]["fields"]) == ["messages.1.role"]
    assert api.get("users").json()["results"] == []


def test_system_and_empty_messages_are_kept_but_not_recalled(api):
    api.say({"role": "system", "content": "Known: the user likes jazz"}, "  ", "I like folk")

    assert len(api.transcript()) == 3
    assert texts(api.recall("jazz")) == ["I like folk"]


def test_a_session_ends_and_a_new_message_reopens_it(api):
    api.say("Hello", session="a/b")

    api.ok("sessions/end", user="a", session="a/b", wait=True)
    assert api.get("sessions/a/b", user="a").json()["ended_at"]

    api.say("Back again", session="a/b")
    [session] = api.get("sessions", user="a").json()["results"]
    assert (session["id"], session["messages"], session["ended_at"]) == ("a/b", 2, None)


def test_unknown_sessions_and_agents_are_not_found(api):
    assert api.post("sessions/end", user="a", session="never").status_code == 404
    assert api.post("recall", user="a", agent="never", query="x").status_code == 404
    assert api.post("memories", user="a", agent="never", text="x").status_code == 404
