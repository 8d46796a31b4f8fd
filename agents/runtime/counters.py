"""Counters that expire, for limits. They are exact across the processes of one `up`, and with CACHE_URL across all."""

import os
import sqlite3
import threading
import time
from functools import cache
from pathlib import Path

from django.core.cache import BaseCache
from django.core.cache.backends.locmem import LocMemCache

from agents.runtime import caching

TABLE = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS counter (key TEXT PRIMARY KEY, count INTEGER, ends REAL) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS counter_by_end ON counter (ends);
    CREATE TABLE IF NOT EXISTS failing (name TEXT PRIMARY KEY);
"""
ADD_ONE = "INSERT INTO counter VALUES (?, 1, ?) ON CONFLICT (key) DO UPDATE SET count = count + 1"

_turns = threading.Lock()


def count(key: str, seconds: int) -> int:
    """Add one to a counter that lasts so long, and return it. While the cache is down, each `up` counts for itself."""

    def add_one(store: BaseCache) -> int:
        try:
            return store.incr(key)
        except ValueError:
            return 1 if store.add(key, 1, seconds) else store.incr(key)

    if not isinstance(caching.shared(), LocMemCache) and (counted := caching.use(add_one)):
        return counted
    with _turns, _database(os.getpid()) as database:
        database.execute("DELETE FROM counter WHERE ends <= ?", [now := time.time()])
        database.execute(ADD_ONE, [key, now + seconds])
        return database.execute("SELECT count FROM counter WHERE key = ?", [key]).fetchone()[0]


def reset(keys: list[str]) -> None:
    caching.use(lambda store: store.delete_many(keys))
    with _turns, _database(os.getpid()) as database:
        database.executemany("DELETE FROM counter WHERE key = ?", [[key] for key in keys])


def note_failure(name: str, has_failed: bool) -> None:
    statement = "INSERT OR IGNORE INTO failing VALUES (?)" if has_failed else "DELETE FROM failing WHERE name = ?"
    with _turns, _database(os.getpid()) as database:
        database.execute(statement, [name])


def failing() -> list[str]:
    """The kinds of model whose last call from this `up` failed."""
    with _turns:
        return [name for (name,) in _database(os.getpid()).execute("SELECT name FROM failing ORDER BY name")]


@cache
def _database(process_id: int) -> sqlite3.Connection:
    """One for each process, since a connection does not survive a fork. Outside `up`, it is that process's alone."""
    folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
    database = sqlite3.connect(Path(folder, "limits.sqlite") if folder else ":memory:", check_same_thread=False)
    database.executescript(TABLE)
    return database


def prepare() -> None:
    """Before processes race to make the table."""
    _database.__wrapped__(0).close()
