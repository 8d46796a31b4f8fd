"""Importing again doubles nothing and revives nothing, in any time zone and from any of our own exports."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from uuid import NAMESPACE_URL, uuid5
from zoneinfo import ZoneInfo

import pytest

from agents.access.actor import Actor
from agents.base.digests import digests
from agents.scope import tenant_scope
from memory.editing.adding import add_memory
from memory.models import Message
from memory.transfer.times import Clock
from tests.memory.transfer.test_meaning import chatgpt
from tests.support import run_jobs, tables_holding, texts

FACTS = "text,date,kind\nRan 5 km,2024-03-25,episodic\nOwns a kayak,2024-03-26 09:30,\n"
MESSAGES = "role,content,at\nuser,I plant figs.,2024-03-25\nuser,I row.,2024-03-26 09:30\n"


def stored(job):
    return job["counts"]["memories"] + job["counts"]["messages"]


@pytest.mark.parametrize("written", ["2024-01-25", "25 Jan 2024", "2024-01-25 00:00:00", "45316"])
@pytest.mark.parametrize("zone", ["Pacific/Honolulu", "America/Los_Angeles", "UTC", "Asia/Tokyo", "Pacific/Auckland"])
def test_a_plain_date_is_its_own_day_wherever_it_is_shown(written, zone):
    moment, _ = Clock(zone=ZoneInfo("Asia/Dubai")).read_with_local(written, "")

    assert moment.astimezone(ZoneInfo(zone)).day == 25


@pytest.mark.parametrize("zone", ["Pacific/Pago_Pago", "Pacific/Kiritimati"])
def test_also_for_a_user_beside_the_date_line(api, zone):
    api.ok("users", id="a", time_zone=zone)

    api.load("- [2024-01-25] Owns a kayak")

    assert datetime.fromisoformat(api.facts()[0]["occurred_at"]).astimezone(ZoneInfo(zone)).day == 25


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Asia/Tokyo", "UTC", "Pacific/Honolulu"])
def test_todays_date_is_not_in_the_future(zone):
    today = datetime.now(ZoneInfo(zone)).date()

    moment, _ = Clock(users_zone=ZoneInfo(zone)).read_with_local(str(today), "")

    assert moment <= datetime.now(UTC)
    assert moment.astimezone(ZoneInfo(zone)).date() == today


@pytest.mark.parametrize("table", [FACTS, MESSAGES])
def test_a_change_of_time_zone_doubles_and_revives_nothing(api, table):
    api.load(table, time_zone="America/Los_Angeles")
    for run in api.get("runs", user="a").json()["results"]:
        api.post(f"runs/{run['id']}/undo")
    before = api.memories()

    assert (stored(api.load(table, time_zone="Asia/Tokyo")), api.memories()) == (0, before)


def test_the_same_event_twice_in_a_day_is_two_events(api):
    table = "id,text,date,kind\n1,Took insulin,2024-03-25 08:00,episodic\n2,Took insulin,2024-03-25 20:00,episodic"

    assert stored(api.load(table)) == 2


def test_no_time_zone_puts_a_fact_after_its_forgetting(api):
    api.ok("forget", user="a", ids=[api.remember("Owns a quokka")["id"]])
    later = datetime.now(UTC) + timedelta(hours=2)

    api.load(f"- [{later:%Y-%m-%d %H:%M}] Owns a quokka\n- [{later:%Y-%m-%d}] Owns a quokka\n- Rows")

    assert tables_holding("quokka") == []


def as_first_released(api, text, at=None, **fields):
    origin = uuid5(NAMESPACE_URL, json.dumps([text, None, at and at.timestamp()]))
    fields |= {"occurred_at": at} if at else {}
    return add_memory(Actor(api.tenant.pk, "shell"), user="a", agent="default", text=text, origin=origin, **fields)[0]


@pytest.mark.slow
@pytest.mark.parametrize("zone", [UTC, ZoneInfo("Asia/Kolkata")])
def test_what_the_first_release_imported_is_recognised(api, zone):
    as_first_released(api, "Ran 5 km", datetime(2024, 3, 25, tzinfo=zone), kind="episodic")
    as_first_released(api, "Owns a kayak", datetime(2024, 3, 26, 9, 30, tzinfo=zone), status="archived")
    said = {"I plant figs.": datetime(2024, 3, 25, tzinfo=zone), "I row.": datetime(2024, 3, 26, 9, 30, tzinfo=zone)}
    for place, (text, at) in enumerate(said.items()):
        key = digests("message id", json.dumps([place, "user", None, at.astimezone(UTC).isoformat(), text]))[0]
        api.say({"content": text, "at": at.isoformat(), "id": key}, session="imported")
    api.say({"role": "assistant", "content": "Visit now.", "id": "m"}, session="c")
    files = [FACTS, MESSAGES, chatgpt('Visit \ue200entity\ue202["city","Porto"]\ue201 now.')]

    assert [stored(api.load(file, time_zone="America/Lima")) for file in files] == [0, 0, 0]


def test_an_item_that_it_misread_is_put_right_unless_it_was_removed(api):
    as_first_released(api, "pork")
    as_first_released(api, "beef", status="archived")

    api.load("- Does not eat:\n  - pork\n  - beef")

    assert texts(api.facts()) == ["Does not eat: pork"]


@pytest.fixture
def eventful(api):
    """A user with two agents, and with facts that were replaced, undone and edited."""
    api.ok("agents", name="coach")
    api.learn("I live in Porto.")
    api.learn("I moved to Graz.")
    api.ok(f"runs/{api.learn('I own a quokka.')['id']}/undo")
    api.learn("I run on Sundays.", agent="coach")
    api.remember("Speaks Basque", agent=None)
    api.remember("Is in room 4\nthis week", id="room", expires_at="2999-01-01T00:00:00Z")
    api.remember("Swam 2 km", kind="episodic", metadata={"pool": "city"})
    api.patch("agents/default", consolidation="off")
    api.say("  Not learned yet: I keep bees.\n```\ncode\n```", session="open")
    api.patch("agents/default", consolidation="session")


def everything(api, user="a"):
    run_jobs()
    export = json.loads(api.export(user))
    shown = ("agent", "text", "status", "importance", "expires_at", "external_id", "sources")
    return (
        sorted(([memory[name] for name in shown] for memory in export["memories"]), key=repr),
        [
            (said["agent"], said["content"], said["consolidated"], [piece["outdated"] for piece in said["excerpts"]])
            for said in export["messages"]
        ],
    )


def without_details(export):
    rows = [row[:-1] for row in csv.reader(io.StringIO(export))]
    csv.writer(out := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
    return out.getvalue().replace('\ufeff""record""', "record")


@pytest.mark.slow
def test_our_own_exports_change_nothing_even_after_more_has_changed(api, eventful):
    bike = api.remember("Rides a red bike")
    undone = api.learn("I play chess.")
    exports = [api.export(format=format) for format in ("json", "csv", "markdown")]
    api.learn("I moved to Lyon.")
    api.ok(f"runs/{undone['id']}/undo")
    api.patch(f"memories/{bike['id']}", text="Rides a blue bike")
    api.patch("users/a", time_zone="America/Los_Angeles")
    before = everything(api)

    for export in (*exports, without_details(exports[1])):
        assert (stored(api.load(export, time_zone="America/Los_Angeles")), everything(api)) == (0, before)


@pytest.mark.slow
def test_our_csv_makes_a_true_copy_and_only_one(api, eventful):
    api.load(api.export(format="csv"), user="b")
    assert everything(api, "b") == everything(api)

    again = [api.load(api.export(format=format), user="b") for format in ("json", "csv", "markdown")]
    assert [*map(stored, again), stored(api.load(api.export("b", "csv")))] == [0] * 4


def test_so_does_one_from_before_it_had_details(api, eventful):
    api.load(without_details(api.export(format="csv")), user="b")
    run_jobs()

    assert sorted(texts(api.facts("b"))) == sorted(texts(api.facts()))
    assert all(hit["outdated"] for hit in api.recall("quokka", "b") if "quokka" in hit["text"])
    with tenant_scope(api.tenant.pk):
        assert (
            Message.objects.filter(content="I run on Sundays.", session__collection__agent__name="coach").count() == 2
        )


def test_a_row_that_someone_rewords_or_adds_is_stored(api):
    api.remember("Plays chess")

    api.load(api.export(format="csv").replace("Plays chess", "Keeps bees") + "memory,,,,,,,,Rows on Sundays\n")

    assert {"Keeps bees", "Rows on Sundays"} <= set(texts(api.facts()))


def test_a_copy_of_a_paused_user_is_paused_but_an_old_export_does_not_pause_the_original(api):
    api.remember("Plays chess")
    api.patch("users/a", learning_paused=True)
    export = api.export()
    api.patch("users/a", learning_paused=False)

    for user in "ab":
        api.load(export, user=user)

    assert [api.get(f"users/{user}").json()["learning_paused"] for user in "ab"] == [False, True]
    assert texts(api.facts("b")) == ["Plays chess"]
