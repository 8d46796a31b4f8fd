"""For the few statements that run on every request: planning one takes longer than running it."""

from collections.abc import Mapping, Sequence
from typing import Any

import psycopg
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import BigIntegerField, Choices, DateTimeField, Expression, Field, QuerySet

Parameters = Sequence[Any] | Mapping[str, Any]
INDEXED = ("active", 0.7)  # the plain values in our partial indexes' conditions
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


class Slot(Expression):
    """Stands in a queryset for a value that `CompiledQuery.run` is given by name."""

    def __init__(self, name: str, field: Field, sql: str = "%s") -> None:
        super().__init__(output_field=field)
        self.name, self.sql = name, sql

    @classmethod
    def for_ids(cls, name: str) -> "Slot":
        """For an `__in` lookup."""
        return cls(name, BigIntegerField(), "(SELECT unnest(%s::bigint[]))")

    @classmethod
    def for_time(cls, name: str) -> "Slot":
        return cls(name, DateTimeField(), "%s::timestamptz")

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return self.sql, [self]


class CompiledQuery:
    """SQL that the ORM has compiled, to be kept. It takes far longer to build than PostgreSQL takes to answer it."""

    def __init__(self, sql: str, values: Sequence[Any]) -> None:
        self.values: dict[str, Any] = {}
        self.sql = sql.replace("%%", "%%%%") % tuple(map(self._written, values))

    @classmethod
    def of(cls, rows: QuerySet) -> "CompiledQuery":
        return cls(*rows.query.sql_with_params())

    def _written(self, value: Any) -> str:
        """Whole numbers and our own choices are written in, so that the plan can use partial indexes."""
        if isinstance(value, Slot):
            return f"%({value.name})s"
        if isinstance(value, int | Choices) or value in INDEXED:
            return connection.ops.compose_sql("%s", [value])  # type: ignore[attr-defined]
        self.values[name := f"value{len(self.values)}"] = value
        return f"%({name})s"

    def run(self, **slots: Any) -> Rows:
        return run_prepared(self.sql, self.values | slots)


def run_together(*statements: tuple[str, Parameters]) -> Rows:
    """One round trip and one transaction for them all. Returns the rows of the last."""
    with _cursor() as cursor, connection.wrap_database_errors:
        with connection.connection.pipeline():
            for sql, parameters in statements:
                cursor.execute(sql, parameters)
        return cursor.fetchall()
