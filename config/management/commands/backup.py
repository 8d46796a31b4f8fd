import os
import re
import shutil
import subprocess
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import connection
from psycopg.conninfo import make_conninfo

from agents.scope import WIDENING_SETTING
from config.postgres.programs import installed_programs


class Command(BaseCommand):
    help = "Write the whole database to FILE: plain SQL if it is named *.sql, else pg_dump's archive format."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            # Written beside the target and renamed, so a failure leaves an earlier backup intact.
            with tempfile.TemporaryDirectory(dir=file.absolute().parent, prefix=".backup-") as folder:
                draft = Path(folder, "dump")
                draft.touch(mode=0o600)
                _dump(draft, plain=file.suffix.lower() == ".sql")
                draft.replace(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {file} ({file.stat().st_size:,} bytes). Keep the secret key with it.")


def _dump(target: Path, *, plain: bool) -> None:
    database = settings.DATABASES["default"]
    parameters = {key: value for key, value in database["OPTIONS"].items() if isinstance(value, str)}
    for key, name in {"host": "HOST", "port": "PORT", "user": "USER", "dbname": "NAME"}.items():
        if database.get(name):
            parameters[key] = database[name]
    # The application's own role sees every tenant once the scope is widened, so no superuser is needed.
    parameters["options"] = f"{parameters.get('options', '')} -c {WIDENING_SETTING}=backup"
    result = subprocess.run(
        [
            _pg_dump(),
            f"--dbname={make_conninfo(**parameters)}",
            f"--file={target}",
            f"--format={'plain' if plain else 'custom'}",
            "--enable-row-security",
            "--no-owner",
            "--no-privileges",
            "--no-comments",
            "--no-password",
        ],
        env=os.environ | ({"PGPASSWORD": database["PASSWORD"]} if database.get("PASSWORD") else {}),
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise CommandError(f"pg_dump failed: {result.stderr.strip()}")


def _pg_dump() -> str:
    """pg_dump refuses a server newer than itself, so prefer the machine's own only if it is new enough."""
    if not settings.EMBEDDED_DATABASE and (own := shutil.which("pg_dump")):
        banner = subprocess.run([own, "--version"], capture_output=True, text=True).stdout
        version = re.search(r"\d+", banner)
        if version and int(version[0]) >= connection.pg_version // 10_000:  # type: ignore[attr-defined]
            return own
    return str(installed_programs(settings.DOWNLOADS) / "pg_dump")
