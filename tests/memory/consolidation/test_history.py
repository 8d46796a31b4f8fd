import pytest

from tests.support import Api, tables_holding, texts, verdicts


def home(api, city, year):
    return api.learn({"content": f"I live in {city}.", "at": f"{year}-01-01T00:00:00Z"})


@pytest.mark.slow
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (2, 1, 0), (0, 2, 1)])
def test_event_time_decides_whatever_the_order_of_arrival(api, order):
    for place in order:
        home(api, *[("Porto", 2018), ("Graz", 2021), ("Oslo", 2024)][place])

    for year, city in ((2019, "Porto"), (2022, "Graz"), (2025, "Oslo")):
        as_of = f"{year}-01-01T00:00:00Z"
        assert (
            texts(api.facts(as_of=as_of)) == texts(api.recall("where do I live", as_of=as_of)) == [f"I live in {city}."]
        )
    [current] = api.facts()
    assert texts(api.get(f"memories/{current['id']}/history").json()["replaced"]) == [
        "I live in Graz.",
        "I live in Porto.",
    ]


def test_an_edit_is_logged_with_its_actor_and_can_be_undone(api):
    home(api, "Porto", 2020)
    [fact] = api.facts()
    api.patch(f"memories/{fact['id']}", text="I live in Braga.")
    assert [(hit["text"], hit["outdated"]) for hit in api.recall("Porto")] == [
        ("I live in Braga.", False),
        ("I live in Porto.", True),
    ]
    edit = api.get(f"memories/{fact['id']}/history").json()["decisions"][-1]
    assert (edit["previous_text"], edit["actor"]) == ("I live in Porto.", f"key {api.key[:12]}")

    api.ok(f"decisions/{edit['id']}/undo")

    assert [(hit["text"], hit["outdated"]) for hit in api.recall("Porto")] == [("I live in Porto.", False)]


def test_a_run_records_every_decision_and_undoing_it_restores_what_was(api):
    api.learn("I live in Porto.", "I have a dog.", "I like coffee.")
    before = [(fact["text"], fact["importance"], fact["sources"], fact["valid_until"]) for fact in api.facts()]

    run = api.learn("hi", "We moved to Graz.", "I have a dog called Rex.", "I like coffee", "I play the cello.")
    assert verdicts(run) == ["ignore", "supersede", "update", "repeat", "add"]
    assert run["decisions"][1]["compared_with"][0]["text"] == "I live in Porto."
    assert (run["trigger"], run["extractor"], len(run["messages"])) == ("session_end", "rules", 5)

    assert [api.ok(f"runs/{run['id']}/undo")["status"] for _ in range(2)] == ["undone", "undone"]

    assert [(fact["text"], fact["importance"], fact["sources"], fact["valid_until"]) for fact in api.facts()] == before
    outdated = {excerpt["text"] for excerpt in api.memories(kind="excerpt") if excerpt["outdated"]}
    assert outdated == {"We moved to Graz.", "I have a dog called Rex.", "I play the cello."}
    assert "Rex" not in str(api.get("entities", user="a").json())


def test_undoing_a_middle_version_leaves_one_current(api):
    home(api, "Porto", 2018)
    middle = home(api, "Graz", 2021)
    home(api, "Oslo", 2024)

    api.ok(f"runs/{middle['id']}/undo")

    assert texts(api.facts()) == ["I live in Oslo."]
    assert texts(api.facts(as_of="2022-01-01T00:00:00Z")) == ["I live in Porto."]


def test_forgetting_takes_older_versions_the_log_and_the_graph_and_beats_undo(api):
    api.learn("I live in Porto. I keep bees.")
    run = api.learn("We moved to Graz.")

    api.delete(f"memories/{api.facts()[0]['id']}")
    api.ok(f"runs/{run['id']}/undo")

    assert tables_holding("Porto") == tables_holding("Graz") == []
    assert texts(api.facts()) == ["I keep bees."]


def test_a_dry_run_shows_what_would_be_learned_and_stores_nothing(api):
    api.learn("I live in Porto.")
    api.say("We moved to Graz.", "thanks a lot")

    preview = api.ok("runs", user="a", session="s", dry_run=True)

    assert verdicts(preview) == ["supersede", "ignore"]
    assert texts(api.facts()) == ["I live in Porto."]
    assert verdicts(api.get(f"runs/{api.end()['id']}").json()) == verdicts(preview)


@pytest.mark.parametrize("key", [{"tenant": "rival"}, {"user": "b"}])
def test_runs_and_the_graph_are_private(api, key):
    run, stranger = api.learn("My sister Ines lives in Porto."), Api(**key)

    routes = [f"runs/{run['id']}/undo", f"runs/{run['id']}/retry", f"decisions/{run['decisions'][0]['id']}/undo"]

    assert {stranger.get(f"runs/{run['id']}").status_code, *(stranger.post(route).status_code for route in routes)} == {
        404
    }
    for route in ("runs", "entities", "relations"):
        assert api.get(route, user="a").json()["results"]
        assert stranger.get(route, user=key.get("user", "a")).json()["results"] == []


def test_an_undo_does_not_take_later_runs_with_it(api):
    first = api.learn("I have a dog.")
    second = api.learn("I have a dog called Rex.")

    assert api.post(f"runs/{first['id']}/undo").status_code == 409
    assert texts(api.facts()) == ["I have a dog called Rex."]
    api.ok(f"runs/{second['id']}/undo")
    api.ok(f"runs/{first['id']}/undo")
    assert api.facts() == []


def test_forgetting_a_session_takes_its_wording_and_spares_what_it_only_repeated(api):
    api.remember("I have a dog", pinned=True)
    run = api.learn("I live in Porto with my quokka.", "I have a dog.")
    assert verdicts(api.learn("I live in Porto.")) == ["repeat"]

    api.ok("forget", user="a", session=run["session"])

    assert tables_holding("quokka") == []
    assert texts(api.facts()) == ["I live in Porto.", "I have a dog"]
