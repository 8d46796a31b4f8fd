"""Lets one of a user's writes at a time into the database, from each process.

PostgreSQL's lock on the user keeps writes apart, but a write that waits for it holds a connection, and a dozen of them
would leave none for anybody else. So the rest wait here, holding nothing.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from django.db import connection

from agents.scope import release_connection

_gates: "WeakValueDictionary[tuple[int, str | None], threading.RLock]" = WeakValueDictionary()
_making_a_gate = threading.Lock()


@contextmanager
def after_other_writes(tenant_id: int, user: str | None) -> Iterator[None]:
    """Begin the transaction inside it. No `user` stands for the agents' own knowledge."""
    if connection.in_atomic_block:  # it may hold the very lock that the write ahead of it waits for
        yield
        return
    with _making_a_gate:
        gate = _gates.setdefault((tenant_id, user), threading.RLock())
    if not gate.acquire(blocking=False):
        release_connection()
        gate.acquire()
    try:
        yield
    finally:
        gate.release()
