import subprocess
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from agents.scope import all_tenants
from config.errors import StartupError
from config.installation.database import migrate_if_needed
from config.installation.secret_key import check_secret_key
from config.postgres.clients import connected, environment, program

ARCHIVE, HEADING, ENDING = b"PGDMP", b"-- PostgreSQL database dump", b"-- PostgreSQL database dump complete"
OURS = ("agents_", "memory_", "auth_", "django_")
SIGNS_OF_USE = ("agents_enduser", "agents_apikey", "memory_memory", "auth_user")
# Runs before the commit. A migration that this release lacks means that a newer one made the backup.
CHECK = """
DO $$ BEGIN
    IF to_regclass('public.memory_memory') IS NULL THEN RAISE 'This is not a backup of Recallery'; END IF;
    IF EXISTS (SELECT FROM public.django_migrations WHERE app IN ('agents', 'memory') AND name NOT IN ({}))
    THEN RAISE 'A newer Recallery made this backup; upgrade first'; END IF;
END $$;
"""


class Command(BaseCommand):
    help = "Load a file that `backup` wrote, all or nothing, and bring it up to this release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard what this installation holds")

    def handle(self, *args: Any, file: Path, replace: bool, **options: Any) -> str:
        tables = [name for name in connection.introspection.table_names() if name.startswith(OURS)]
        try:
            statements = _statements(file)
            if not replace and _is_in_use(tables):
                raise CommandError("This installation has data. Add --replace to discard it for the backup's.")
            _load(statements, tables)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from error
        migrate_if_needed()
        try:
            check_secret_key()
        except StartupError as error:
            self.stderr.write(str(error))
        return f"Restored {file}. Use the secret key that was kept with it, and forget again what was forgotten since."


def _is_in_use(tables: list[str]) -> bool:
    with all_tenants("migration"), connection.cursor() as cursor:
        for table in set(SIGNS_OF_USE) & set(tables):
            cursor.execute(f"SELECT FROM {table} LIMIT 1")
            if cursor.rowcount:
                return True
    return False


def _statements(file: Path) -> Iterator[bytes]:
    with file.open("rb") as dump:
        opening = dump.read(200)
        dump.seek(max(file.stat().st_size - 400, 0))
        closing = dump.read()
    if opening.startswith(ARCHIVE):
        return _from_archive(file)
    if HEADING not in opening:
        raise CommandError(f"{file} is not a backup. A user's export is loaded with `import_history`.")
    if ENDING not in closing:
        raise CommandError(f"{file} is cut off. Nothing was changed.")
    return _from_sql(file)


def _from_sql(file: Path) -> Iterator[bytes]:
    with file.open("rb") as dump:
        yield from dump


def _from_archive(file: Path) -> Iterator[bytes]:
    options = ["--file=-", "--no-owner", "--no-privileges", "--enable-row-security"]
    with subprocess.Popen([program("pg_restore"), *options, file.absolute()], stdout=subprocess.PIPE) as unpacking:
        yield from unpacking.stdout or ()
    if unpacking.returncode:
        raise CommandError(f"{file} is damaged. Nothing was changed.")


def _our_functions() -> list[str]:
    """Those that migrations made. A backup makes them again."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT oid::regprocedure::text FROM pg_proc WHERE starts_with(proname, 'recallery_')")
        return [name for (name,) in cursor.fetchall()]


def _load(statements: Iterator[bytes], tables: list[str]) -> None:
    """psql rolls back unless it is sent the last line."""
    known = ", ".join(f"'{name}'" for _, name in MigrationLoader(None).disk_migrations)
    drops = "".join(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE;" for table in tables)
    drops += "".join(f"DROP FUNCTION {function} CASCADE;" for function in _our_functions())
    command = [*connected("psql"), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
    with tempfile.TemporaryFile() as errors:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(
                command, env=environment(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors
            ) as psql,
        ):
            assert psql.stdin
            psql.stdin.write(f"SET client_min_messages = error; BEGIN; {drops}\n".encode())
            # Servers before 17 do not know this setting.
            psql.stdin.writelines(line for line in statements if line != b"SET transaction_timeout = 0;\n")
            psql.stdin.write(f"\n{CHECK.format(known)}\nCOMMIT;\n".encode())
        if psql.wait():
            errors.seek(0)
            raise CommandError(f"Nothing was changed. {errors.read().decode(errors='replace').strip()}")
