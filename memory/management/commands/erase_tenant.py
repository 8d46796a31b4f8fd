from argparse import ArgumentParser
from typing import Any

from agents.management.base import RecalleryCommand, confirm, shell_actor, show_counts
from memory.forgetting import erase_tenant


class Command(RecalleryCommand):
    help = "Delete a tenant with all its users, agents and keys, and print the receipt."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", required=True)
        parser.add_argument("--reference", default="", help="your own, such as a ticket's number, for the receipt")
        parser.add_argument("--yes", "--noinput", action="store_true", help="do not ask at a terminal")

    def handle(self, *args: Any, tenant: str, reference: str, yes: bool, **options: Any) -> str:
        actor = shell_actor(tenant)
        confirm(f"Erase the whole tenant {tenant}?", agreed=yes)
        erased = erase_tenant(actor, reference=reference)
        return f"Erased:\n{show_counts(erased.receipt)}\nReceipt {erased.receipt_id}"
