"""One fact with named fields: a record of Mem0, a row of a table, or an object of the user's own."""

import re
import unicodedata
from typing import Any

from agents.base.validation import parse_json
from agents.errors import Invalid
from memory.models import LEARNED_KINDS, Status
from memory.transfer.formats import people
from memory.transfer.records import Fact, Reading, as_dict, first, label

TEXT = ("memory", "text", "fact", "content", "note", "data")
TIME = ("occurredat", "at", "createdat", "timestamp", "datetime", "date", "created", "time", "when")
EXPIRY = ("expiresat", "expirationdate", "expires")
KNOWN = {
    *TEXT,
    *people.USER,
    *TIME,
    *EXPIRY,
    "id",
    "kind",
    "status",
    "importance",
    "pinned",
    "tags",
    "category",
    "categories",
    "metadata",
}
YES, NO = (
    {"true", "yes", "y", "1", "x", "wahr", "ja", "vrai", "oui"},
    {"false", "no", "n", "0", "falsch", "nein", "faux", "non"},
)
NO_VALUE = {"none", "null", "nan", "na", "n/a", "#n/a", "-"}
USUAL_CAPS = (20, 1_000)


def read(record: dict[str, Any], where: str, reading: Reading, extra: dict[str, Any] | None = None) -> Fact:
    """`record` has plain keys. `extra` joins the metadata."""
    if not isinstance(text := first(record, *TEXT), str) or not text.strip():
        raise Invalid("It has no text.")
    categories = _names(record.get("categories"))
    occurred_at, local_time = reading.clock.read_with_local(first(record, *TIME), where, "date")
    fields = {
        "text": text,
        "external_id": label(record, "id"),
        "kind": _kind(record),
        "occurred_at": occurred_at,
        "expires_at": reading.clock.read_with_local(first(record, *EXPIRY), where, "expires_at")[0],
        "importance": _fraction(first(record, "importance")),
        "pinned": _flag(first(record, "pinned")),
        "category": label(record, "category") or next(iter(categories), None),
        "tags": _names(record.get("tags")) + categories,
        "metadata": (extra or {}) | _metadata(record.get("metadata")),
    }
    if record.get("replacedby") or str(record.get("status")).strip().lower() in (Status.SUPERSEDED, Status.ARCHIVED):
        ended = reading.clock.read_if_possible(record.get("updatedat")) or fields["occurred_at"]
        fields |= {"status": Status.SUPERSEDED, "valid_until": ended}
    fields = {name: value for name, value in fields.items() if value is not None}
    return Fact(where, fields, people.owners_of(record, is_fact=True), local_time=local_time)


def check_listing(head: dict[str, Any], count: int, reading: Reading) -> None:
    """Mem0 lists only a page unless it is asked for more."""
    promised = first(head, "count", "record_count")
    if (type(promised) is int and promised > count) or (promised is None and count in USUAL_CAPS):
        reading.warnings[f"This Mem0 listing has {count:,} memories, and may be one page of more."] = None


def _kind(record: dict[str, Any]) -> str | None:
    kind = (label(record, "kind") or "").lower()
    if kind and kind not in LEARNED_KINDS:
        raise Invalid(f"Must be one of: {', '.join(LEARNED_KINDS)}.", field="kind")
    return kind or None


def _names(value: Any) -> list[str]:
    names = re.split(r"[,;]", value) if isinstance(value, str) else value if isinstance(value, list) else []
    return [name.strip() for name in names if isinstance(name, str) and name.strip()]


def _fraction(value: Any) -> float | None:
    text = unicodedata.normalize("NFKC", str(value)).strip().replace(",", ".")
    if text.lower() in NO_VALUE:
        return None
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise Invalid("Must be from 0 to 1.", field="importance")
    return number


def _flag(value: Any) -> bool | None:
    if value is not None and str(value).strip().lower() not in YES | NO:
        raise Invalid("Must be true or false.", field="pinned")
    return None if value is None else str(value).strip().lower() in YES


def _metadata(value: Any) -> dict[str, Any]:
    if not isinstance(value, str) or not value.strip():
        return as_dict(value)
    try:
        parsed = parse_json(value, "metadata")
    except ValueError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {"metadata": value}
