"""The shell as a surface: base classes for management commands."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from agents.actor import Actor
from agents.errors import RecalleryError
from agents.models import DEFAULT_AGENT
from agents.tenants import DEFAULT_TENANT, find_tenant


class Command(BaseCommand):
    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except RecalleryError as error:
            raise CommandError(str(error)) from error


class UserCommand(Command):
    """A command about one end user."""

    user_required = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=self.user_required, help="your id for the person")
        parser.add_argument("--tenant", default=DEFAULT_TENANT)
        parser.add_argument("--agent", default=DEFAULT_AGENT)


def shell_actor(tenant: str) -> Actor:
    return Actor(find_tenant(tenant).pk, "shell")


def printable(text: str) -> str:
    """One line with no control characters, so that stored text cannot drive the terminal."""
    return "".join(char for char in " ".join(text.split()) if char >= " " and not "\x7f" <= char <= "\x9f")
