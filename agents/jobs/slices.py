"""How long a job may keep a worker, and how it shows that it is still alive."""

import mmap
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.db import Error, connection
from django.db.models import QuerySet
from django.utils import timezone

from agents.scope import tenant_scope

LEASE_SECONDS, RENEW_SECONDS = 30, 8
LONGEST_SECONDS = 60 * 60  # a job that hangs must lose its lease in the end


class SharedFlag:
    """An event that forked processes share. It has no lock, which one that was killed could leave held."""

    def __init__(self) -> None:
        self._byte = mmap.mmap(-1, 1)

    def set(self) -> None:
        self._byte[0] = 1

    def is_set(self) -> bool:
        return bool(self._byte[0])

    def wait(self, seconds: float) -> bool:
        time.sleep(seconds)
        return self.is_set()


stopping = SharedFlag()


class TimeSlice:
    """When it is over, a job saves its place and goes to the back of the queue."""

    def __init__(self, seconds: float) -> None:
        self._ends = time.monotonic() + seconds

    @property
    def is_over(self) -> bool:
        return time.monotonic() > self._ends or stopping.is_set()


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=LEASE_SECONDS)


@contextmanager
def keeping_lease(tenant_id: int, held: QuerySet) -> Iterator[None]:
    """Renews it from a thread, so that it can be short: a slow model keeps it, and a dead process soon loses it."""
    done = threading.Event()

    def renew() -> None:
        for _ in range(int(LONGEST_SECONDS / RENEW_SECONDS)):
            if done.wait(RENEW_SECONDS):
                return
            with suppress(Error), tenant_scope(tenant_id):
                held.update(due_at=lease_end())
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()
