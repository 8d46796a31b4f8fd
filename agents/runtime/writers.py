"""Lets one of a user's writes at a time into the database.

PostgreSQL's lock on the user keeps writes apart, but a write that waits for it holds a connection, and a dozen of them
would leave none for anybody else. So the rest wait here, holding nothing. The web processes of one `up` share these
gates, or one user's writes would take a core in each.
"""

import fcntl
import hashlib
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import IO
from weakref import WeakValueDictionary

from django.db import connection

from agents.scope import release_connection

POLL_SECONDS = 0.003
Name = tuple[int, str, str | None]


class Gate:
    file: IO[bytes] | None = None  # in which other processes lock the same byte
    waiting: Callable[[], AbstractContextManager[None]] = nullcontext

    def __init__(self, name: Name) -> None:
        self._lock, self._depth = threading.RLock(), 0
        self._byte = int.from_bytes(hashlib.blake2b(ascii(name).encode(), digest_size=7).digest())

    def __enter__(self) -> None:
        if not self._lock.acquire(blocking=False):
            release_connection()
            with Gate.waiting():
                self._lock.acquire()
        self._depth += 1
        if not self._is_ours():
            release_connection()
            # A blocking lock belongs to the whole process, so the kernel would see deadlocks among its threads.
            with Gate.waiting():
                while not self._is_ours():
                    time.sleep(POLL_SECONDS)

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if self.file and not self._depth:
            fcntl.lockf(self.file, fcntl.LOCK_UN, 1, self._byte)
        self._lock.release()

    def _is_ours(self) -> bool:
        try:
            if self.file:
                fcntl.lockf(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, self._byte)
        except (BlockingIOError, PermissionError):
            return False
        return True


_gates: WeakValueDictionary[Name, Gate] = WeakValueDictionary()
_making_a_gate = threading.Lock()


def share_with_forks(waiting: Callable[[], AbstractContextManager[None]], folder: str | None) -> None:
    """Call it before forking. `waiting` surrounds each wait."""
    Gate.file, Gate.waiting = tempfile.TemporaryFile(dir=folder), waiting  # noqa: SIM115


def after_other_writes(tenant_id: int, user: str | None) -> AbstractContextManager[None]:
    """Begin the transaction inside it. No `user` stands for the agents' own knowledge."""
    return _gate((tenant_id, "user", user))


@contextmanager
def after_writes_in(tenant_id: int, spaces: Iterable[str]) -> Iterator[None]:
    """The same for spaces, whose members take turns too. Wait for the user first."""
    with ExitStack() as waits:
        for space in sorted(set(spaces)):
            waits.enter_context(_gate((tenant_id, "space", space)))
        yield


def _gate(name: Name) -> AbstractContextManager[None]:
    if connection.in_atomic_block:  # it may hold the very lock that the write ahead of it waits for
        return nullcontext()
    with _making_a_gate:
        return _gates.setdefault(name, Gate(name))
