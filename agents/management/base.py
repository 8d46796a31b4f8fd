"""The shell as a surface: base classes for management commands."""

import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from agents.access.actor import Actor
from agents.access.tenants import DEFAULT_TENANT, find_tenant
from agents.errors import RecalleryError
from agents.models import DEFAULT_AGENT
from agents.runtime.outages import naming_outages


class RecalleryCommand(BaseCommand):
    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            with naming_outages():
                return super().execute(*args, **options)
        except RecalleryError as error:
            raise CommandError(str(error)) from error


class UserCommand(RecalleryCommand):
    """A command about one end user."""

    user_required = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=self.user_required, help="your id for the person")
        parser.add_argument("--tenant", default=DEFAULT_TENANT)
        parser.add_argument("--agent", default=DEFAULT_AGENT)


def shell_actor(tenant: str) -> Actor:
    return Actor(find_tenant(tenant).pk, "shell")


def confirm(what: str, *, agreed: bool) -> None:
    """Asks at a terminal. A script has said what it wants by naming it."""
    if not agreed and sys.stdin.isatty() and input(f"{what} This cannot be undone. Type yes: ").strip() != "yes":
        raise CommandError("Nothing was changed.")


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A private draft beside the file, renamed at the end, so that a failure leaves an earlier one intact."""
    try:
        with tempfile.TemporaryDirectory(dir=file.absolute().parent, prefix=".draft-") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            yield draft
            draft.replace(file)
    except OSError as error:
        raise CommandError(f"Cannot write {file}: {error.strerror}.") from error


def show_counts(counts: dict[str, int]) -> str:
    return "\n".join(f"{count:>12,}  {name.replace('_', ' ')}" for name, count in counts.items())


def printable(text: str) -> str:
    """One line with no control characters, so that stored text cannot drive the terminal."""
    return "".join(char for char in " ".join(text.split()) if char >= " " and not "\x7f" <= char <= "\x9f")
