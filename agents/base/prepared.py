"""For the statements that run on every request: planning one takes longer than running it.

A prepared statement keeps its plan, which may have been made while the tables were small. So its SQL leaves the planner
little choice: "+ 0" hides a column from its index, and "OFFSET 0" has a subquery run once for each outer row.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.utils import CursorWrapper

Parameters = Sequence[Any] | Mapping[str, Any]
Rows = list[tuple[Any, ...]]
Statement = tuple[str, Parameters]
MOST_PREPARED = 400  # for a connection. A statement counts once for each set of types that its values have had.


class _PreparedCursor(psycopg.Cursor):
    def execute(self, query: Any, params: Any = None, **options: Any) -> Any:
        return super().execute(query, params, prepare=True, binary=True)

    def executemany(self, query: Any, params_seq: Any, **options: Any) -> None:
        super().executemany(query, params_seq, returning=True)


def _cursor() -> CursorWrapper:
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    database.connection.prepared_max = MOST_PREPARED
    wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
    return wrap(_PreparedCursor(database.connection))  # type: ignore[arg-type]


def run_prepared(sql: str, parameters: Parameters = ()) -> Rows:
    with _cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.pgresult.nfields else []


def run_for_each(sql: str, parameters: Sequence[Parameters]) -> Rows:
    """One round trip for them all. Returns the first row of each."""
    if len(parameters) < 2:
        return [run_prepared(sql, one)[0] for one in parameters]
    with _cursor() as cursor:
        cursor.executemany(sql, parameters)
        return [result.fetchone() for result in cursor.cursor.results()]


@contextmanager
def running(*statements: Statement) -> Iterator[list[Rows]]:
    """PostgreSQL runs them, on another core, while the block does work that needs no database.

    Afterwards the list has the rows of each. They take one round trip and one transaction.
    """
    found: list[Rows] = []
    cursors = [_cursor() for _ in statements]
    with connection.wrap_database_errors:
        with connection.connection.pipeline():
            for cursor, (sql, parameters) in zip(cursors, statements, strict=True):
                cursor.execute(sql, parameters)
            yield found
        found += [cursor.fetchall() if cursor.pgresult.nfields else [] for cursor in cursors]


def run_together(*statements: Statement) -> list[Rows]:
    with running(*statements) as found:
        pass
    return found
