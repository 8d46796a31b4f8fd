import io
import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from agents.access.keys import revoke_keys
from agents.models import ApiKey
from agents.scope import all_tenants
from tests.support import Api, tables_holding, texts

PAGES = ["memories/", "memories/?q=works", "timeline/", "graph/", "graph/?entity=Ines", "activity/", "data/"]


def shown(response):
    return [memory.text for memory in response.context["found"].rows]


def portal(api, user="a", **fields):
    return api.ok("portal-links", user=user, **fields)["url"].removesuffix("about/")


def test_memories_are_added_searched_filtered_and_paged(api, client, me):
    api.say(*(f"Note {number}" for number in range(55)), user=me)
    api.remember("The shop sells violins", user=None)
    client.post("/memories/", {"text": "Plays the cello"})

    assert shown(client.get("/memories/")) == ["Plays the cello"]
    assert shown(client.get("/memories/", {"q": "musical instrument", "kind": "semantic"})) == ["Plays the cello"]
    assert shown(client.get("/memories/", {"kind": "excerpt", "page": 2})) == [
        f"Note {number}" for number in (4, 3, 2, 1, 0)
    ]


def test_many_are_pinned_restored_and_forgotten_at_once(api, client, me):
    ids = [api.remember(text, user=me, kind="episodic")["id"] for text in ("Saw a heron", "Met a quokka")]
    call_command("decay", f"--now={(timezone.now() + timedelta(days=70)).isoformat()}")

    for action in ("restore", "pin", "forget"):
        client.post("/memories/change/", {"do": action, "id": ids})
    assert [memory["pinned"] for memory in api.facts(me)] == [True, True]
    client.post("/memories/change/", {"do": "forget", "id": ids, "confirmed": "1"})

    assert tables_holding("quokka") == tables_holding("heron") == []


def test_the_forecast_agrees_with_decay(api, client, me):
    memory = api.remember("Saw a heron", user=me, kind="episodic")
    due = client.get(f"/memories/{memory['id']}/").context["fading"].archived_on

    for hours, status in ((-1, "active"), (1, "archived")):
        call_command("decay", f"--now={(due + timedelta(hours=hours)).isoformat()}")
        assert api.get(f"memories/{memory['id']}").json()["status"] == status


def test_the_timeline_shows_what_was_true_on_a_day(api, client, me):
    api.learn({"content": "I live in Porto.", "at": "2024-01-05T10:00:00Z"}, user=me)
    api.learn({"content": "I moved to Graz.", "at": "2025-01-05T10:00:00Z"}, user=me)

    assert shown(client.get("/timeline/")) == ["I moved to Graz.", "I live in Porto."]
    assert shown(client.get("/timeline/", {"as_of": "2024-06-01"})) == ["I live in Porto."]


@pytest.mark.slow
def test_the_sample_loads_unloads_and_never_mixes_with_real_memories(api, client, me):
    for _ in range(2):
        client.post("/memories/sample/")
        assert "I moved to Graz." in texts(api.facts(me))
        client.post("/memories/sample/", {"do": "unload"})
        assert tables_holding("Graz") == api.memories(me) == []
    api.remember("I live in Oslo", user=me)

    assert (client.post("/memories/sample/").status_code, len(api.memories(me))) == (409, 1)


def test_settings_and_erasure_with_its_receipt(api, client, me):
    api.remember("Owns a quokka", user=me)
    client.post("/data/settings/", {"time_zone": "Europe/Oslo"})
    client.post("/data/settings/", {"do": "pause"})
    assert [api.get(f"users/{me}").json()[name] for name in ("time_zone", "learning_paused")] == ["Europe/Oslo", True]
    assert client.post("/data/erase/", {"confirmation": "yes"}).status_code == 400

    receipt = client.post("/data/erase/", {"confirmation": "erase"}).context["receipt"]

    assert (receipt["memories"], tables_holding("quokka")) == (1, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "query",
    [
        "page=-1",
        "page=" + "9" * 30,
        "page=²",
        "q=%00",
        "kind=x",
        "as_of=0001-01-01",
        "entity=%00",
        "agent=none",
        "before=x",
        "find=%00",
    ],
)
def test_an_awkward_address_is_no_server_error(api, client, me, query):
    api.remember("Likes tea", user=me)

    assert {
        client.get(f"/{page}?{query}").status_code for page in ("", "memories/", "timeline/", "graph/", "activity/")
    } <= {200, 400, 404}


def test_a_portal_link_reaches_its_user_alone(api, client):
    own, other = (
        api.learn(f"My sister Ines works at {firm}.", user=user) for user, firm in (("a", "Borealis"), ("b", "Quokka"))
    )
    root, theirs = portal(api), other["decisions"][0]
    job = api.load("- Owns a quokka", user="b")["id"]

    pages = [client.get(root + page).content for page in PAGES]

    assert [b"Borealis" in page for page in pages] == [True] * 6 + [False]
    assert b"uokka" not in b"".join(pages)
    attempts = [client.get(f"{root}memories/{theirs['memory']}/"), client.get(f"{root}data/imports/{job}/skipped/")]
    attempts += [
        client.post(f"{root}activity/{theirs['id']}/undo/"),
        client.post(f"{root}memories/change/", {"do": "pin", "id": theirs["memory"]}),
    ]
    assert [answer.status_code for answer in attempts] == [404] * 4
    client.post(f"{root}memories/change/", {"do": "forget", "id": theirs["memory"], "confirmed": "1"})
    assert (len(api.facts("b")), client.get("/").status_code) == (2, 302)
    assert client.get(f"{root}memories/{own['decisions'][0]['memory']}/").status_code == 200


def test_a_portal_link_can_do_no_more_than_its_key(api, client):
    api.remember("Likes tea")
    root = portal(Api(scopes=["read"]))

    answers = [
        client.post(f"{root}data/erase/", {"confirmation": "erase"}),
        client.post(f"{root}data/import/", {"file": io.BytesIO(b"Mine")}),
    ]

    assert [answer.status_code for answer in answers] == [403, 403]
    assert Api(user="b").post("portal-links", user="a").status_code == 403


@pytest.mark.parametrize("end", ["erasure", "expiry", "revocation", "tampering"])
def test_a_portal_link_stops_working(api, client, monkeypatch, end):
    api.remember("Likes tea")
    root, later = portal(api, expires_in=60), timezone.now() + timedelta(seconds=61)
    if end == "erasure":
        api.ok("erase", user="a")
        api.remember("Someone new has the same id")
    elif end == "expiry":
        monkeypatch.setattr(timezone, "now", lambda: later)
    elif end == "revocation":
        with all_tenants("sweep"):
            revoke_keys(ApiKey.objects.all())
    else:
        root = root[:-3] + "/"

    assert client.get(f"{root}memories/").status_code == 404


@pytest.mark.slow
def test_removing_the_sample_keeps_what_the_user_added(api, client, me):
    client.post("/memories/sample/")
    client.post("/memories/", {"text": "I moved to Graz."})

    client.post("/memories/sample/", {"do": "unload"})

    assert texts(api.memories(me)) == ["I moved to Graz."]


def test_the_connect_page_makes_and_revokes_a_key_for_its_user_alone(api, client, me):
    api.key = re.search(r"Bearer (rcl_[\w-]+)", client.post("/connect/", {"write": "on"}).content.decode())[1]

    assert [api.post("memories", user=who, text="I ski").status_code for who in (me, "other")] == [201, 403]
    client.post("/connect/", {"revoke": re.search(r'name="revoke" value="([^"]+)', client.get("/connect/").text)[1]})
    assert api.get("memories", user=me).status_code == 401


def test_a_pin_does_not_stand_in_the_way_of_undoing(api):
    run = api.learn("I keep bees.")
    api.patch(f"memories/{api.facts()[0]['id']}", pinned=True)

    assert (api.post(f"runs/{run['id']}/undo").status_code, api.facts()) == (200, [])
