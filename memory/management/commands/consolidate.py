from argparse import ArgumentParser
from collections import Counter
from typing import Any

from django.core.management.base import CommandError
from django.db.models import Exists, OuterRef, Q, QuerySet
from tqdm import tqdm

from agents.access.actor import Actor
from agents.access.directory import access_agent, access_user
from agents.access.tenants import DEFAULT_TENANT
from agents.management.base import RecalleryCommand, printable, shell_actor
from agents.models import Consolidation, SpaceMember
from memory.consolidation.runs import await_run, consolidate_session, preview_session, reread_history, retry_run
from memory.conversations.run_queue import with_unclaimed_messages
from memory.models import Collection, ConsolidationRun, RunStatus, Session
from memory.models.audit import WITH_WORK_LEFT

OWNER = ("user__external_id", "agent__name")


class Command(RecalleryCommand):
    help = "Learn now from every message that has not been consolidated, and try failed runs again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", default=DEFAULT_TENANT)
        parser.add_argument("--user", help="default: every user")
        parser.add_argument("--agent", help="default: every agent")
        how = parser.add_mutually_exclusive_group()
        how.add_argument("--dry-run", action="store_true", help="show what would be learned, and store nothing")
        how.add_argument("--again", action="store_true", help="also reread old messages, for what was missed")

    def handle(
        self, *args: Any, tenant: str, user: str | None, agent: str | None, dry_run: bool, **options: Any
    ) -> None:
        actor = shell_actor(tenant)
        collections = Collection.objects.filter(tenant_id=actor.tenant_id)
        collections = collections if user is None else collections.filter(user=access_user(actor, user))
        collections = collections if agent is None else collections.filter(agent=access_agent(actor, agent))
        member = SpaceMember.objects.filter(space=OuterRef("space"), user=OuterRef("user"))
        collections = collections.filter(Q(space=None) | Exists(member))
        with actor.transaction():
            sessions = Session.objects.filter(collection__in=collections).order_by("pk")
            names = (
                "collection__space__name",
                "collection__user__external_id",
                "collection__agent__name",
                "external_id",
            )
            rows = (sessions if dry_run else with_unclaimed_messages(sessions)).values_list(*names)
            pending = [
                (actor.within(space), dict(zip(("user", "agent", "session"), row, strict=True))) for space, *row in rows
            ]
        if dry_run:
            return self._preview(actor, pending)
        for within, where in pending:
            consolidate_session(within, **where)
        with actor.transaction():
            open_runs = ConsolidationRun.objects.filter(WITH_WORK_LEFT, collection__in=collections)
            runs = list(open_runs.order_by("pk"))
        self._finish(actor, runs)
        if options["again"]:
            self._reread(actor, collections)

    def _reread(self, actor: Actor, collections: QuerySet[Collection]) -> None:
        learning = collections.filter(user__learning_paused=False, agent__isnull=False).order_by("pk")
        with actor.transaction():
            owners = list(learning.exclude(agent__consolidation=Consolidation.OFF).values_list("space__name", *OWNER))
        for space, user, agent in owners:
            self._finish(actor, [run := reread_history(actor.within(space), user=user, agent=agent)])
            self.stdout.write(
                f"Reread {printable(user)} with {printable(agent)}. To take it back, undo run {run.uuid}."
            )

    def _preview(self, actor: Actor, pending: list[tuple[Actor, dict[str, Any]]]) -> None:
        for within, where in pending:
            for decision in preview_session(within, **where):
                self.stdout.write(f"{decision.verdict:<10}{printable(decision.text)}  ({printable(decision.reason)})")
        self.stdout.write("Nothing was stored.")

    def _finish(self, actor: Actor, runs: list[ConsolidationRun]) -> None:
        verdicts: Counter[str] = Counter()
        for run in tqdm(runs, unit=" runs", desc="Consolidating", leave=False):
            run = retry_run(actor, run.uuid, wait=True) if run.can_be_retried else await_run(actor, run)
            if run.status != RunStatus.SUCCEEDED:
                raise CommandError(
                    f"Run {run.uuid} is {run.status}: {run.error} Its messages are kept; run this again."
                )
            with actor.transaction():
                verdicts.update(run.decisions.values_list("verdict", flat=True))
        summary = ", ".join(f"{verdict} {count:,}" for verdict, count in sorted(verdicts.items()))
        self.stdout.write(f"Finished {len(runs):,} runs. Verdicts: {summary or 'none'}.")
