"""CSV and its relatives. A table with a role in it holds messages; any other holds facts."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from django.conf import settings

from agents.errors import Invalid
from memory.models import Role
from memory.transfer.formats import facts, marks, messages, own_table, people
from memory.transfer.formats.outline import BULLET
from memory.transfer.records import Reading, Record, Records, Skip, plain_key

DELIMITERS = ",;\t|"
TITLE_ROWS = 12
TEXT = {*facts.TEXT, *messages.TEXT} - {"data"}
PLURALS = {"notes": "note", "facts": "fact", "memories": "memory", "messages": "message"}
KNOWN = facts.KNOWN | messages.KNOWN | {"record", "agent"}
# What our own export, and many others, put before a cell to keep a spreadsheet from running or reformatting it.
GUARDED = re.compile(r"'(?=\s*[=+\-@\d'＝＋－＠]|[\t\r\n]|(?i:true|false)$)")


TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|sum", re.I)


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
            names = set(_keys([cell for cell in cells if not cell.startswith(("#", "*")) and not cell.endswith(":")]))
            known = len(names & KNOWN) + any(map(people.is_about_whom, names - KNOWN))
            is_sure = known > 1 or ((place == 0 or "text" in names) and all(len(cell.split()) <= 2 for cell in cells))
            if names & TEXT and is_sure and known > most:
                best, most = Header(number, delimiter), known
    return best


def _keys(titles: list[str]) -> list[str]:
    """Where no other column holds the text, "Notes" or "Facts" does."""
    keys = [plain_key(title) for title in titles]
    return keys if TEXT.intersection(keys) or len(keys) < 2 else [PLURALS.get(key, key) for key in keys]


def looks_like_a_table(lines: list[str]) -> bool:
    """People put a space after a comma in a sentence, and programs do not."""
    filled = [re.sub(r'"[^"]*"|(?<=\d),(?=\d{3}\b)', "x", line) for line in lines[:TITLE_ROWS] if line.strip()]
    counts = ({len(re.findall(rf"{re.escape(sign)}(?! )", line.strip())) for line in filled} for sign in ",;\t")
    return (
        len(filled) > 1
        and any(len(found) == 1 and 0 not in found for found in counts)
        and not re.match(r"\s*(\W|\d+[.)])\s", filled[0])
    )


def read(open_lines: Callable[[], Iterable[str]], header: Header, prefix: str, reading: Reading) -> Records:
    """`open_lines` gives the file's lines afresh each time."""
    titles = [cell.strip() for cell in next(_rows(open_lines(), header, prefix))[1]]
    columns = [Column(key, title.lower() or "other") for key, title in zip(_keys(titles), titles, strict=True)]
    keys = {column.key for column in columns}
    has_roles = not keys.isdisjoint(messages.ROLE)
    own = own_table.Rows(reading, has_agents="agent" in keys)
    # Our own export lists memories before the messages that they cite, so its messages are read first.
    for wants_messages in (True, False) if "record" in keys else (False,):
        for where, cells in _rows(open_lines(), header, prefix):
            if not any(cell.strip().strip("-: ") for cell in cells) or [cell.strip() for cell in cells] == titles:
                continue
            row = {column.key: _unguarded(cell) for column, cell in zip(columns, cells, strict=False) if cell.strip()}
            section = own_table.section_of(row) if "record" in keys and not any(cells[len(columns) :]) else None
            if section == "memories" and wants_messages and "details" not in keys:
                own.note_memory(row)
            if (section == "messages") != wants_messages:
                continue
            if section:
                yield from own.read(row, section, where)
            else:
                yield _read_row(columns, cells, header.delimiter, where, reading, has_roles=has_roles)


def _rows(lines: Iterable[str], header: Header, prefix: str) -> Iterator[tuple[str, list[str]]]:
    """From the header on, each with its place."""
    csv.field_size_limit(settings.MAX_RECORD_CHARS)
    # Only programs that write commas and semicolons can be relied on to quote a quotation mark.
    quoting = csv.QUOTE_NONE if header.delimiter == "|" else csv.QUOTE_MINIMAL
    options: dict[str, Any] = {"delimiter": header.delimiter, "quoting": quoting, "strict": header.delimiter in ",;"}
    rows = csv.reader(islice(lines, header.lines, None), skipinitialspace=True, **options)
    line = 0
    try:
        for row in rows:
            where, line = f"{prefix}line {header.lines + line + 1}", rows.line_num
            yield where, row
    except csv.Error:
        raise Invalid(
            f"A quotation mark is unclosed or out of place, at or before line {header.lines + rows.line_num}."
        ) from None


def _unguarded(cell: str) -> str:
    return cell[1:] if GUARDED.match(cell) else cell


def _read_row(
    columns: list[Column], cells: list[str], delimiter: str, where: str, reading: Reading, *, has_roles: bool
) -> Record:
    cells = [cell.strip() for cell in cells]
    if len(columns) == 1:
        cells = [f"{delimiter} ".join(filter(None, cells))]  # with one column, a comma is only a comma
    if any(cells[len(columns) :]):
        return Skip(where, "It has more cells than the header. Put its text in quotation marks.")
    if TOTAL.fullmatch(cells[0]) and columns[0].key in TEXT and not has_roles:
        return Skip(where, "It is a row of totals.")
    named = {column: _unguarded(cell) for column, cell in zip(columns, cells, strict=False) if cell}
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
            fact = facts.read({"text": record.get("message") or record.get("body")} | record, where, reading, extra)
            return Skip(where, reason) if (reason := marks.why_not_true(fact.fields["text"])) else fact
        if any(column.key not in KNOWN and not people.is_about_whom(column.key) for column in named):
            reading.warnings["Some columns have no place in a message, and were left out."] = None
        return messages.read(record, where, reading)
    except Invalid as error:
        return Skip(where, str(error))
