"""What earlier releases wrote still opens. `release.py` says how to add a release's fixtures."""

import json
import re

import pytest
from django.core.management import call_command
from django_q.conf import Conf
from standardwebhooks import Webhook as Signer

from agents.models import Webhook
from agents.scope import all_tenants
from benchmarks.stub import Raw
from memory.transfer.export.layout import SECTIONS
from tests.support import Api, as_superuser, run_jobs, tables_holding, texts
from tests.system.release import SECRET_KEY, released
from tests.system.sample_installation import FORGOTTEN, FORGOTTEN_FACT, KEYS, WEBHOOK_SECRET

FIRST_DUMP, *LATER_DUMPS = released("database")
COPIED = re.compile(r"^COPY public\.(\w+) \((.+?)\) FROM stdin;\n(.*?)^\\\.$", re.M | re.S)


def lost_from(dump):
    """The tables that lack one of its rows, and the columns that have another value in one."""
    tables, lost = COPIED.findall(dump.read_text()), set()
    assert "memory_memory" in [table for table, _, rows in tables if rows]
    with as_superuser() as database:
        database.execute("SET TIME ZONE 'UTC'")
        for table, columns, rows in tables:
            columns = columns.replace(" slot,", " topic,")  # derived from the text, and since worked out otherwise
            with database.cursor().copy(f"COPY {table} ({columns}) TO STDOUT") as copy:
                now = by_key(b"".join(copy).decode())
            for key, old in by_key(rows).items():
                if key in now:
                    values = zip(columns.split(", "), old, now[key], strict=True)
                    values = [value for value in values if value[0] != "topic"]
                    lost |= {f"{table}.{column}" for column, before, after in values if before != after}
                else:
                    lost.add(table)
    return lost


def by_key(copied):
    rows = [line.split("\t") for line in copied.split("\n") if line]
    return {row[0]: row for row in rows}


def with_old_key(tenant):
    api = Api(tenant)
    api.key = KEYS[tenant]
    return api


@pytest.fixture(params=LATER_DUMPS, ids=lambda path: path.stem)
def restored(request, database, settings, monkeypatch):
    settings.SECRET_KEY = SECRET_KEY
    monkeypatch.setattr(Conf, "SECRET_KEY", SECRET_KEY)  # django-q2 signs wake-ups with a copy
    call_command("restore", request.param)
    return request.param


def test_a_database_of_the_first_release_opens_whole(database):
    call_command("restore", FIRST_DUMP)
    assert lost_from(FIRST_DUMP) == {"memory_memory.traits"}  # a migration marks allergies as vital
    api = Api("default")

    prompt = api.ok("context", user="a", session="s", query="Plan a trip")["messages"]

    assert texts(api.facts()) == ["Is allergic to peanuts", "I moved to Graz."]
    assert texts(api.facts(status="superseded")) == ["I live in Porto."]
    assert "peanuts" in prompt[-1]["content"]
    assert [message["content"] for message in prompt[1:3]] == ["I live in Porto.", "(Answered from memory.)"]


def test_every_value_is_still_there_and_the_old_keys_find_it(restored):
    assert lost_from(restored) == set()
    acme, rival = with_old_key("acme"), with_old_key("rival")

    assert "I moved to Graz." in texts(acme.recall("Graz", "ana"))
    assert texts(acme.recall("Which foods should I avoid?", "ana", limit=1)) == ["Is allergic to peanuts"]
    assert texts(acme.recall("running", "ana", agent="coach", limit=1)) == ["Runs on Saturdays"]
    assert texts(acme.facts("ana", status="superseded")) == ["I live in Porto."]
    assert acme.transcript("ana", "old") == ["I live in Porto."]
    assert texts(rival.recall("Where do I live?", "ana")) == ["Lives in Oslo"]


def test_a_replay_cannot_restore_what_was_forgotten_before_the_upgrade(restored):
    acme = with_old_key("acme")

    assert acme.say(FORGOTTEN, user="ana", session="pets")["stored"] == 0
    assert acme.remember(user="ana", **FORGOTTEN_FACT)["status"] == "forgotten"
    assert acme.load([FORGOTTEN, FORGOTTEN | {"content": "I ski."}], "ana")["counts"]["messages"]

    assert tables_holding("quokka") == tables_holding("wombat") == []


def test_the_work_that_was_queued_finishes(restored, stub, settings):
    acme = with_old_key("acme")
    settings.ALLOW_PRIVATE_URLS, stub.rerank = True, Raw({})
    with all_tenants("sweep"):
        Webhook.objects.update(url=f"{stub.url}/rerank")
    assert "I work at Birch Survey." not in texts(acme.facts("ana"))
    assert acme.facts("ben") == []

    run_jobs()

    assert "I work at Birch Survey." in texts(acme.facts("ana"))
    assert texts(acme.facts("ben")) == ["Plays the oboe"]
    event = Signer(WEBHOOK_SECRET).verify(json.dumps(stub.requests[0]), dict(stub.headers[0]))
    assert acme.get(f"memories/{event['data']['memory']}").json()["text"] == "Keeps two beehives"


def leaves(value, path=()):
    if value and isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize("export", released("export"), ids=lambda path: path.stem)
def test_an_export_imports_and_exports_again_without_loss(api, export):
    old = json.loads(export.read_text())
    assert all(old[section] for section in SECTIONS if section in old)
    del old["version"], old["exported_at"], old["user"]["created_at"]
    api.ok("agents", name="coach")

    assert api.load(export.read_text(), "ana")["skipped"] == []

    new = list(leaves(json.loads(api.export("ana"))))
    assert [leaf for leaf in leaves(old) if leaf not in new] == []
    assert texts(api.recall("Which foods should I avoid?", "ana", limit=1)) == ["Is allergic to peanuts"]
