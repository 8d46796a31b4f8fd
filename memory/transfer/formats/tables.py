"""CSV and its relatives. A table with a role in it holds messages; any other holds facts."""

import csv
import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from django.conf import settings

from agents.errors import Invalid
from memory.transfer.formats import facts, messages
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


def find_header(lines: list[str]) -> Header | None:
    """The row with the most known names, one of which is the text. A title may be a known name too."""
    best, most = None, 0
    for number, line in islice(
        ((number, line) for number, line in enumerate(lines) if line.strip(DELIMITERS + ' "')), TITLE_ROWS
    ):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:10_000].replace("\0", "")], delimiter=delimiter, skipinitialspace=True))
            names = {
                plain_key(cell)
                for cell in cells
                if not cell.lstrip().startswith(("#", "-", "*")) and not cell.endswith(":")
            }
            if names & TEXT and len(names & KNOWN) > most and all(len(cell) < 60 for cell in cells):
                best, most = Header(number, delimiter), len(names & KNOWN)
    return best


def looks_like_a_table(lines: list[str]) -> bool:
    """People put a space after a comma in a sentence, and programs do not."""
    filled = [re.sub(r'"[^"]*"', "x", line) for line in lines[:TITLE_ROWS] if line.strip()]
    counts = ({len(re.findall(rf"{re.escape(sign)}(?! )", line.strip())) for line in filled} for sign in ",;\t")
    return (
        len(filled) > 1
        and any(len(found) == 1 and 0 not in found for found in counts)
        and not re.match(r"\s*(\W|\d+[.)])\s", filled[0])
    )


def read(lines: Iterable[str], header: Header, prefix: str, reading: Reading) -> Records:
    csv.field_size_limit(settings.MAX_RECORD_CHARS)
    rows = csv.reader(islice(lines, header.lines, None), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    try:
        titles = [cell.strip() for cell in next(rows)]
        line = rows.line_num
        for row in rows:
            where, line = f"{prefix}line {header.lines + line + 1}", rows.line_num
            cells = [cell.strip() for cell in row]
            if any(cell.strip("-: ") for cell in cells) and cells != titles:
                yield _read_row(titles, cells, header.delimiter, where, reading)
    except csv.Error:
        raise Invalid(
            f"A quotation mark is unclosed or out of place, at or before line {header.lines + rows.line_num}."
        ) from None


def _read_row(titles: list[str], cells: list[str], delimiter: str, where: str, reading: Reading) -> Record:
    if len(titles) == 1:
        cells = [f"{delimiter} ".join(filter(None, cells))]  # with one column, a comma is only a comma
    if any(cells[len(titles) :]):
        return Skip(where, "It has more cells than the header. Put its text in quotation marks.")
    named = {
        title: cell[1:] if GUARDED.match(cell) else cell for title, cell in zip(titles, cells, strict=False) if cell
    }
    record = {plain_key(title): cell for title, cell in named.items()}
    if "date" in record and "time" in record:
        record["date"] += " " + record.pop("time")
    extra = {title.lower() or "other": cell for title, cell in named.items() if plain_key(title) not in KNOWN}
    try:
        has_roles = set(map(plain_key, titles)) & set(messages.ROLE)
        if not has_roles or record.get("record") == "memory":
            return facts.read({"text": record.get("message") or record.get("body")} | record, where, reading, extra)
        if extra:
            reading.warnings["Some columns have no place in a message, and were left out."] = None
        return messages.read(record, where, reading)
    except Invalid as error:
        return Skip(where, str(error))
