"""What every format is read into."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agents.errors import Invalid
from memory.graph.facts import Facts
from memory.sessions import NewMessage
from memory.transfer.times import Clock


@dataclass(frozen=True)
class Spoken:
    where: str  # in the file
    session: str
    message: NewMessage
    owner: str = ""  # the file's id for the person, where it has one


@dataclass(frozen=True)
class Fact:
    where: str
    fields: dict[str, Any]  # of a memory
    owner: str = ""
    graph: Facts | None = None


@dataclass(frozen=True)
class Exported:
    """One entry of Recallery's own export."""

    where: str
    section: str
    values: dict[str, Any]


@dataclass(frozen=True)
class Skip:
    where: str
    reason: str  # never quotes the file


Record = Spoken | Fact | Exported | Skip
Records = Iterator[Record]


@dataclass
class Reading:
    """One pass through a file: its options, and what it notices."""

    clock: Clock = field(default_factory=Clock)
    strict: bool = False  # in our own layout of messages, a bad one stops everything
    formats: dict[str, None] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)


def plain_key(key: str) -> str:
    """`Created At`, `createdAt` and `created_at` are one name."""
    return re.sub(r"[\W_]", "", key).lower()


def with_plain_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {plain_key(key): value for key, value in record.items()}


def first(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) not in (None, "")), None)


def label(record: dict[str, Any], *keys: str) -> str | None:
    """An id or a name, which may have been written as a number."""
    value = first(record, *keys)
    if value is not None and type(value) not in (str, int):
        raise Invalid("Must be a string.", field=keys[0])
    return None if value is None else str(value).strip() or None


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
