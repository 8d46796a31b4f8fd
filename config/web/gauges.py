"""The answer to a scrape: the counts of this `up`'s processes, and the state of the whole installation's queues."""

import os
from collections.abc import Iterator
from datetime import datetime

from django.db import Error
from django.db.models import Count, Min, Q
from django.utils import timezone
from django_q.models import Schedule
from prometheus_client import REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from agents.jobs.brokers import BULK, LIVE, broker_for
from agents.models import Delivery, DeliveryStatus
from agents.runtime.outages import as_outage
from agents.scope import all_tenants, connect_or_fail_fast
from memory.models import UNFINISHED, ConsolidationRun, ImportJob
from memory.store.vectors import count_waiting


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(MultiProcessCollector(None) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else REGISTRY)
    registry.register(Queues())
    return generate_latest(registry)


class Queues(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            connect_or_fail_fast()
            gauges = list(_read_gauges())
        except Error as error:
            as_outage(error)
            gauges = []
        yield GaugeMetricFamily("recallery_database_up", "Whether this process reaches PostgreSQL.", bool(gauges))
        yield from gauges


def _read_gauges() -> Iterator[GaugeMetricFamily]:
    depth = GaugeMetricFamily("recallery_queue_depth", "Unfinished jobs.", labels=["work"])
    age = GaugeMetricFamily("recallery_queue_age_seconds", "The longest that a due job has waited.", labels=["work"])
    unfinished = {
        "consolidation": ConsolidationRun.objects.filter(status__in=UNFINISHED),
        "import": ImportJob.objects.filter(status__in=UNFINISHED, digest=""),
        "webhook": Delivery.objects.filter(status=DeliveryStatus.WAITING, webhook__enabled=True),
    }
    with all_tenants("sweep"):
        for work, jobs in unfinished.items():
            found = jobs.aggregate(count=Count("pk"), due=Min("due_at", filter=Q(due_at__lte=timezone.now())))
            depth.add_metric([work], found["count"])
            age.add_metric([work], _since(found["due"]))
    wake_ups, backlog = (
        GaugeMetricFamily("recallery_wake_ups", "Waiting in the broker.", labels=["lane"]),
        broker_for().backlog(),
    )
    for name, lane in (("prompt", LIVE), ("bulk", BULK)):
        wake_ups.add_metric([name], sum(count for queue, count in backlog.items() if queue.partition(":")[0] == lane))
    due = Schedule.objects.aggregate(due=Min("next_run"))["due"]
    yield from (depth, age, wake_ups)
    yield GaugeMetricFamily("recallery_schedule_lag_seconds", "Over 180 when no cluster is running.", _since(due))
    yield GaugeMetricFamily("recallery_awaiting_vector", "Memories found by keyword only.", count_waiting())


def _since(time: datetime | None) -> float:
    return max((timezone.now() - time).total_seconds(), 0) if time else 0
