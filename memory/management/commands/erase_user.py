from argparse import ArgumentParser
from typing import Any

from agents import commands
from agents.directory import access_user
from agents.tenants import DEFAULT_TENANT
from memory.forgetting import erase_user


class Command(commands.Command):
    help = "Delete everything about a user, with every agent, and print the receipt."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True, help="your id for the person")
        parser.add_argument("--tenant", default=DEFAULT_TENANT)
        parser.add_argument("--yes", "--noinput", action="store_true", help="do not ask at a terminal")

    def handle(self, *args: Any, tenant: str, user: str, yes: bool, **options: Any) -> str:
        actor = commands.shell_actor(tenant)
        access_user(actor, user)
        commands.confirm(f"Erase {commands.printable(user)} of tenant {tenant}?", agreed=yes)
        return f"Erased:\n{commands.show_counts(erase_user(actor, user).receipt)}"
