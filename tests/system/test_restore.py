import re
from urllib.parse import quote

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command

from tests.support import as_superuser, texts


@pytest.mark.parametrize("name", ["all.sql", "all.dump"])
def test_a_backup_replaces_everything_or_nothing(api, outsider, tmp_path, name):
    api.remember("Likes tea")
    outsider.remember("Likes jam")
    call_command("backup", whole := tmp_path / name)
    api.remember("Plays chess")
    (cut := tmp_path / "cut").write_bytes(whole.read_bytes()[:-900])
    for arguments, problem in (
        ([whole], "--replace"),
        ([cut, "--replace"], "Nothing was changed"),
        ([__file__], "not a backup"),
    ):
        with pytest.raises(CommandError, match=problem):
            call_command("restore", *arguments)
    assert len(api.facts()) == 2

    call_command("restore", whole, "--replace")

    assert (texts(api.recall("tea")), texts(outsider.recall("tea"))) == (["Likes tea"], ["Likes jam"])
    assert api.remember("Plays golf")["text"] == "Plays golf"


def test_a_backup_of_a_newer_release_is_refused(api, tmp_path):
    call_command("backup", path := tmp_path / "all.sql")
    path.write_text(path.read_text().replace("0002_short_term_memory", "9999_from_the_future"))

    with pytest.raises(CommandError, match="newer Recallery"):
        call_command("restore", path, "--replace")


def test_pgvector_in_a_schema_of_its_own_and_an_encoded_socket_path_work(database, installation, tmp_path):
    url = f"postgres://recallery@{quote(settings.DATABASES['default']['HOST'], safe='')}/hosted"
    (facts := tmp_path / "facts.md").write_text("- Likes tea")
    with as_superuser() as server:
        server.execute("CREATE DATABASE hosted OWNER recallery")
    with as_superuser("hosted") as hosted:
        hosted.execute("CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
        refused = installation.run("create_key", DATABASE_URL=url)
        hosted.execute(re.search("GRANT .*?;", refused.stderr)[0])

        imported = installation.run("import_history", facts, "--user=a", DATABASE_URL=url)

        assert imported.returncode == 0, imported.stderr
        assert hosted.execute("SELECT text FROM memory_memory WHERE embedding IS NOT NULL").fetchall() == [
            ("Likes tea",)
        ]


def test_an_external_database_takes_a_backup_of_the_embedded_one(api, installation, tmp_path):
    api.remember("Likes tea")
    call_command("backup", path := tmp_path / "all.dump")
    url = f"postgres://recallery@/external?host={settings.DATABASES['default']['HOST']}"
    with as_superuser() as server:
        server.execute("CREATE DATABASE external OWNER recallery")
        with as_superuser("external") as external:
            external.execute("CREATE EXTENSION vector")

        restored = installation.run("restore", path, DATABASE_URL=url)

        assert restored.returncode == 0, restored.stderr
        assert "Likes tea" in installation.run("export_user", "--tenant=acme", "--user=a", DATABASE_URL=url).stdout
        server.execute("DROP DATABASE external")
