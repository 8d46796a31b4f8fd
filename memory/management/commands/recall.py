from argparse import ArgumentParser
from typing import Any

from agents.access.directory import access_user
from agents.management.base import UserCommand, printable, shell_actor
from memory.models import Kind
from memory.recall import Hit, recall
from memory.store.filters import Filters
from memory.transfer.history import read_time


class Command(UserCommand):
    help = "Show the memories that answer QUERY, best first. Access counts stay as they are."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("query")
        super().add_arguments(parser)
        parser.add_argument("--limit", type=int, default=5)
        parser.add_argument("--kind", action="append", choices=Kind.values, default=[], help="repeatable")
        parser.add_argument("--min-score", type=float, default=0)
        parser.add_argument("--now", help="ISO 8601; anchors relative dates in the query")
        parser.add_argument("--explain", action="store_true", help="show what each score is made of")

    def handle(self, *args: Any, tenant: str, user: str, **options: Any) -> None:
        actor = shell_actor(tenant)
        access_user(actor, user)
        recalled = recall(
            actor,
            user=user,
            filters=Filters(kinds=options["kind"] or ()),
            now=read_time(options["now"], "--now"),
            touch=False,
            **{name: options[name] for name in ("agent", "query", "limit", "min_score", "explain")},
        )
        for warning in recalled.degraded:
            self.stderr.write(warning)
        self.stdout.write("\n\n".join(map(_describe, recalled.hits)) or "Nothing found.")


def _describe(hit: Hit) -> str:
    memory = hit.memory
    sources = [f"session {source['session']}, message {source['message']}" for source in memory.cited]
    facts = [f"{memory.occurred_at:%Y-%m-%d}", memory.kind + ", outdated" * memory.outdated, *sources[:3]]
    lines = [memory.attributed(), " · ".join(facts)]
    if parts := hit.contributions:
        lines.append(", ".join(f"{name} {part:+.2f}" for name, part in parts.items() if abs(part) >= 0.005))
    return f"{hit.score:.2f}  " + "\n      ".join(map(printable, lines))
