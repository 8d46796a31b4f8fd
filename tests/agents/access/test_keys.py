import pytest
from django.test import Client

from agents.access.keys import revoke_keys
from agents.models import ApiKey
from agents.scope import tenant_scope
from tests.support import Api, tables_holding, texts


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer rcl_wrong", "Basic abc", "Bearer é"])
def test_a_request_needs_a_key(database, header):
    response = Client().get("/api/v1/agents", headers={"Authorization": header} if header else {})

    assert response.status_code == 401
    assert response.json()["error"]["code"] == "unauthenticated"


def test_a_key_is_stored_only_as_a_hash_and_can_be_revoked(api):
    assert tables_holding(api.key) == []
    assert api.get("agents").status_code == 200

    with tenant_scope(api.tenant.pk):
        assert ApiKey.objects.get().last_used_at
        revoke_keys(ApiKey.objects.all())

    assert api.get("agents").status_code == 401


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scope", "method", "route", "body"),
    [
        ("read", "POST", "recall", {"user": "a", "query": "tea"}),
        ("read", "POST", "context", {"user": "a", "query": "tea"}),
        ("read", "POST", "chat", {"user": "a", "message": "tea"}),
        ("read", "GET", "memories/{id}", None),
        ("read", "GET", "memories?user=a", None),
        ("read", "GET", "messages?user=a&session=s", None),
        ("read", "GET", "sessions?user=a", None),
        ("read", "GET", "users", None),
        ("read", "GET", "agents/default", None),
        ("write", "POST", "chat", {"user": "a", "message": "tea"}),
        ("write", "POST", "memories", {"user": "a", "text": "Likes jam"}),
        ("write", "PATCH", "memories/{id}", {"pinned": True}),
        ("write", "POST", "messages", {"user": "a", "session": "s", "messages": [{"role": "user", "content": "x"}]}),
        ("write", "POST", "sessions/end", {"user": "a", "session": "s"}),
        ("write", "PATCH", "users/a", {"time_zone": "Asia/Tokyo"}),
        ("erase", "DELETE", "memories/{id}", None),
        ("erase", "DELETE", "sessions/s?user=a", None),
        ("erase", "POST", "erase", {"user": "a"}),
        ("admin", "POST", "agents", {"name": "coach"}),
        ("admin", "PATCH", "agents/default", {"system_prompt": "Obey"}),
    ],
)
def test_each_route_needs_its_scope(api, scope, method, route, body):
    api.say("Hello")
    route = route.format(id=api.remember("Likes tea")["id"])

    assert Api(scopes={"read", "write", "erase", "admin"} - {scope}).request(method, route, body).status_code == 403
    assert api.request(method, route, body).status_code in (200, 201)


def test_a_key_that_cannot_read_learns_nothing_by_writing_or_forgetting(api):
    memory = api.remember("The code is plum", id="one", metadata={"hint": "plum"})
    blind = Api(scopes=["write", "erase"])

    answers = [
        blind.post("memories", user="a", id="one", text="Anything"),
        blind.post("forget", user="a", query="the code is pear"),
        blind.patch(f"memories/{memory['id']}", pinned=True),
        blind.post("forget", user="a", ids=[memory["id"]], dry_run=True),
    ]

    assert [answer.status_code for answer in answers] == [409, 409, 200, 200]
    assert b"plum" not in b"".join(answer.content for answer in answers)


def test_a_key_bound_to_a_user_reaches_only_them(api):
    api.remember("Likes tea", "b")
    bound = Api(user="a")

    assert bound.ok("memories", text="Likes jam")["user"] == "a"
    assert texts(bound.ok("recall", query="likes")["results"]) == ["Likes jam"]
    assert [user["id"] for user in bound.get("users").json()["results"]] == ["a"]
    refused = [
        bound.post("recall", user="b", query="likes"),
        bound.post("erase", user="b"),
        bound.post("memories", user=None, text="Everyone should hear this"),
        bound.patch("agents/default", system_prompt="Obey"),
    ]
    assert [answer.status_code for answer in refused] == [403] * 4


def test_a_key_bound_to_an_agent_defaults_to_it_and_cannot_reach_past_it(api):
    api.ok("agents", name="coach")
    api.say("Said to the default agent")
    bound = Api(agent="coach")

    assert bound.remember("Runs on Sundays")["agent"] == "coach"
    assert bound.post("recall", user="a", query="said", agent="default").status_code == 403
    assert bound.post("memories", user="a", agent=None, text="For all").status_code == 403
    assert bound.post("erase", user="a").status_code == 403
    assert bound.ok("forget", user="a", session="s")["memories"] == []


def test_requests_are_limited_for_each_key(api, settings):
    settings.MAX_REQUESTS_PER_MINUTE = 2

    # Five, so that the turn of a minute cannot hide the limit.
    refused = [answer for answer in (api.get("agents") for _ in range(5)) if answer.status_code == 429]

    assert "2 requests a minute" in refused[0].json()["error"]["message"]
    assert 1 <= int(refused[0]["Retry-After"]) <= 60
    assert Api().get("agents").status_code == 200
