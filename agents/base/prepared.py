"""For the few statements that run on every request: planning one takes longer than running it."""

from collections.abc import Mapping, Sequence
from typing import Any

import psycopg
from django.db import connection
from django.db.backends.utils import CursorWrapper

Parameters = Sequence[Any] | Mapping[str, Any]
Rows = list[tuple[Any, ...]]


class _PreparedCursor(psycopg.Cursor):
    def execute(self, query: Any, params: Any = None, **options: Any) -> Any:
        return super().execute(query, params, prepare=True, binary=True)


def _cursor() -> CursorWrapper:
    connection.ensure_connection()
    wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
    return wrap(_PreparedCursor(connection.connection))  # type: ignore[arg-type]


def run_prepared(sql: str, parameters: Parameters = ()) -> Rows:
    with _cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.pgresult.nfields else []


def run_together(*statements: tuple[str, Parameters]) -> Rows:
    """One round trip and one transaction for them all. Returns the rows of the last."""
    with _cursor() as cursor, connection.wrap_database_errors:
        with connection.connection.pipeline():
            for sql, parameters in statements:
                cursor.execute(sql, parameters)
        return cursor.fetchall()
