"""Wakes workers. Bulk work has a lane of its own, so that nobody's conversation waits for an import."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django_q.tasks import async_task

from agents.jobs.brokers import BULK, PROMPT, broker_for
from agents.tracing import request_id

_lane = ContextVar("lane", default=PROMPT)


@contextmanager
def in_bulk() -> Iterator[None]:
    """Whatever is queued meanwhile goes to the bulk lane."""
    token = _lane.set(BULK)
    try:
        yield
    finally:
        _lane.reset(token)


def enqueue(task: str, tenant_id: int, row_id: int, **options: Any) -> None:
    """`task` is in memory.tasks. Call it in the transaction that makes the work; a sweep repeats a lost call."""
    broker = broker_for(f"{_lane.get()}:{tenant_id}")
    async_task(f"memory.tasks.{task}", tenant_id, row_id, broker=broker, group=request_id.get(), **options)


def backlog_by_tenant() -> Counter[int]:
    waiting: Counter[int] = Counter()
    for queue, count in broker_for().backlog().items():
        waiting[int(queue.partition(":")[2] or 0)] += count
    return waiting
