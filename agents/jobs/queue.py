"""Wakes workers. Bulk work has a lane of its own, so that nobody's conversation waits for an import."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django_q.tasks import async_task

from agents.base.tracing import request_id
from agents.jobs.brokers import BULK, LIVE, broker_for

REQUEST = "request "  # in a task's group, where django-q2 otherwise puts a schedule's name
is_bulk = ContextVar("is_bulk", default=False)


@contextmanager
def in_bulk() -> Iterator[None]:
    """The runs that are made meanwhile belong to the bulk lane."""
    token = is_bulk.set(True)
    try:
        yield
    finally:
        is_bulk.reset(token)


class Job:
    """One kind of background work. Whoever queues it declares it, and whoever does it registers with `handler`."""

    def __init__(self) -> None:
        self._handler = ""  # a dotted path, which is what django-q2 stores

    def handler(self, function: Callable[..., None]) -> Callable[..., None]:
        self._handler = f"{function.__module__}.{function.__name__}"
        return function

    def enqueue(self, tenant_id: int, row_id: int, *, bulk: bool = False, **options: Any) -> None:
        """Wake a worker for this row. Call it in the transaction that makes the work; a sweep repeats a lost call."""
        assert self._handler, "No handler has registered for this job."
        broker = broker_for(f"{BULK if bulk else LIVE}:{tenant_id}")
        group = (asked_by := request_id.get()) and REQUEST + asked_by
        async_task(self._handler, tenant_id, row_id, broker=broker, group=group, **options)


def follow_request(task: dict[str, Any], **details: Any) -> None:
    """For a worker, as it begins a task."""
    request_id.set(str(task.get("group")).partition(REQUEST)[2] or None)


def backlog_by_tenant() -> Counter[int]:
    waiting: Counter[int] = Counter()
    for queue, count in broker_for().backlog().items():
        waiting[int(queue.partition(":")[2] or 0)] += count
    return waiting
