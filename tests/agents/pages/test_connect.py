import pytest

from tests.support import texts


def spaces(api):
    return {space["name"]: space["members"] for space in api.get("spaces").json()["results"]}


def test_a_key_for_a_space_reaches_only_that(api, client, me):
    api.ok("spaces", name="shop", members=[me])
    api.ok("spaces", name="board", members=["ben"])
    api.remember("I keep bees.", user=me)
    assert "board" not in client.get("/connect/").text
    assert client.post("/connect/", {"space": "board"}).status_code == 404

    page = client.post("/connect/", {"space": "shop", "write": "on"})
    api.key = page.context["secret"]

    assert "Every member of shop" in page.text
    assert api.remember("We use pnpm.", user=me)["space"] == "shop"
    assert texts(api.memories(me)) == ["We use pnpm."]


def test_only_an_operator_names_a_space_and_joins_none_that_exists(api, client, member, me):
    api.ok("spaces", name="board", members=["ben"])
    assert client.post("/connect/", {"new_space": "mine"}).status_code == 403
    client.force_login(operator := member("olga", "operator"))

    refused = [client.post("/connect/", {"name": "Laptop", "new_space": name}) for name in ("board", "-")]
    made = client.post("/connect/", {"new_space": "acme/shop"})

    assert [(page.status_code, 'value="Laptop"' in page.text) for page in refused] == [(409, True), (400, True)]
    assert [key.space.name for key in made.context["keys"]] == ["acme/shop"]
    assert spaces(api) == {"board": ["ben"], "acme/shop": [f"account:{operator.pk}"]}


def test_a_key_that_only_reads_is_not_offered_for_openai(client, me):
    page = client.post("/connect/", {"name": "Reader"}).text

    assert ("openai/v1" in page, "Nothing is stored" in page) == (False, True)


@pytest.mark.parametrize(
    ("host", "in_a_file", "is_offered"),
    [("localhost", True, True), ("localhost", False, False), ("testserver", True, False)],
)
def test_the_desktop_recipe_is_offered_only_where_it_would_work(
    client, me, settings, monkeypatch, tmp_path, host, in_a_file, is_offered
):
    monkeypatch.setenv("DATABASE_URL", address := "postgres://recallery:wombat@localhost/other")
    settings.HOME = tmp_path
    (tmp_path / ".env").write_text(f"DATABASE_URL={address}" * in_a_file)

    page = client.post("/connect/", {"name": "Desktop"}, HTTP_HOST=host).text

    assert ("RECALLERY_HOME" in page, "wombat" in page) == (is_offered, False)
