"""Mem0's filter grammar as a condition on memories. What is not understood is refused, never skipped."""

import operator
from datetime import datetime, timedelta
from functools import reduce
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, ExpressionWrapper, Func, JSONField, Q, TextField, Value
from django.db.models.functions import Coalesce
from django.db.models.lookups import Contains, Exact, IContains

from agents.base.validation import check_json
from agents.errors import Invalid
from memory.mem0.identifiers import IDS, NEEDS_SCOPE, STAND_IN, read_id
from memory.models import Collection
from memory.transfer.history import read_time

TIMES = {
    "created_at": "created_at",
    "updated_at": "updated_at",
    "timestamp": "occurred_at",
    "expiration_date": "expires_at",
}
DAY = timedelta(days=1)


def read_filters(tenant_id: int, filters: Any) -> Q:
    if not isinstance(filters, dict) or not filters:
        raise Invalid(NEEDS_SCOPE, field="filters")
    condition = _filter(tenant_id, check_json(filters, "filters"))
    if not _names_a_scope(filters):
        raise Invalid(NEEDS_SCOPE, field="filters")
    return condition


def _names_a_scope(filters: dict[str, Any]) -> bool:
    return (
        any(
            key in IDS and (not isinstance(value, dict) or bool(value.keys() - {"ne"}))
            for key, value in filters.items()
        )
        or any(map(_names_a_scope, filters.get("AND", ())))
        or ("OR" in filters and all(map(_names_a_scope, filters["OR"])))
    )


def _filter(tenant_id: int, filters: Any) -> Q:
    if not isinstance(filters, dict) or not filters:
        raise Invalid("Each filter must be an object with at least one key.", field="filters")
    return reduce(operator.and_, (_key(tenant_id, key, value) for key, value in filters.items()))


def _key(tenant_id: int, key: str, value: Any) -> Q:
    if key in ("AND", "OR", "NOT"):
        parts = [
            _filter(tenant_id, part)
            for part in _listed([value] if key == "NOT" and isinstance(value, dict) else value, key)
        ]
        joined = reduce(operator.and_ if key == "AND" else operator.or_, parts)
        return _not(joined) if key == "NOT" else joined
    if key == "metadata":
        if not isinstance(value, dict) or not value:
            raise Invalid("Must be an object with at least one key.", field=key)
        return reduce(
            operator.and_, (_metadata(name, *test) for name, wanted in value.items() for test in _tests(wanted, name))
        )
    if key in IDS:
        return reduce(operator.and_, (_scope(tenant_id, key, *test) for test in _tests(value, key)))
    return reduce(operator.and_, (_field(key, *test) for test in _tests(value, key)))


def _not(condition: Q) -> Q:
    """In SQL, the opposite of unknown is unknown."""
    return ~Q(Coalesce(ExpressionWrapper(condition, BooleanField()), False))


def _tests(condition: Any, field: str) -> list[tuple[str, Any]]:
    if condition == {}:
        raise Invalid("Name an operator.", field=field)
    return list(condition.items()) if isinstance(condition, dict) else [("*" if condition == "*" else "eq", condition)]


def _listed(value: Any, field: str) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise Invalid("Must be a list with at least one item.", field=field)
    return value


def _unsupported(test: str, field: str) -> Invalid:
    return Invalid(f"The operator {test[:20]!r} is not supported here.", field=field)


def _scope(tenant_id: int, field: str, test: str, value: Any) -> Q:
    if test not in ("*", "eq", "ne", "in"):
        raise _unsupported(test, field)
    if test == "ne":
        return _not(_scope(tenant_id, field, "eq", value))
    ids = [] if test == "*" else [read_id(one, field) for one in (_listed(value, field) if test == "in" else [value])]
    if field == "user_id":
        people = Collection.objects.filter(tenant_id=tenant_id).exclude(user__external_id__startswith=STAND_IN)
        return Q(collection__in=people.filter(user__external_id__in=ids) if ids else people)
    if ids:
        return Q(labels__overlap=[f"{field}={one}" for one in ids])
    return Q(
        Contains(
            Func("labels", template="(chr(1) || array_to_string(%(expressions)s, chr(1)))", output_field=TextField()),
            f"\x01{field}=",
        )
    )


def _metadata(name: str, test: str, value: Any) -> Q:
    equal = Q(metadata__contains={name: value})
    if isinstance(value, list | dict):  # which would also be contained in a longer one
        held = Func("metadata", Value(name), function="jsonb_extract_path", output_field=JSONField())
        equal &= Q(Exact(held, Value(value, JSONField())))
    if test == "contains" and isinstance(value, str):
        text = Func("metadata", Value(name), function="jsonb_extract_path_text", output_field=TextField())
        return Q(Contains(text, value))
    if test not in ("*", "eq", "ne"):
        raise _unsupported(test, f"metadata.{name}")
    return {"*": Q(metadata__has_key=name), "eq": equal, "ne": _not(equal)}[test]


def _field(field: str, test: str, value: Any) -> Q:
    if field in TIMES:
        return _time(field, test, value)
    if field == "categories" and test in ("in", "eq"):
        names = [read_id(one, field) for one in _listed([value] if isinstance(value, str) else value, field)]
        return Q(category__in=names) | Q(tags__overlap=names)
    if field == "categories" and test == "contains":
        every = Func(
            "tags", "category", template="array_to_string(array_append(%(expressions)s), ' ')", output_field=TextField()
        )
        return Q(IContains(every, read_id(value, field)))
    if field == "keywords" and test in ("contains", "icontains", "eq"):
        return Q(**{"text__contains" if test == "contains" else "text__icontains": read_id(value, field)})
    if field == "memory_ids" and test in ("in", "eq"):
        return Q(uuid__in=[read_uuid(one, field) for one in _listed(value, field)])
    if field in ("categories", "keywords", "memory_ids"):
        raise _unsupported(test, field)
    raise Invalid(f"Filtering by {field[:40]!r} is not supported.", field="filters")


def _time(field: str, test: str, value: Any) -> Q:
    """A bare date is its whole day."""
    column = TIMES[field]
    if test == "*":
        return Q(**{f"{column}__isnull": False})
    if test == "in":
        return reduce(operator.or_, (_time(field, "eq", one) for one in _listed(value, field)))
    start = read_moment(value, field)
    end = start + (DAY if isinstance(value, str) and len(value) == 10 else timedelta(microseconds=1))
    from_start, before_end = Q(**{f"{column}__gte": start}), Q(**{f"{column}__lt": end})
    tests = {"eq": from_start & before_end, "gte": from_start, "lte": before_end}
    tests |= {"gt": Q(**{f"{column}__gte": end}), "lt": Q(**{f"{column}__lt": start}), "ne": _not(tests["eq"])}
    if test not in tests:
        raise _unsupported(test, field)
    return tests[test]


def read_moment(value: Any, field: str) -> datetime:
    if (moment := read_time(value, field)) is None:
        raise Invalid("Must be a date or a time.", field=field)
    return moment


def read_expiry(value: Any) -> datetime | None:
    """Visible through that day."""
    return None if value is None else read_moment(value, "expiration_date").replace(hour=23, minute=59, second=59)


def read_uuid(value: Any, field: str) -> UUID:
    try:
        return UUID(str(value))
    except ValueError:
        raise Invalid("Must be a UUID.", field=field) from None
