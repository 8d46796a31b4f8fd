from argparse import ArgumentParser
from typing import Any

from django.utils import timezone
from tqdm import tqdm

from agents.access.tenants import tenant_names
from agents.base.validation import check_time
from agents.management.base import RecalleryCommand, shell_actor, show_counts
from memory.decay.run import advance
from memory.models import DecayRun
from memory.transfer.history import read_time

WORDS = {
    "examined": "memories examined",
    "faded": "faded",
    "archived": "archived",
    "deleted": "deleted from the archive",
    "expired": "expired and removed",
    "messages": "messages past retention",
    "scratchpad": "scratchpad entries expired",
}


class Command(RecalleryCommand):
    help = "Fade idle memories, archive the faded, and delete what has expired. The cluster does this at 03:00 UTC."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="count, and change nothing")
        parser.add_argument("--tenant", help="default: every tenant")
        parser.add_argument("--now", help="ISO 8601: act as if it were then, deletions included")

    def handle(self, *args: Any, dry_run: bool, tenant: str | None, now: str | None, **options: Any) -> str:
        as_of = check_time(read_time(now, "--now") or timezone.now(), "--now")
        for name in tenant_names() if tenant is None else [tenant]:
            actor = shell_actor(name)
            run = DecayRun(tenant_id=actor.tenant_id, as_of=as_of, actor=actor.label)
            if not dry_run:
                with actor.transaction():
                    run.save()
            with tqdm(unit=" memories", desc=name, leave=False, disable=None) as progress:
                for done in advance(run, dry_run=dry_run):
                    progress.update(done)
            self.stdout.write(f"Tenant {name}, as of {as_of:%Y-%m-%d %H:%M %Z}")
            self.stdout.write(show_counts({words: run.counts[step] for step, words in WORDS.items()}))
        return "This was a dry run. Nothing was changed." if dry_run else "Done."
