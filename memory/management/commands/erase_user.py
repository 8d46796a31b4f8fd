from argparse import ArgumentParser
from typing import Any

from agents.access.directory import access_user
from agents.access.tenants import DEFAULT_TENANT
from agents.management.base import RecalleryCommand, confirm, printable, shell_actor, show_counts
from memory.forgetting import erase_user


class Command(RecalleryCommand):
    help = "Delete everything about a user, with every agent, and print the receipt."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True, help="your id for the person")
        parser.add_argument("--tenant", default=DEFAULT_TENANT)
        parser.add_argument("--reference", default="", help="your own, such as a ticket's number, for the receipt")
        parser.add_argument("--yes", "--noinput", action="store_true", help="do not ask at a terminal")

    def handle(self, *args: Any, tenant: str, user: str, reference: str, yes: bool, **options: Any) -> str:
        actor = shell_actor(tenant)
        access_user(actor, user)
        confirm(f"Erase {printable(user)} of tenant {tenant}?", agreed=yes)
        erased = erase_user(actor, user, reference=reference)
        return f"Erased:\n{show_counts(erased.receipt)}\nReceipt {erased.receipt_id}"
