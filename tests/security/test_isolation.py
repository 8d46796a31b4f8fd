import pytest

from tests.support import Api, texts

MARKER = "plum-4471"


def everything_readable(client, user, memory_id):
    responses = [
        client.post("recall", user=user, query="locker code", explain=True),
        client.post("recall", user=user, query="locker code", statuses=["active", "superseded"], session="s"),
        client.post("context", user=user, query="locker code"),
        client.post("chat", user=user, message="What is my locker code?", session="s"),
        client.post("chat", user=user, message="What do you remember about me?"),
        client.post("forget", user=user, ids=[memory_id], dry_run=True),
        client.post("forget", user=user, session="s", dry_run=True),
        client.post("recall", user=user, query="locker code", hops=3),
        client.get("memories", user=user),
        client.get("messages", user=user, session="s"),
    ]
    assert {response.status_code for response in responses} == {200}
    return [response.content.decode() for response in responses]


@pytest.fixture
def secret(api):
    api.say(f"My locker code is {MARKER}")
    return api.remember(f"The locker code is {MARKER}")["id"]


def test_the_owner_finds_it_on_every_read_path(api, secret):
    assert all(MARKER in body for body in everything_readable(api, "a", secret))


def test_another_user_finds_it_on_none(api, secret):
    assert MARKER not in "".join(everything_readable(api, "b", secret))


def test_a_namesake_in_another_tenant_finds_it_on_none(secret, outsider):
    assert MARKER not in "".join(everything_readable(outsider, "a", secret))


@pytest.mark.parametrize("key", [{"tenant": "rival"}, {"user": "b"}, {"agent": "other"}])
def test_someone_elses_id_is_not_found(api, secret, key):
    api.ok("agents", name="other")
    stranger, route = Api(**key), f"memories/{secret}"

    answers = [
        stranger.get(route),
        stranger.patch(route, text="Mine now"),
        stranger.delete(route),
        stranger.get(f"{route}/history"),
        stranger.get(f"{route}/links"),
    ]

    assert [answer.status_code for answer in answers] == [404] * 5
    assert MARKER in api.get(route).json()["text"]


def test_metadata_cannot_change_the_owner(api):
    memory = api.remember("I live in Peru", metadata={"user_id": "b", "agent_id": "x", "user": "b"})
    patched = api.patch(f"memories/{memory['id']}", metadata={"user_id": "b", "tenant_id": 2}).json()

    assert (patched["user"], patched["agent"]) == ("a", "default")
    assert api.memories("b") == api.recall("where do I live", "b") == []
    assert api.patch(f"memories/{memory['id']}", user="b").status_code == 400


@pytest.mark.slow
@pytest.mark.parametrize(
    "scope",
    [{}, {"userId": "a"}, {"user": ""}, {"user": " "}, {"user": None}, {"filters": {"user": "a"}}, {"user": ["a"]}],
)
def test_a_bad_scope_never_widens_a_search_or_a_deletion(api, scope):
    api.say("I live in Peru")
    api.say("I live in Norway", user="b")

    answers = [
        api.post("recall", query="where do I live", **scope),
        api.post("context", query="where do I live", **scope),
        api.post("forget", session="s", **scope),
        api.post("erase", **scope),
    ]

    assert [answer.status_code for answer in answers] == [400] * 4
    assert (len(api.memories("a")), len(api.memories("b"))) == (1, 1)


def test_a_filter_in_the_wrong_place_is_refused(api):
    assert api.get("memories", userId="a").status_code == 400
    assert api.get("memories", user=["a", "b"]).status_code == 400
    assert api.request("POST", "forget", {"user": "a", "session": "s"}, dry_run="true").status_code == 400
    assert api.request("DELETE", "sessions/s", {"agent": "x"}, user="a").status_code == 400


def test_agents_have_their_own_memories_and_share_only_by_explicit_null(api):
    api.ok("agents", name="coach")
    api.remember("Runs on Sundays", agent="coach")
    api.remember("Runs a bakery", agent=None)
    api.remember("The shop runs from nine to five", user=None)

    assert set(texts(api.recall("runs"))) == {"Runs a bakery", "The shop runs from nine to five"}
    assert set(texts(api.recall("runs", agent="coach"))) == {"Runs a bakery", "Runs on Sundays"}
    assert texts(api.recall("runs", "stranger")) == ["The shop runs from nine to five"]
    assert texts(api.get("memories", agent_knowledge="true").json()["results"]) == ["The shop runs from nine to five"]
    assert api.post("memories", text="Whose is this?").status_code == 400
