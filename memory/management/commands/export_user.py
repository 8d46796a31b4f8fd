from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from agents.access.tenants import DEFAULT_TENANT
from agents.management.base import RecalleryCommand, replacing, shell_actor
from memory.transfer.export.writing import WRITERS, export_user

BY_SUFFIX = {".csv": "csv", ".md": "markdown"}


class Command(RecalleryCommand):
    help = "Write everything about a user to FILE, or to standard output. `import_history` reads the JSON back whole."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, nargs="?")
        parser.add_argument("-o", "--output", type=Path, help="the same as FILE")
        parser.add_argument("--user", required=True, help="your id for the person")
        parser.add_argument("--tenant", default=DEFAULT_TENANT)
        parser.add_argument("--format", choices=list(WRITERS), help="default: by the file's name, or json")

    def handle(self, *args: Any, tenant: str, user: str, format: str | None, **options: Any) -> None:
        actor, file = shell_actor(tenant), options["file"] or options["output"]
        if file is None or str(file) == "-":
            self.stdout.ending = ""
            return export_user(actor, user, self.stdout, format or "json")  # type: ignore[arg-type]
        with replacing(file) as draft, draft.open("w", encoding="utf-8", newline="") as out:
            export_user(actor, user, out, format or BY_SUFFIX.get(file.suffix.lower(), "json"))
        self.stdout.write(f"Wrote {file} ({file.stat().st_size:,} bytes).")
