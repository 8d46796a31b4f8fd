"""CSV and its relatives. A table with a role in it holds messages; any other holds facts."""

import csv
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from django.conf import settings

from agents.errors import Invalid
from memory.models import Role
from memory.transfer.formats import facts, messages
from memory.transfer.formats.lists import BULLET
from memory.transfer.records import Reading, Record, Records, Skip, plain_key

DELIMITERS = ",;\t|"
TITLE_ROWS = 12
TEXT = {*facts.TEXT, *messages.TEXT} - {"data"}
KNOWN = facts.KNOWN | messages.KNOWN | {"record", "agent"}
# What our own export, and many others, put before a cell to keep a spreadsheet from running or reformatting it.
GUARDED = re.compile(r"'(?=\s*[=+\-@\d'＝＋－＠]|[\t\r\n]|(?i:true|false)$)")


class Header(NamedTuple):
    lines: int  # before it
    delimiter: str


class Column(NamedTuple):
    key: str  # plain
    name: str  # in metadata


def find_header(lines: list[str]) -> Header | None:
    """The row with the most known names, one of which is the text. Under a title it must be beyond doubt."""
    best, most = None, 0
    filled = ((number, line) for number, line in enumerate(lines) if line.strip(DELIMITERS + ' "'))
    for place, (number, line) in enumerate(islice(filled, TITLE_ROWS)):
        if BULLET.match(line):
            break
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:10_000].replace("\0", "")], delimiter=delimiter, skipinitialspace=True))
            names = {plain_key(cell) for cell in cells if not cell.startswith(("#", "*")) and not cell.endswith(":")}
            is_sure = len(names & KNOWN) > 1 or (
                (place == 0 or "text" in names) and all(len(cell.split()) <= 2 for cell in cells)
            )
            if names & TEXT and is_sure and len(names & KNOWN) > most:
                best, most = Header(number, delimiter), len(names & KNOWN)
    return best


def looks_like_a_table(lines: list[str]) -> bool:
    """People put a space after a comma in a sentence, and programs do not."""
    filled = [re.sub(r'"[^"]*"|(?<=\d),(?=\d{3}\b)', "x", line) for line in lines[:TITLE_ROWS] if line.strip()]
    counts = ({len(re.findall(rf"{re.escape(sign)}(?! )", line.strip())) for line in filled} for sign in ",;\t")
    return (
        len(filled) > 1
        and any(len(found) == 1 and 0 not in found for found in counts)
        and not re.match(r"\s*(\W|\d+[.)])\s", filled[0])
    )


def read(lines: Iterable[str], header: Header, prefix: str, reading: Reading) -> Records:
    csv.field_size_limit(settings.MAX_RECORD_CHARS)
    # Only programs that write commas and semicolons can be relied on to quote a quotation mark.
    quoting = csv.QUOTE_NONE if header.delimiter == "|" else csv.QUOTE_MINIMAL
    options: dict[str, Any] = {"delimiter": header.delimiter, "quoting": quoting, "strict": header.delimiter in ",;"}
    rows = csv.reader(islice(lines, header.lines, None), skipinitialspace=True, **options)
    try:
        titles = [cell.strip() for cell in next(rows)]
        columns = [Column(plain_key(title), title.lower() or "other") for title in titles]
        has_roles = any(column.key in messages.ROLE for column in columns)
        line = rows.line_num
        for row in rows:
            where, line = f"{prefix}line {header.lines + line + 1}", rows.line_num
            cells = [cell.strip() for cell in row]
            if any(cell.strip("-: ") for cell in cells) and cells != titles:
                yield _read_row(columns, cells, header.delimiter, where, reading, has_roles=has_roles)
    except csv.Error:
        raise Invalid(
            f"A quotation mark is unclosed or out of place, at or before line {header.lines + rows.line_num}."
        ) from None


def _read_row(
    columns: list[Column], cells: list[str], delimiter: str, where: str, reading: Reading, *, has_roles: bool
) -> Record:
    if len(columns) == 1:
        cells = [f"{delimiter} ".join(filter(None, cells))]  # with one column, a comma is only a comma
    if any(cells[len(columns) :]):
        return Skip(where, "It has more cells than the header. Put its text in quotation marks.")
    named = {
        column: cell[1:] if GUARDED.match(cell) else cell for column, cell in zip(columns, cells, strict=False) if cell
    }
    record = {column.key: cell for column, cell in named.items()}
    if "date" in record and "time" in record:
        record["date"] += " " + record.pop("time")
    extra = {column.name: cell for column, cell in named.items() if column.key not in KNOWN}
    try:
        for name in messages.NAME:
            if record.get(name, "").lower() in (*Role.values, *messages.ROLES) and not record.keys() & set(
                messages.ROLE
            ):
                record["role"] = record.pop(name)
        if record.get("record") == "memory":
            record.pop("id", None)  # ours, and not the caller's
        if not (has_roles or "role" in record) or record.get("record") == "memory":
            return facts.read({"text": record.get("message") or record.get("body")} | record, where, reading, extra)
        if extra:
            reading.warnings["Some columns have no place in a message, and were left out."] = None
        return messages.read(record, where, reading)
    except Invalid as error:
        return Skip(where, str(error))
