"""django-q2 brokers that serve tenants in turn. A queue's name is `lane:tenant`, or the lane alone."""

import logging
import time
from collections import Counter
from contextlib import suppress
from functools import cache, partial
from typing import Any

import redis
from django.conf import settings
from django.db import Error, close_old_connections, connection, transaction
from django.db.models import Count
from django.utils import timezone
from django_q.brokers.orm import ORM
from django_q.conf import Conf
from django_q.models import OrmQ

from agents.base.breaker import Breaker
from agents.base.rows import insert

logger = logging.getLogger(__name__)

LIVE, BULK = "recallery", "bulk"
LANES = (LIVE, BULK)
OUTAGE_PAUSE = 2
Taken = list[tuple[int | None, str]]
# The oldest of the next queue, in the order of their names. Another cluster passes over the row that one is taking.
TAKE = """
    UPDATE django_q_ormq SET lock = %(until)s WHERE id = (
        SELECT id FROM django_q_ormq WHERE lock <= %(now)s AND split_part(key, ':', 1) = ANY(%(lanes)s)
        ORDER BY key <= %(served)s, key, id LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id, key, payload
"""


class PostgresBroker(ORM):
    """A wake-up commits with the work that it announces."""

    lanes: tuple[str, ...] = LANES  # those that it takes from
    _served = ""

    @staticmethod
    def get_connection(list_key: str | None = None) -> Any:
        """django-q2's own closes the caller's connection."""
        return OrmQ.objects

    def enqueue(self, task: str) -> None:
        insert([OrmQ(key=self.list_key, payload=task, lock=timezone.now())])

    def dequeue(self) -> Taken:
        if not (taken := self._take_row()):
            time.sleep(Conf.POLL)
        return taken

    def acknowledge(self, task_id: int) -> None:
        with suppress(Error):  # it then comes again, which is harmless
            close_old_connections()
            with connection.cursor() as cursor:
                cursor.execute("DELETE FROM django_q_ormq WHERE id = %s", [task_id])

    def backlog(self) -> Counter[str]:
        """How many wake-ups wait in each queue."""
        waiting = OrmQ.objects.filter(lock__lte=timezone.now())
        return Counter(dict(waiting.values_list("key").annotate(Count("pk"))))

    def _take_row(self) -> Taken:
        wanted = {"now": timezone.now(), "until": self.timeout(None), "lanes": list(self.lanes), "served": self._served}
        try:
            close_old_connections()
            with connection.cursor() as cursor:
                cursor.execute(TAKE, wanted)
                if row := cursor.fetchone():
                    row_id, self._served, payload = row
                    return [(row_id, payload)]
        except Error as error:
            logger.warning("The queue cannot be read (%s). Trying again.", type(error).__name__)
            time.sleep(OUTAGE_PAUSE)
        return []


@cache
def redis_client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, decode_responses=True, socket_timeout=1, socket_connect_timeout=0.5)


class RedisBroker(PostgresBroker):
    """A list for each queue, and for each lane a ring of those that have work. PostgreSQL takes what Redis cannot."""

    PREFIX = "recallery:"
    ROWS_EVERY = 1.0  # seconds between looks at PostgreSQL while it has nothing
    breaker = Breaker("broker")
    _rows_due = 0.0

    @property
    def client(self) -> Any:
        return redis_client(settings.BROKER_URL)

    def enqueue(self, task: str) -> None:
        # Sooner, a worker might look for a row that it cannot see yet.
        transaction.on_commit(partial(self._send, task), robust=True)

    def dequeue(self) -> Taken:
        taken: Taken = []
        if time.monotonic() > self._rows_due and not (taken := self._take_row()):
            self._rows_due = time.monotonic() + self.ROWS_EVERY
        popped = self.breaker.attempt(partial(self._pop, 0.01 if taken else Conf.POLL))
        if popped is None and not taken:
            time.sleep(Conf.POLL)
        return taken + (popped or [])

    def backlog(self) -> Counter[str]:
        return super().backlog() + Counter(self.breaker.attempt(self._lengths))

    def answers(self) -> bool:
        return bool(self.breaker.attempt(self.client.ping))

    def _ring(self, queue: str) -> str:
        return f"{self.PREFIX}ring:{queue.partition(':')[0]}"

    def _send(self, task: str) -> None:
        pipeline = self.client.pipeline().rpush(self.PREFIX + self.list_key, task)
        pipeline.zadd(self._ring(self.list_key), {self.list_key: time.time()}, nx=True)
        if self.breaker.attempt(pipeline.execute) is None:
            super().enqueue(task)

    def _pop(self, seconds: float) -> Taken:
        if not (found := self.client.bzpopmin(list(map(self._ring, self.lanes)), seconds)):
            return []
        ring, queue, _ = found
        task, left = self.client.pipeline().lpop(self.PREFIX + queue).llen(self.PREFIX + queue).execute()
        if left:
            self.client.zadd(ring, {queue: time.time()}, nx=True)
        return [(None, task)] if task else []

    def _lengths(self) -> dict[str, int]:
        queues = [queue for lane in LANES for queue in self.client.zrange(self._ring(lane), 0, -1)]
        pipeline = self.client.pipeline(transaction=False)
        for queue in queues:
            pipeline.llen(self.PREFIX + queue)
        return dict(zip(queues, pipeline.execute(), strict=True))


def broker_for(queue: str = LIVE) -> PostgresBroker:
    return (RedisBroker if settings.BROKER_URL else PostgresBroker)(queue)
