"""Loads and saves instances by prepared statements, for code that runs on every message.

Like `bulk_create`, these send no signals. The caller is in the tenant's scope.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model
from django.db.models.base import ModelState

from agents.base.prepared import run_for_each, run_prepared

Instance = TypeVar("Instance", bound=Model)


def loaded(model: type[Instance], names: Sequence[str], values: Sequence[Any]) -> Instance:
    """As `Model.from_db`, without the constructor, which takes longer than fetching the row."""
    instance = model.__new__(model)
    vars(instance).update(zip(names, values, strict=False), _state=(state := ModelState()))
    state.adding, state.db = False, DEFAULT_DB_ALIAS
    return instance


def insert(instances: Sequence[Instance]) -> Sequence[Instance]:
    """Save new instances of one model, in order, and give each its id."""
    if instances:
        sql, fields = _insertion(type(instances[0]))
        ids = run_for_each(sql, [_values(instance, fields) for instance in instances])
        for instance, (key,) in zip(instances, ids, strict=True):
            instance.pk, instance._state.adding, instance._state.db = key, False, DEFAULT_DB_ALIAS
    return instances


def save_fields(instance: Model, *names: str) -> None:
    sql, fields = _update(type(instance), names)
    run_prepared(sql, [*_values(instance, fields), instance.pk])


def reload(instance: Model) -> None:
    """As `refresh_from_db`, for a row whose relations never change."""
    sql, names = _selection(type(instance))
    if not (rows := run_prepared(sql, [instance.pk])):
        raise ObjectDoesNotExist(f"This {instance._meta.verbose_name} has been deleted.")
    vars(instance).update(zip(names, rows[0], strict=True))


def _values(instance: Model, fields: Sequence[Field]) -> list[Any]:
    database, is_new = connections[DEFAULT_DB_ALIAS], instance._state.adding
    # Takes the ids of related instances that were saved after they were assigned.
    instance._prepare_related_fields_for_save("save", fields)  # type: ignore[attr-defined]
    return [field.get_db_prep_save(field.pre_save(instance, is_new), database) for field in fields]


def _written_fields(model: type[Model]) -> list[Field]:
    return [field for field in model._meta.concrete_fields if not (field.primary_key or field.generated)]


def _columns(fields: Sequence[Field]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


@cache
def _insertion(model: type[Model]) -> tuple[str, list[Field]]:
    fields = _written_fields(model)
    places = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({_columns(fields)}) VALUES ({places}) RETURNING id", fields


@cache
def _update(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[Field]]:
    by_name = {field.name: field for field in _written_fields(model)}
    fields = [by_name[name] for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", fields


@cache
def _selection(model: type[Model]) -> tuple[str, list[str]]:
    fields = _written_fields(model)
    return f"SELECT {_columns(fields)} FROM {model._meta.db_table} WHERE id = %s", [field.attname for field in fields]
