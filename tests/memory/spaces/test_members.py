import pytest

from tests.support import Api, tables_holding, texts


def test_a_space_is_made_listed_changed_and_deleted(api):
    made = api.post("spaces", name="acme/shop", members=["ana", "ben", "ana"])
    assert (made.status_code, made.json()["members"]) == (201, ["ana", "ben"])
    assert api.post("spaces", name="acme/shop").status_code == 409
    assert api.patch("spaces/acme/shop", add=["cleo"], remove=["ana"]).json()["members"] == ["ben", "cleo"]
    assert api.patch("spaces/acme/shop", members=["cleo", "dan"]).json()["members"] == ["cleo", "dan"]
    assert [space["name"] for space in api.get("spaces", user="dan").json()["results"]] == ["acme/shop"]
    assert api.get("spaces", user="ana").json()["results"] == []

    api.remember("Dan keeps bees", "dan")
    api.learn("The staging host is zorvath.", user="dan", space="acme/shop")
    key = Api(space="acme/shop")
    assert api.delete("spaces/acme/shop").json()["receipt"]["memories"] == 2
    assert tables_holding("zorvath") == []
    assert (api.get("spaces/acme/shop").status_code, key.get("spaces").status_code) == (404, 401)
    assert texts(api.memories("dan")) == ["Dan keeps bees"]


@pytest.mark.parametrize("name", ["", " shop", "a" * 101, "a]b", "a\nb", "<b>x", "a/../b", 7, None])
def test_a_name_that_could_not_travel_is_refused(api, name):
    assert api.post("spaces", name=name).status_code == (201 if name == 7 else 400)


@pytest.mark.parametrize(
    "fields", [{"space": 7}, {"space": ["shop"]}, {"spaces": "shop"}, {"spaces": [7]}, {"space": ""}]
)
def test_a_malformed_space_is_refused(team, fields):
    assert team.post("recall", user="ana", query="tests", **fields).status_code == 400


def test_only_an_unbound_admin_key_picks_members(team, key_of):
    every = ("read", "write", "erase", "admin")
    for key in (key_of(), key_of("ana", scopes=every), key_of(space="shop", scopes=every)):
        assert key.post("spaces", name="new").status_code == 403
        assert key.patch("spaces/shop", add=["cleo"]).status_code == 403
        assert key.delete("spaces/shop").status_code == 403
    assert [space["name"] for space in key_of("ben").get("spaces").json()["results"]] == ["shop"]


def test_another_tenant_has_its_own_names(team, outsider):
    team.remember("We deploy on Tuesdays", "ana", space="shop")
    assert outsider.get("spaces/shop").status_code == 404
    outsider.ok("spaces", name="shop", members=["ana"])
    assert outsider.recall("deploy", "ana") == []


def test_a_non_member_can_neither_read_nor_write(team, key_of):
    memory = team.remember("We deploy on Tuesdays", "ana", space="shop")
    where = {"user": "cleo", "space": "shop"}
    assert team.recall("When do we deploy?", "cleo") == []
    refused = [
        team.post("memories", **where, text="x"),
        team.post("messages", **where, session="s", messages=[{"role": "user", "content": "x"}]),
        team.post("chat", **where, message="hello"),
        team.upload("- We like tea", **where),
        team.post("recall", user="cleo", query="deploy", spaces=["shop"]),
        team.get("memories", **where),
        team.post("keys", **where),
        key_of("cleo").get(f"memories/{memory['id']}"),
    ]
    assert [response.status_code for response in refused] == [404] * len(refused)
    assert team.post("memories", user="stranger", space="shop", text="x").status_code == 404
    assert team.get("users/stranger").status_code == 404


def test_removal_ends_access_at_once_and_leaves_the_contributions(team, key_of):
    theirs = team.remember("We deploy on Tuesdays", "ana", space="shop")
    own = team.remember("The staging host is zorvath", "ben", space="shop")
    team.say("We froze the schema.", user="ben", space="shop")
    ben, in_shop = key_of("ben"), key_of("ben", "shop")
    assert ben.get(f"memories/{theirs['id']}").status_code == 200

    team.patch("spaces/shop", remove=["ben"])
    assert ben.recall("deploy staging schema", "ben") == ben.memories("ben") == []
    assert ben.ok("context", query="When do we deploy?", session="s")["text"] == ""
    assert ben.get(f"memories/{theirs['id']}").status_code == 404
    assert ben.patch(f"memories/{own['id']}", text="The staging host is gone").status_code == 404
    assert in_shop.post("memories", text="x").status_code == in_shop.post("recall", query="x").status_code == 404
    assert "The staging host is zorvath" in texts(team.recall("staging host", "ana"))

    assert "zorvath" in ben.export("ben")
    assert ben.delete(f"memories/{own['id']}").status_code == 200
    assert tables_holding("zorvath") == []


def test_a_key_bound_to_a_space_reaches_nothing_else(team, key_of):
    private = team.remember("Ana is allergic to peanuts", "ana")
    team.remember("The lab orders peanuts on Fridays", "ana", space="lab")
    key = key_of(space="shop", scopes=("read", "write", "erase", "admin"))
    assert key.remember("We sell peanuts by the kilo", "ana")["space"] == "shop"

    assert texts(key.recall("peanuts", "ana")) == texts(key.memories("ana")) == ["We sell peanuts by the kilo"]
    assert "allergic" not in key.export("ana") + key.get("profile", user="ana").json()["text"]
    assert key.get(f"memories/{private['id']}").status_code == 404
    assert [user["id"] for user in key.get("users").json()["results"]] == ["ben", "ana"]
    refused = [
        key.post("recall", user="ana", query="x", spaces=[None]),
        key.post("memories", user="ana", text="x", space="lab"),
        key.post("erase", user="ana"),
        key.patch("users/ana", learning_paused=True),
        key.patch("agents/default", system_prompt="x"),
        key.get("webhooks"),
    ]
    assert [response.status_code for response in refused] == [403] * len(refused)
    assert key.ok("keys")["space"] == "shop"
    key.ok("forget", user="ana", query="peanuts", all_matches=True)
    assert len(team.facts("ana")) == 2


@pytest.mark.parametrize("question", ["Is Ben vegetarian?", "is ben vegetarian"])
def test_a_member_is_asked_about_with_or_without_a_capital(team, question):
    team.learn("im vegetarian", user="ben", space="shop")

    assert team.ok("answer", user="ana", query=question)["answer"] == "ben: Im vegetarian."
    assert not team.ok("answer", user="ana", query="Is Cleo vegetarian?")["known"]
