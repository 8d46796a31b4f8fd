import io
import re
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone
from django_q.models import Schedule

from benchmarks.installation import Installation
from benchmarks.stub import Raw
from config.installation import diagnosis
from memory import tasks
from tests.support import as_superuser


@pytest.fixture
def failures(database, monkeypatch):
    """What `doctor` says has failed, by check."""
    monkeypatch.setattr(diagnosis, "PING_SECONDS", 0)
    monkeypatch.setattr("config.installation.database.embedded_server", lambda: None)  # the tests hold it
    tasks.install_schedules()

    def run():
        with suppress(CommandError):
            call_command("doctor", stdout=(output := io.StringIO()))
        return dict(re.findall(r"^FAIL  (.+?)  +(.+)", output.getvalue(), re.M))

    return run


def test_with_no_cluster_only_the_worker_fails_and_later_the_schedule(failures):
    assert list(failures()) == ["worker"]
    Schedule.objects.filter(name="sweep").update(next_run=timezone.now() - timedelta(hours=1))

    assert "Overdue: sweep. Start `recallery up`" in failures()["schedule"]


@pytest.mark.parametrize(
    "damage",
    [
        "ALTER TABLE memory_message NO FORCE ROW LEVEL SECURITY",
        "DROP POLICY tenant_isolation ON agents_tenant",
        "CREATE POLICY anyone ON memory_memory USING (true)",
    ],
)
def test_the_cure_for_a_table_that_is_open_works(failures, damage):
    connection.cursor().execute(damage)

    cure = failures()["row-level security"].partition("run: ")[2]
    connection.cursor().execute(cure)

    assert "row-level security" not in failures()


def test_a_role_that_bypasses_row_level_security_fails(failures):
    with as_superuser() as server:
        server.execute("ALTER ROLE recallery BYPASSRLS")
        try:
            assert "neither SUPERUSER nor BYPASSRLS" in failures()["row-level security"]
        finally:
            server.execute("ALTER ROLE recallery NOBYPASSRLS")


def test_failing_models_and_stale_vectors_get_their_cures(api, failures, model, use_embedder, cache_server, settings):
    api.remember("Likes tea")
    model.chat, use_embedder().embeddings = Raw({}, 401), Raw({}, 404)
    settings.CACHE_URL = settings.BROKER_URL = cache_server.url
    cache_server.kill()

    found = failures()

    assert "Check the API key" in found["language model"]
    assert "Check the base URL" in found["embedder"]
    assert "reembed" in found["vectors"]
    assert ("CACHE_URL" in found["cache"], "BROKER_URL" in found["broker"]) == (True, True)


@pytest.mark.slow
def test_with_no_database_it_says_so_and_checks_the_rest(tmp_path):
    result = Installation(tmp_path).run("doctor", DATABASE_URL=f"postgres://me:hunter2@/memory?host={tmp_path}")

    assert result.returncode == 1
    assert re.search(r"FAIL  database .* Check DATABASE_URL.*\nskip  pgvector.*\nok    embedder", result.stdout, re.S)
    assert "hunter2" not in result.stdout + result.stderr
