import subprocess

import pytest
from django.conf import settings
from django.core.management import CommandError

from config.postgres.programs import installed_programs
from tests.support import Api, as_superuser


def test_create_key_prints_a_working_key_and_nothing_else(run):
    api = Api()
    [api.key] = run("create_key", "--tenant=fresh").splitlines()

    assert api.post("agents", name="coach").status_code == 201
    assert Api("fresh").get("agents/coach").status_code == 200


@pytest.mark.parametrize(("option", "problem"), [("--tenant=nobody", "no tenant"), ("--user=typo", "No such user")])
def test_recall_names_what_it_cannot_find(run, option, problem):
    with pytest.raises(CommandError, match=problem):
        run("recall", "anything", "--user=c", option)


def test_a_backup_holds_every_tenant_and_restores(run, api, outsider, tmp_path):
    api.remember("Likes tea")
    outsider.remember("Likes jam")

    run("backup", tmp_path / "all.sql")
    run("backup", tmp_path / "all.dump")

    assert "Likes jam" in (tmp_path / "all.sql").read_text()
    assert (tmp_path / "all.sql").stat().st_mode & 0o077 == 0
    with as_superuser() as server:
        server.execute("CREATE DATABASE restored")
        with as_superuser("restored") as restored:
            restore = installed_programs(settings.DOWNLOADS) / "pg_restore"
            subprocess.run([restore, "--exit-on-error", "-d", restored.info.dsn, tmp_path / "all.dump"], check=True)
            assert set(restored.execute("SELECT text FROM memory_memory")) == {("Likes tea",), ("Likes jam",)}
        server.execute("DROP DATABASE restored")


def test_a_backup_to_nowhere_is_explained(run, tmp_path):
    with pytest.raises(CommandError, match="Cannot write"):
        run("backup", tmp_path / "missing" / "all.sql")


def test_evaluate_scores_questions_by_kind_and_leaves_nothing_behind(run, save):
    messages = [
        {"id": "1", "session": "s", "role": "user", "content": "My cat is called Miso."},
        {"id": "2", "session": "t", "role": "user", "content": "I bought a kayak."},
    ]
    questions = [
        {"query": "What is my cat called?", "kind": "pets", "evidence": ["1"]},
        {"query": "What did I buy?", "kind": "things", "evidence": ["t/2", "missing"]},
        {"query": "What did I buy?", "kind": "wrong", "evidence": ["1"]},
    ]

    report = run("evaluate", save({"messages": messages, "questions": questions}), "-k", 1)

    assert [line.split() for line in report.splitlines()[1:]] == [
        ["pets", "1", "1.000", "1.000", "1.000"],
        ["things", "1", "1.000", "0.500", "1.000"],
        ["wrong", "1", "0.000", "0.000", "0.000"],
        ["all", "3", "0.667", "0.500", "0.667"],
    ]
    assert Api("default").get("users").json()["results"] == []


def test_evaluate_can_ask_a_stored_user_about_memories_by_their_ids(run, save):
    Api("default").remember("Is allergic to peanuts", id="allergy")

    report = run("evaluate", save({"questions": [{"query": "allergies", "evidence": ["allergy"]}]}), "--user=a")

    assert report.splitlines()[-1].split() == ["all", "1", "0.100", "1.000", "1.000"]
