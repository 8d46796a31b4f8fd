"""Entry points for django-q2. Their arguments are ids, never text: it keeps those of failed tasks."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from django.db.models import Window
from django.db.models.functions import RowNumber
from django.utils import timezone
from django_q.models import Schedule, Task

from agents.base import metrics
from agents.jobs.queue import Job, backlog_by_tenant
from agents.jobs.slices import TimeSlice
from agents.models import Tenant
from agents.runtime.outages import as_outage
from agents.runtime.usage import start_of_tomorrow
from agents.scope import all_tenants, tenant_scope
from agents.webhooks import sending
from agents.webhooks.events import DELIVER
from memory.buffers import summary
from memory.buffers.summary import SUMMARIZE
from memory.consolidation import tidying, worker
from memory.conversations.run_queue import CONSOLIDATE, idle_sessions, queue_session, wake_worker
from memory.conversations.sessions import delete_abandoned
from memory.decay.expiry import mark_lately_expired
from memory.decay.run import advance
from memory.models import UNFINISHED, ConsolidationRun, DecayRun, RunStatus, Trigger
from memory.store.owners import locked_collection
from memory.store.vectors import embed_entities, fill_missing
from memory.transfer import jobs
from memory.transfer.jobs import RUN_IMPORT

TIDY = Job()

CONTINUE_DECAY = Job()

logger = logging.getLogger(__name__)

SWEEP_SECONDS, DECAY_SECONDS = 45, 60
SCHEDULES = {"sweep": None, "decay": timedelta(hours=3), "nightly": timedelta(hours=3, minutes=30)}  # UTC
DECAY_PATIENCE, FAILURES_KEPT = timedelta(minutes=10), timedelta(days=30)
SWEEP_BATCH, LONG_QUEUE = 500, 50
TIDY_SPAN = timedelta(days=3)  # so that a missed night is made up for


def task(function: Callable[..., None]) -> Callable[..., None]:
    """django-q2 would keep and log an exception's own words, which may quote a user."""

    @wraps(function)
    def discreet(*ids: int) -> None:
        began = time.perf_counter()
        try:
            with metrics.stage_seconds.labels("job", function.__name__).time():
                function(*ids)
            fields = {"job": function.__name__, "ms": round((time.perf_counter() - began) * 1000, 1)}
            logger.info("%s took %s ms", *fields.values(), extra={"fields": fields})
        except Exception as error:
            if as_outage(error):
                return  # the sweep repeats the work
            logger.exception("The task %s failed.", function.__name__)
            failure = type(error).__name__
        else:
            return
        raise RuntimeError(f"Recallery failed with {failure}; its log has the place.")

    return discreet


def install_schedules() -> None:
    """The times of the nightly ones may be changed in the admin, and then stay."""
    for name, time_of_day in SCHEDULES.items():
        fixed: dict[str, object] = {"func": f"memory.tasks.{name}"}
        if time_of_day is None:
            fixed |= {"schedule_type": Schedule.MINUTES, "minutes": 1}
            first = timezone.now()
        else:
            first = start_of_tomorrow() + time_of_day
            first -= timedelta(days=1) * (first - timezone.now() > timedelta(days=1))
        new = {"schedule_type": Schedule.DAILY, "next_run": first} | fixed
        Schedule.objects.update_or_create(name=name, defaults=fixed, create_defaults=new)


@task
def decay() -> None:
    with all_tenants("sweep"):
        for tenant_id in Tenant.objects.values_list("pk", flat=True):
            run = DecayRun.objects.create(tenant_id=tenant_id, as_of=timezone.now(), actor="schedule")
            CONTINUE_DECAY.enqueue(tenant_id, run.pk, bulk=True)


@CONTINUE_DECAY.handler
@task
def continue_decay(tenant_id: int, run_id: int) -> None:
    """In turns, so that other jobs get theirs."""
    with tenant_scope(tenant_id):
        run = DecayRun.objects.filter(pk=run_id, finished_at=None).first()
    time_slice = TimeSlice(DECAY_SECONDS)
    for _ in advance(run) if run else ():
        if time_slice.is_over:
            CONTINUE_DECAY.enqueue(tenant_id, run_id, bulk=True)
            return


@DELIVER.handler
@task
def deliver(tenant_id: int, webhook_id: int) -> None:
    sending.send_due(tenant_id, webhook_id)


@RUN_IMPORT.handler
@task
def run_import(tenant_id: int, job_id: int) -> None:
    jobs.take_turn(tenant_id, job_id)


@CONSOLIDATE.handler
@task
def consolidate(tenant_id: int, run_id: int) -> None:
    worker.execute(tenant_id, run_id)


@SUMMARIZE.handler
@task
def summarize(tenant_id: int, session_id: int) -> None:
    summary.catch_up(tenant_id, session_id)


@task
def sweep() -> None:
    """Start what has gone idle, and pick up what a failure left undone."""
    _wake_stalled()
    with all_tenants("sweep"):
        idle = list(idle_sessions().order_by("active_at")[:SWEEP_BATCH])
    for session in idle:
        with locked_collection(session.tenant_id, session.collection_id) as collection:
            if collection and idle_sessions().filter(pk=session.pk).exists():
                queue_session(collection, session, Trigger.IDLE, "schedule")
    delete_abandoned(timezone.now())
    mark_lately_expired(timezone.now())
    time_slice = TimeSlice(SWEEP_SECONDS)
    for _ in fill_missing():
        if time_slice.is_over:
            return
    embed_entities()


def _wake_stalled() -> None:
    backlog = backlog_by_tenant()
    busy = [tenant_id for tenant_id, waiting in backlog.items() if waiting > LONG_QUEUE]
    with all_tenants("sweep"):
        due = ConsolidationRun.objects.filter(status__in=UNFINISHED, due_at__lte=timezone.now())
        # A busy tenant's queued runs are waiting their turn, not lost. Each tenant's oldest come first.
        place = Window(RowNumber(), partition_by="tenant", order_by="due_at")
        lost = due.exclude(status=RunStatus.QUEUED, tenant__in=busy).only("tenant", "bulk").annotate(place=place)
        for run in lost.order_by("place")[:SWEEP_BATCH]:
            wake_worker(run)
        stalled = DecayRun.objects.filter(
            actor="schedule", finished_at=None, created_at__lt=timezone.now() - DECAY_PATIENCE
        )
        for decay_run in stalled.exclude(tenant__in=list(backlog)):
            CONTINUE_DECAY.enqueue(decay_run.tenant_id, decay_run.pk, bulk=True)
    jobs.wake_stalled(backlog)
    sending.wake_due()


def ping() -> None:
    """`doctor` sends this, and looks for its result."""


@task
def nightly() -> None:
    sending.drop_old(timezone.now())
    Task.objects.filter(stopped__lt=timezone.now() - FAILURES_KEPT).delete()
    with all_tenants("sweep"):
        recent = ConsolidationRun.objects.filter(finished_at__gte=timezone.now() - TIDY_SPAN).exclude(
            trigger=Trigger.NIGHTLY
        )
        for tenant_id, collection_id in recent.values_list("tenant", "collection").distinct():
            TIDY.enqueue(tenant_id, collection_id, bulk=True)


@TIDY.handler
@task
def tidy(tenant_id: int, collection_id: int) -> None:
    tidying.tidy(tenant_id, collection_id, since=timezone.now() - TIDY_SPAN)
