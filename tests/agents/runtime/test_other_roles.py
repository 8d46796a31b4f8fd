"""A second database role that has been granted everything, as Supabase's `anon` is, sees nothing."""

import psycopg
import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.test import Client

from config.installation import diagnosis
from config.installation.database import migrate_if_needed
from memory.tasks import install_schedules
from tests.support import as_superuser, texts


@pytest.fixture
def anon(api):
    api.say("I keep bees.")
    api.ok("sessions/end", user="a", session="s")
    Client().force_login(User.objects.create_superuser("root"))
    install_schedules()
    with as_superuser() as server:
        server.execute("CREATE ROLE anon LOGIN")
        server.execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO anon")
        server.execute("GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO anon")
        server.execute("ALTER DEFAULT PRIVILEGES FOR ROLE recallery GRANT ALL ON TABLES TO anon")
        host = settings.DATABASES["default"]["HOST"]
        with psycopg.connect(host=host, user="anon", dbname="recallery", autocommit=True) as stranger:
            yield stranger
        server.execute("DROP OWNED BY anon; DROP ROLE anon")


def readable(role):
    tables = [name for (name,) in role.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    return {table for table in tables if role.execute(f"SELECT FROM {table} LIMIT 1").rowcount}


def test_it_reads_and_writes_nothing_even_in_a_scope(api, anon):
    with as_superuser() as server:
        assert {"auth_user", "django_session", "django_q_ormq", "memory_message"} <= readable(server)
    assert readable(anon) == set()

    for scope in (f"recallery.tenant = {api.tenant.pk}", "recallery.all_tenants = 'sweep'"):
        anon.execute(f"SET {scope}")
        assert readable(anon) == set()
    assert anon.execute("UPDATE auth_user SET password = ''").rowcount == 0
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        anon.execute("INSERT INTO django_session VALUES ('planted', '', now())")


def test_a_table_that_is_open_is_reported_and_closed_but_not_another_applications(anon):
    connection.cursor().execute("CREATE TABLE shop AS SELECT 1; ALTER TABLE auth_user DISABLE ROW LEVEL SECURITY")
    with pytest.raises(diagnosis.Failure, match="could read auth_user if"):
        diagnosis.other_roles()

    migrate_if_needed()

    found = readable(anon)
    connection.cursor().execute("DROP TABLE shop")
    assert found == {"shop"}


@pytest.mark.slow
def test_tables_that_a_restore_or_a_migration_makes_are_closed(api, anon, tmp_path):
    call_command("backup", path := tmp_path / "all.dump")
    call_command("restore", path, "--replace")
    call_command("migrate", "admin", "zero", verbosity=0)
    call_command("migrate", verbosity=0)
    api.remember("Likes tea")

    anon.execute("SET recallery.all_tenants = 'sweep'")

    assert (readable(anon), texts(api.facts())) == (set(), ["Likes tea"])
    assert anon.execute("SELECT row_security_active('django_admin_log')").fetchone() == (True,)
