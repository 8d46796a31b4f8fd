"""Recallery does not run with a secret key other than the one that its data was stored with."""

import asyncio
import io

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.utils.module_loading import import_string

from agents.base.digests import secret_key_marks
from agents.models import Tenant
from agents.scope import all_tenants
from benchmarks.installation import Installation
from config.errors import StartupError
from config.installation import secret_key
from config.installation.secret_key import require_secret_key
from tests.homes import prepared


@pytest.fixture
def starts(api, settings):
    def start(key, *fallbacks):
        settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = key, list(fallbacks)
        try:
            require_secret_key()
        except StartupError:
            return False
        return True

    return start


def test_rotating_works_and_every_key_that_was_used_is_needed(starts, settings):
    first = settings.SECRET_KEY

    assert [starts("second"), starts(first), starts("second", first, "never used")] == [False, True, True]
    assert [starts("second"), starts(first), starts("third", "second")] == [False] * 3
    assert starts("third", "second", first)


def test_a_tenant_made_in_the_admin_notes_its_key_too(database, client):
    client.force_login(User.objects.create_superuser("root"))

    client.post("/admin/agents/tenant/add/", {"name": "new", "daily_token_cap": 5})

    with all_tenants("sweep"):
        stored = Tenant.objects.values_list("secret_key_marks", "daily_token_cap").get(name="new")
    assert stored == (secret_key_marks(), 5)


def test_accepting_gives_up_only_the_keys_that_are_missing(starts, settings):
    assert [starts("second", settings.SECRET_KEY), starts("third", "second")] == [True, False]

    call_command("accept_secret_key", "--yes")

    assert [starts("third", "second"), starts("third")] == [True, False]


def test_a_restored_backup_asks_for_its_own_key(starts, settings, tmp_path):
    own = settings.SECRET_KEY
    call_command("backup", path := tmp_path / "all.sql")
    settings.SECRET_KEY = "of another installation"

    call_command("restore", path, "--replace", stderr=(warning := io.StringIO()))

    assert "another secret key" in warning.getvalue()
    assert [starts("of another installation"), starts(own)] == [False, True]


def test_data_that_is_older_than_the_marks_refuses_a_key_that_cannot_be_its_own(api, starts, settings):
    newly_generated, settings.SECRET_KEY = settings.SECRET_KEY, "old"
    with all_tenants("sweep"):
        Tenant.objects.update(secret_key_marks=[])
    assert not starts(newly_generated)
    settings.SECRET_KEY = "old"
    api.ok("webhooks", url="https://hooks.invalid/")

    assert [starts("mistyped"), starts(newly_generated, "old"), starts(newly_generated)] == [False, True, False]


def test_another_asgi_server_answers_503(api, settings):
    secret_key.is_checked.clear()
    settings.SECRET_KEY, sent = "another", []

    async def send(event):
        sent.append(event)

    asyncio.run(import_string("config.asgi.route")({"type": "http", "path": "/api/v1/users"}, None, send))

    assert (sent[0]["status"], b"wrong secret key" in sent[1]["body"]) == (503, True)


@pytest.mark.slow
def test_with_the_file_lost_nothing_starts_until_it_is_back_or_given_up(tmp_path):
    installation, file = Installation(prepared(tmp_path)), tmp_path / "secret_key"
    installation.create_key()
    copy = file.read_text()
    file.unlink()

    for command in (["up", "--port=0"], ["qcluster"], ["doctor"]):
        result = installation.run(*command)
        said = result.stdout + result.stderr
        assert (result.returncode, "Traceback" in said) == (1, False), said
        assert str(file) in said and "accept_secret_key" in said

    assert installation.run("create_key", SECRET_KEY=copy).returncode == 0
    assert installation.run("accept_secret_key").returncode == 0
    assert installation.run("create_key").returncode == 0
