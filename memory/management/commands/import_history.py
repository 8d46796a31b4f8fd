from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db.models import Count
from tqdm import tqdm

from agents.access.actor import Actor
from agents.management.base import UserCommand, shell_actor
from memory.models import ImportJob
from memory.recall.warmup import fetch_local_models
from memory.transfer.files import open_file
from memory.transfer.jobs import import_file
from memory.transfer.times import DAY_FIRST, MONTH_FIRST

PLACES_SHOWN = 20


class Command(UserCommand):
    help = (
        "Import a ChatGPT, Claude or Recallery export, a Mem0 listing, an MCP memory file, messages as JSON or "
        "JSON Lines, CSV, or a list of facts. Running it again goes on where it stopped, and stores nothing twice."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        super().add_arguments(parser)
        parser.add_argument("--space", help="put it in this space, where all its members recall it")
        parser.add_argument("--dates", choices=[DAY_FIRST, MONTH_FIRST], help="how to read 03/04/2024")
        parser.add_argument("--time-zone", help="of times that name none; default: UTC")
        parser.add_argument("--encoding", help="of a file that is not Unicode, such as windows-1250")
        parser.add_argument("--owner", help="in a file of several people: the file's id for the one to import")
        parser.add_argument("--skip-bad", action="store_true", help="also in a history file, skip a bad message")

    def handle(self, *args: Any, file: Path, tenant: str, user: str, agent: str, skip_bad: bool, **options: Any) -> str:
        chosen = {name: options[name] for name in ("dates", "time_zone", "encoding", "owner")} | {
            "strict": not skip_bad
        }
        with open_file(file) as source:
            actor = shell_actor(tenant).within(options["space"]).reading(options["space"] and [options["space"]])
            fetch_local_models()
            with tqdm(unit=" records", desc="Importing") as progress:
                for job in import_file(actor, source, user=user, agent=agent, **chosen):
                    progress.total = job.total
                    progress.update(job.done - progress.n)
        for warning in job.warnings:
            self.stdout.write(warning)
        self._report_skips(actor, job, None if options["verbosity"] > 1 else PLACES_SHOWN)
        if job.counts.get("messages") and job.format != "recallery":
            self.stderr.write("Facts are learned from them by a running `up`, or now by `consolidate`.", style_func=str)
        return _summary(job.counts)

    def _report_skips(self, actor: Actor, job: ImportJob, most: int | None) -> None:
        with actor.transaction():
            for reason, count in (
                job.skipped.values_list("reason").annotate(count=Count("pk")).order_by("-count", "reason")
            ):
                places = list(job.skipped.filter(reason=reason).order_by("pk").values_list("where", flat=True)[:most])
                more = f"; and {count - len(places):,} more, which -v 2 lists" if count > len(places) else ""
                self.stdout.write(f"Skipped {count:,}: {reason}\n  {'; '.join(places)}{more}")


def _summary(counts: dict[str, int]) -> str:
    messages, sessions, memories, known = (
        counts.get(name, 0) for name in ("messages", "sessions", "memories", "known")
    )
    parts = [f"{messages:,} messages from {sessions:,} sessions"] * bool(sessions)
    parts += [f"{memories:,} memories"] * bool(memories or not sessions)
    return f"Stored {' and '.join(parts)}." + (f" {known:,} were already known." if known else "")
