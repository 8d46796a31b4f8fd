import subprocess
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from agents.management.base import replacing
from config.postgres.clients import connected, environment


class Command(BaseCommand):
    help = "Write the whole database to FILE: plain SQL if it is named *.sql, else pg_dump's archive format."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with replacing(file) as draft:
            _dump(draft, plain=file.suffix.lower() == ".sql")
        self.stdout.write(f"Wrote {file} ({file.stat().st_size:,} bytes). Keep the secret key with it.")


def _dump(target: Path, *, plain: bool) -> None:
    options = ["--enable-row-security", "--no-owner", "--no-privileges", "--no-comments"]
    command = [*connected("pg_dump"), f"--file={target}", f"--format={'plain' if plain else 'custom'}", *options]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True)
    if result.returncode:
        raise CommandError(f"pg_dump failed: {result.stderr.strip()}")
