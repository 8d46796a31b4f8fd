"""What an earlier release's decay archived wrongly comes back, from a database and from an export."""

from importlib import import_module

import pytest
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.models import Q

from memory.decay import fading
from tests.memory.decay.test_decay import decay
from tests.memory.decay.test_standing_facts import let_years_pass, tool
from tests.support import texts

MIGRATION = import_module("memory.migrations.0008_bring_back_standing_facts")


def mark_archives():
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in MIGRATION.MARK:
            cursor.execute(statement)


@pytest.fixture
def old_archive(api, monkeypatch):
    def decay_everything():
        with monkeypatch.context() as earlier_release:
            earlier_release.setattr(fading, "is_passing", lambda: Q(pk__gt=0))
            earlier_release.setattr(fading, "may_be_deleted", lambda: Q(pk=0))
            decay(1500)

    api.remember("I am allergic to peanuts.")
    api.remember("Saw a heron", kind="episodic")
    api.learn("I live in Porto.", "I have a wooden fence.")
    api.patch(f"memories/{api.facts()[0]['id']}", text="The fence is blue")
    api.remember("Keeps bees")
    api.remember("Plays the oboe")
    api.remember("Owns a kayak", id="kayak")
    deleted_later = api.remember("Collects stamps")
    tool(api, "delete_memory", id=api.remember("Smokes a pipe")["id"])
    api.ok(f"runs/{api.learn('I drive a Volvo.')['id']}/undo")
    decay_everything()
    api.remember("Plays the oboe")
    decay_everything()
    assert api.facts() == []
    api.ok(f"memories/{deleted_later['id']}/restore")
    tool(api, "delete_memory", id=deleted_later["id"])
    api.remember("Keeps bees", tags=["again"])
    api.remember("I live in Graz.")


def check_recovered(api, user):
    current = ["I am allergic to peanuts.", "I live in Graz.", "Keeps bees", "Owns a kayak", "Plays the oboe"]
    archived = ["Collects stamps", "I drive a Volvo.", "Keeps bees", "Plays the oboe", "Saw a heron", "Smokes a pipe"]
    by_text = {memory["text"]: memory for memory in api.facts(user)}
    assert sorted(texts(api.facts(user))) == [*current, "The fence is blue"]
    assert sorted(texts(api.facts(user, status="archived"))) == archived
    assert texts(api.facts(user, status="superseded")) == ["I live in Porto."]
    assert all(hit["outdated"] for hit in api.recall("Porto", user, touch=False) if "Porto" in hit["text"])
    assert (by_text["Keeps bees"]["tags"], by_text["Owns a kayak"]["importance"]) == (["again"], 0.6)
    assert api.get(f"memories/{by_text['Owns a kayak']['id']}/history").json()["decisions"][-1]["undone_at"]
    let_years_pass()
    assert set(texts(api.facts(user))) == by_text.keys()


def test_upgrading_brings_back_standing_facts_and_nothing_else(api, old_archive):
    mark_archives()

    emit_post_migrate_signal(0, False, "default", plan=[(MIGRATION.Migration, False)])

    check_recovered(api, "a")


def test_the_next_decay_finishes_an_upgrade_that_was_interrupted(api, old_archive):
    mark_archives()
    decay(0, "--dry-run")
    assert "Owns a kayak" not in texts(api.facts())

    decay(0)

    check_recovered(api, "a")


@pytest.mark.slow
def test_importing_an_older_export_brings_them_back_too(api, outsider, old_archive):
    assert outsider.load(api.export(), user="b")["skipped"] == []

    check_recovered(outsider, "b")
