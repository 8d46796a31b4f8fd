"""What every format is read into."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agents.errors import Invalid
from memory.conversations.drafts import NewMessage
from memory.store.graph.fragments import GraphFragment
from memory.transfer.times import Clock

Owners = dict[str, str]  # whom a record is about, by each field of the file that says so


@dataclass(frozen=True)
class Spoken:
    where: str  # in the file
    session: str
    message: NewMessage
    owners: Owners = field(default_factory=dict)
    local_time: datetime | None = None  # as written, if it names no zone
    has_unique_id: bool = False  # so that a stored message with its id is this one, even if it reads differently


@dataclass(frozen=True)
class Fact:
    where: str
    fields: dict[str, Any]  # of a memory
    owners: Owners = field(default_factory=dict)
    graph: GraphFragment | None = None
    local_time: datetime | None = None  # as written, if it names no zone
    other_wordings: tuple[str, ...] = ()  # with fewer of its parents, as it may have been stored or forgotten
    as_written: str = ""  # its text before `tidy`
    is_our_own: bool = False  # from Recallery's Markdown export


@dataclass(frozen=True)
class Exported:
    """One entry of Recallery's own export."""

    where: str
    section: str
    values: dict[str, Any]
    is_row: bool = False  # of the CSV, which someone may have edited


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
    encoding: str | None = None  # of a file that is not Unicode
    formats: dict[str, None] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)


def tidy(text: str) -> str:
    """Joins the accents that macOS stores apart, and makes a web page's no-break spaces plain."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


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
