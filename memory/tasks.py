"""Entry points for django-q2. Their arguments are ids, never text: it keeps those of failed tasks."""

import time
from datetime import timedelta

from django.utils import timezone
from django_q.models import OrmQ, Schedule
from django_q.tasks import async_task

from agents.scope import all_tenants, tenant_scope
from agents.usage import start_of_tomorrow
from memory.buffers import summary
from memory.consolidation import tidying, worker
from memory.consolidation.queue import idle_sessions, queue_session, wake_worker
from memory.models import UNFINISHED, ConsolidationRun, RunStatus, Trigger
from memory.owners import lock_collection
from memory.sessions import delete_abandoned
from memory.vectors import embed_entities, fill_missing

SWEEP_SECONDS = 45
SWEEP_BATCH = 500
TIDY_AT = timedelta(hours=3, minutes=30)
TIDY_SPAN = timedelta(days=3)  # so that a missed night is made up for


def install_schedules() -> None:
    Schedule.objects.update_or_create(
        name="sweep", defaults={"func": "memory.tasks.sweep", "schedule_type": Schedule.MINUTES, "minutes": 1}
    )
    Schedule.objects.get_or_create(
        name="nightly",
        defaults={
            "func": "memory.tasks.nightly",
            "schedule_type": Schedule.DAILY,
            "next_run": start_of_tomorrow() + TIDY_AT,
        },
    )


def consolidate(tenant_id: int, run_id: int) -> None:
    worker.execute(tenant_id, run_id)


def summarize(tenant_id: int, session_id: int) -> None:
    summary.catch_up(tenant_id, session_id)


def sweep() -> None:
    """Start what has gone idle, and pick up what a failure left undone."""
    with all_tenants("sweep"):
        idle = list(idle_sessions().order_by("active_at")[:SWEEP_BATCH])
        due = ConsolidationRun.objects.filter(status__in=UNFINISHED, due_at__lte=timezone.now())
        if OrmQ.objects.count() > SWEEP_BATCH // 10:
            due = due.exclude(status=RunStatus.QUEUED)  # these are waiting their turn, not lost
        for run in due.order_by("due_at")[:SWEEP_BATCH]:
            wake_worker(run)
    for session in idle:
        with tenant_scope(session.tenant_id):
            if (collection := lock_collection(session.collection_id)) and idle_sessions().filter(
                pk=session.pk
            ).exists():
                queue_session(collection, session, Trigger.IDLE, "schedule")
    delete_abandoned(timezone.now())
    deadline = time.monotonic() + SWEEP_SECONDS
    for _ in fill_missing():
        if time.monotonic() > deadline:
            return
    embed_entities()


def nightly() -> None:
    with all_tenants("sweep"):
        recent = ConsolidationRun.objects.filter(finished_at__gte=timezone.now() - TIDY_SPAN).exclude(
            trigger=Trigger.NIGHTLY
        )
        for tenant_id, collection_id in recent.values_list("tenant", "collection").distinct():
            async_task("memory.tasks.tidy", tenant_id, collection_id)


def tidy(tenant_id: int, collection_id: int) -> None:
    tidying.tidy(tenant_id, collection_id, since=timezone.now() - TIDY_SPAN)
