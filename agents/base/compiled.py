"""Querysets that are compiled once. Building one takes far longer than PostgreSQL takes to answer it."""

import inspect
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import (
    BigIntegerField,
    Choices,
    DateTimeField,
    Expression,
    Field,
    FloatField,
    Model,
    QuerySet,
    TextField,
    UUIDField,
)
from django.db.models.query import FlatValuesListIterable, ModelIterable
from pgvector.django import VectorField

from agents.base.prepared import Rows, Statement, run_prepared
from agents.base.rows import loaded

INDEXED = ("active", 0.7)  # the plain values in our partial indexes' conditions
# How an argument of each type stands in SQL. A list is for an `__in` lookup.
PLACEHOLDERS: dict[Any, tuple[str, type[Field]]] = {
    int: ("%s::bigint", BigIntegerField),
    float: ("%s::float8", FloatField),
    str: ("%s::text", TextField),
    UUID: ("%s::uuid", UUIDField),
    datetime: ("%s::timestamptz", DateTimeField),
    list[int]: ("(SELECT unnest(%s::bigint[]))", BigIntegerField),
    VectorField: ("(SELECT %s::vector)", VectorField),
}
Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


class Slot(Expression):
    """Stands in a queryset for a value that `CompiledQuery.run` is given by name."""

    def __init__(self, name: str, kind: Any) -> None:
        self.name, (self.sql, field) = name, PLACEHOLDERS[kind]
        super().__init__(output_field=field())

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return self.sql, [self]


class CompiledQuery:
    """SQL that the ORM has compiled, to be kept."""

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

    def bound(self, **slots: Any) -> Statement:
        return self.sql, self.values | slots

    def run(self, **slots: Any) -> Rows:
        return run_prepared(*self.bound(**slots))


def compiled(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Makes a function that returns a queryset return its rows, without building it again.

    The function runs once, with a `Slot` for each argument, so it may only pass them to lookups. An argument that is
    None or a bool is no slot: each such value gets a statement of its own. Give arguments by position, in a scope.
    """
    kinds = {name: one.annotation for name, one in inspect.signature(build).parameters.items()}
    kinds = {
        name: next((known for known in PLACEHOLDERS if kind == known | None), kind) for name, kind in kinds.items()
    }

    @cache
    def compile_for(*shape: Any) -> tuple[CompiledQuery, Callable[[Rows], list[Row]]]:
        slots = [Slot(*named) if given is ... else given for named, given in zip(kinds.items(), shape, strict=True)]
        rows = build(*slots)  # type: ignore[call-arg, arg-type]
        compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        return CompiledQuery(*compiler.as_sql()), _reader_for(rows, compiler)

    @wraps(build)
    def run(*values: Any) -> list[Row]:
        query, read = compile_for(*(value if isinstance(value, bool | None) else ... for value in values))
        return read(query.run(**dict(zip(kinds, values, strict=True))))

    return run  # type: ignore[return-value]


def _reader_for(rows: QuerySet, compiler: Any) -> Callable[[Rows], list[Any]]:
    """Gives what iterating over the queryset would: instances, tuples or plain values."""
    if rows._iterable_class is FlatValuesListIterable:
        return lambda found: [value for (value,) in found]
    if rows._iterable_class is not ModelIterable:
        return list
    instance_of = _builder_for(compiler.klass_info, compiler.select)
    return lambda found: list(map(instance_of, found))


def _builder_for(model: dict[str, Any], columns: Sequence[Any]) -> Callable[[Sequence[Any]], Model | None]:
    """`model` is the compiler's note of its columns, and of the models that `select_related` adds."""
    first = model["select_fields"][0]
    names = [columns[place][0].target.attname for place in model["select_fields"]]
    related = [(one["local_setter"], _builder_for(one, columns)) for one in model.get("related_klass_infos", ())]

    def instance_of(row: Sequence[Any]) -> Model | None:
        if row[first] is None:  # its id, in an outer join
            return None
        instance = loaded(model["model"], names, row[first:])
        for attach, build in related:
            attach(instance, build(row))
        return instance

    return instance_of
