"""The workers: a django-q2 cluster for each lane, forked from one process so that they share its memory."""

import gc
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing import connection as processes
from multiprocessing import get_context
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import Error, connections
from django_q.cluster import Sentinel
from django_q.signals import pre_execute
from django_q.tasks import async_task

from agents.jobs.brokers import BULK, LIVE, broker_for
from agents.jobs.queue import follow_request
from agents.jobs.slices import SharedFlag, stopping
from memory.recall.warmup import warm_up

IDLE = -1  # a worker's timer
NICENESS = {LIVE: 8, BULK: 12}  # someone is waiting for each request, so those get the processor first


class Guard(Sentinel):
    def reincarnate(self, process: Any) -> None:
        """A process that was killed while it waited on a queue still holds its lock, and a new one would hang."""
        was_killed = (process.exitcode or 0) < 0
        if was_killed and (process not in self.pool or process.timer.value == IDLE):
            os._exit(1)
        super().reincarnate(process)


def run_cluster() -> None:
    """Until SIGTERM, or until a lane breaks. The supervisor then ends what is left of the process group."""
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    settings.DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
    pre_execute.connect(follow_request)
    with suppress(Error):
        async_task("memory.tasks.sweep")  # for what the last cluster left
    connections.close_all()
    warm_up(before_fork=True)
    gc.freeze()  # or each fork's first collection would copy every page
    gc.set_threshold(10_000, 3, 3)  # as in the web process
    sizes = {LIVE: settings.WORKERS, BULK: settings.BULK_WORKERS}
    lanes = [get_context("fork").Process(target=_run_lane, args=lane) for lane in sizes.items()]
    for lane in lanes:
        lane.start()
    while all(lane.is_alive() for lane in lanes) and not stopping.is_set():
        processes.wait([lane.sentinel for lane in lanes], 0.2)
    is_broken = not stopping.is_set()
    stopping.set()
    deadline = time.monotonic() + settings.STOP_SECONDS - 1
    while any(lane.is_alive() for lane in lanes) and time.monotonic() < deadline:
        time.sleep(0.05)
    for lane in lanes:
        lane.kill()
    sys.exit(int(is_broken))


def _run_lane(lane: str, size: int) -> None:
    os.nice(NICENESS[lane])
    broker = broker_for()
    broker.lanes = (lane,)
    guard = Guard(stopping, SharedFlag(), uuid4(), broker, start=False)
    guard.pool_size = size
    guard.start()
