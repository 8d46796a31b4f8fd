"""Entry points for django-q2. Their arguments are ids, never text: it keeps those of failed tasks."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from django.utils import timezone
from django_q.models import OrmQ, Schedule
from django_q.tasks import async_task

from agents.models import Tenant
from agents.scope import all_tenants, tenant_scope
from agents.usage import start_of_tomorrow
from agents.webhooks import sending
from memory.buffers import summary
from memory.consolidation import tidying, worker
from memory.consolidation.queue import idle_sessions, queue_session, wake_worker
from memory.decay.expiry import mark_lately_expired
from memory.decay.run import advance
from memory.models import UNFINISHED, ConsolidationRun, DecayRun, RunStatus, Trigger
from memory.owners import lock_collection
from memory.sessions import delete_abandoned
from memory.transfer import jobs
from memory.vectors import embed_entities, fill_missing

logger = logging.getLogger(__name__)

SWEEP_SECONDS, DECAY_SECONDS = 45, 60
DECAY_AT = timedelta(hours=3)
SWEEP_BATCH = 500
TIDY_AT = timedelta(hours=3, minutes=30)
TIDY_SPAN = timedelta(days=3)  # so that a missed night is made up for


def task(function: Callable[..., None]) -> Callable[..., None]:
    """django-q2 would keep and log an exception's own words, which may quote a user."""

    @wraps(function)
    def discreet(*ids: int) -> None:
        try:
            function(*ids)
        except Exception as error:
            logger.exception("The task %s failed.", function.__name__)
            failure = type(error).__name__
        else:
            return
        raise RuntimeError(f"Recallery failed with {failure}; its log has the place.")

    return discreet


def install_schedules() -> None:
    Schedule.objects.update_or_create(
        name="sweep", defaults={"func": "memory.tasks.sweep", "schedule_type": Schedule.MINUTES, "minutes": 1}
    )
    for name, time_of_day in (("decay", DECAY_AT), ("nightly", TIDY_AT)):
        first = start_of_tomorrow() + time_of_day
        first -= timedelta(days=1) * (first - timezone.now() > timedelta(days=1))
        Schedule.objects.get_or_create(
            name=name, defaults={"func": f"memory.tasks.{name}", "schedule_type": Schedule.DAILY, "next_run": first}
        )


@task
def decay() -> None:
    with all_tenants("sweep"):
        for tenant_id in Tenant.objects.values_list("pk", flat=True):
            run = DecayRun.objects.create(tenant_id=tenant_id, as_of=timezone.now(), actor="schedule")
            async_task("memory.tasks.continue_decay", tenant_id, run.pk)


@task
def continue_decay(tenant_id: int, run_id: int) -> None:
    """In turns, so that other jobs get theirs."""
    with tenant_scope(tenant_id):
        run = DecayRun.objects.filter(pk=run_id, finished_at=None).first()
    deadline = time.monotonic() + DECAY_SECONDS
    for _ in advance(run) if run else ():
        if time.monotonic() > deadline:
            with tenant_scope(tenant_id):
                async_task("memory.tasks.continue_decay", tenant_id, run_id)
            return


@task
def deliver(tenant_id: int, webhook_id: int) -> None:
    sending.send_due(tenant_id, webhook_id)


@task
def run_import(tenant_id: int, job_id: int) -> None:
    jobs.take_turn(tenant_id, job_id)


@task
def consolidate(tenant_id: int, run_id: int) -> None:
    worker.execute(tenant_id, run_id)


@task
def summarize(tenant_id: int, session_id: int) -> None:
    summary.catch_up(tenant_id, session_id)


@task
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
    mark_lately_expired(timezone.now())
    jobs.wake_stalled()
    sending.wake_due()
    deadline = time.monotonic() + SWEEP_SECONDS
    for _ in fill_missing():
        if time.monotonic() > deadline:
            return
    embed_entities()


@task
def nightly() -> None:
    sending.drop_old(timezone.now())
    with all_tenants("sweep"):
        recent = ConsolidationRun.objects.filter(finished_at__gte=timezone.now() - TIDY_SPAN).exclude(
            trigger=Trigger.NIGHTLY
        )
        for tenant_id, collection_id in recent.values_list("tenant", "collection").distinct():
            async_task("memory.tasks.tidy", tenant_id, collection_id)


@task
def tidy(tenant_id: int, collection_id: int) -> None:
    tidying.tidy(tenant_id, collection_id, since=timezone.now() - TIDY_SPAN)
