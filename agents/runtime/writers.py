"""Lets one of a user's writes at a time into the database, from each process.

PostgreSQL's lock on the user keeps writes apart, but a write that waits for it holds a connection, and a dozen of them
would leave none for anybody else. So the rest wait here, holding nothing.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from weakref import WeakValueDictionary

from django.db import connection

from agents.scope import release_connection

_gates: "WeakValueDictionary[tuple[int, str, str | None], threading.RLock]" = WeakValueDictionary()
_making_a_gate = threading.Lock()


def after_other_writes(tenant_id: int, user: str | None) -> AbstractContextManager[None]:
    """Begin the transaction inside it. No `user` stands for the agents' own knowledge."""
    return _through_gate((tenant_id, "user", user))


@contextmanager
def after_writes_in(tenant_id: int, spaces: Iterable[str]) -> Iterator[None]:
    """The same for spaces, whose members take turns too. Wait for the user first."""
    with ExitStack() as waits:
        for space in sorted(set(spaces)):
            waits.enter_context(_through_gate((tenant_id, "space", space)))
        yield


@contextmanager
def _through_gate(name: tuple[int, str, str | None]) -> Iterator[None]:
    if connection.in_atomic_block:  # it may hold the very lock that the write ahead of it waits for
        yield
        return
    with _making_a_gate:
        gate = _gates.setdefault(name, threading.RLock())
    if not gate.acquire(blocking=False):
        release_connection()
        gate.acquire()
    try:
        yield
    finally:
        gate.release()
