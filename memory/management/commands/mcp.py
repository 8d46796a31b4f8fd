import json
import os
from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from agents.access.actor import Actor
from agents.access.keys import actor_for_key
from agents.access.rates import count_request
from agents.access.tenants import DEFAULT_TENANT
from agents.base.validation import check_nesting
from agents.errors import Forbidden, TooLarge
from agents.management.base import RecalleryCommand, shell_actor


class Command(RecalleryCommand):
    help = (
        "Serve one user's memory to an MCP client on standard input. Set RECALLERY_API_KEY to their key, or name them."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", help="your id for the person, unless the key is bound to one")
        parser.add_argument("--tenant", default=DEFAULT_TENANT, help="without a key")
        parser.add_argument("--agent")
        parser.add_argument("--space", help="remember in this space")

    def handle(self, *args: Any, tenant: str, user: str | None, agent: str | None, **options: Any) -> None:
        from memory.mcp.server import server

        def acting() -> Actor:
            actor = actor_for_key(key) if key else shell_actor(tenant)
            if actor is None:
                raise Forbidden("RECALLERY_API_KEY is unknown or revoked.")
            actor.check_user(user or actor.user)
            actor.check_agent(agent or actor.agent)
            return replace(actor, user=user or actor.user, agent=agent or actor.agent).within(options["space"])

        def admit(arguments: dict[str, Any]) -> Actor:
            actor = acting()  # for each call, so that revoking the key ends a client that is running
            count_request(actor)
            if len(json.dumps(check_nesting(arguments), ensure_ascii=False).encode()) > settings.MAX_BODY_BYTES:
                raise TooLarge(f"The arguments are over the limit of {settings.MAX_BODY_BYTES:,} bytes.")
            return actor

        key = os.environ.get("RECALLERY_API_KEY")
        if acting().user is None:
            raise CommandError("Give --user, or set RECALLERY_API_KEY to a key that is bound to a user.")
        server.admit = admit
        server.run("stdio")
