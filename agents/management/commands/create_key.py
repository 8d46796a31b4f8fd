from argparse import ArgumentParser
from typing import Any

from agents.access.keys import create_key
from agents.access.tenants import DEFAULT_TENANT, ensure_tenant
from agents.management.base import RecalleryCommand
from agents.models import Permission


class Command(RecalleryCommand):
    help = "Print a new API key, which is shown only this once. Creates the tenant if needed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", default=DEFAULT_TENANT)
        parser.add_argument("--name", default="", help="a note on what the key is for")
        parser.add_argument("--scope", action="append", choices=Permission.values, help="repeatable; default: all")
        parser.add_argument("--user", help="bind the key to this end user")
        parser.add_argument("--agent", help="bind the key to this agent")
        parser.add_argument("--space", help="bind the key to this space")

    def handle(self, *args: Any, **options: Any) -> str:
        return create_key(
            ensure_tenant(options["tenant"]),
            name=options["name"],
            scopes=options["scope"] or Permission.values,
            user=options["user"],
            agent=options["agent"],
            space=options["space"],
        )
