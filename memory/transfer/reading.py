"""From a file to checked records. The format is told from the content."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import IO, Any

from django.conf import settings

from agents.base.validation import check_id, storable
from agents.errors import Invalid, TooLarge
from memory.conversations.drafts import draft_message
from memory.editing.fields import clean_fields
from memory.transfer.encoding import NOT_TEXT
from memory.transfer.export import layout
from memory.transfer.files import Member, open_members
from memory.transfer.formats import lists, objects, tables
from memory.transfer.formats.messages import DEFAULT_SESSION
from memory.transfer.json_stream import FENCE, JsonStream
from memory.transfer.records import Exported, Fact, Reading, Record, Records, Skip, Spoken, as_dict, as_list, tidy

SAMPLE = 2_000_000  # characters
SAMPLED_LINES = 30
REMEMBERED_IDS = 200_000
OPENS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[{\["]|\]\s*$|null\b|$))')
WRAPPING = re.compile(r"(?:\s*(?:```\w*|//.*)\n)*")
OUR_HISTORY = re.compile(r'\s*\{(?>.*?"messages"\s*:\s*\[).*?"session"\s*:', re.S | re.I)


def read_file(source: IO[bytes], reading: Reading) -> Records:
    with open_members(source, reading.encoding) as (members, passed_over):
        if passed_over:
            others = f"{passed_over:,} other files in the archive, such as media and settings, were not read."
            reading.warnings[others] = None
        for member in members:
            try:
                yield from _read_member(member, reading)
            except Invalid as error:
                raise Invalid(str(error), field=member.name) if member.name else error from None


def _read_member(member: Member, reading: Reading) -> Records:
    with member.open_text() as text:
        sample = text.read(SAMPLE)
    # Copied from a chat, a file comes in a code fence. Blank lines in its place keep the line numbers.
    wrapping = WRAPPING.match(sample)[0]  # type: ignore[index]
    sample = "\n" * wrapping.count("\n") + sample[len(wrapping) :]
    prefix = f"{member.name}, " if member.name else ""
    lines = sample.split("\n", 10 * SAMPLED_LINES)[: 10 * SAMPLED_LINES]
    session = "-".join(filter(None, [DEFAULT_SESSION, member.name.removeprefix("file ")]))
    if layout.MARK.search(sample) and _is_export(member, wrapping):
        yield from _read_export(member, wrapping, prefix, reading)
        return
    open_lines = partial(_lines, member, wrapping)
    if _is_json_lines(lines):
        yield from checked(_read_json_lines(open_lines(), prefix, reading, session))
    elif OPENS_JSON.match(sample):
        with _open_json(member, wrapping) as stream:
            entries = stream.entries(objects.LISTS)
            is_strict = reading.strict and bool(OUR_HISTORY.match(sample[:20_000]))
            yield from checked(objects.read_entries(entries, prefix, reading, session), strict=is_strict)
    else:
        yield from checked(_read_text(open_lines, sample, lines, prefix, reading))


def _read_text(
    open_lines: Callable[[], Iterable[str]], sample: str, lines: list[str], prefix: str, reading: Reading
) -> Records:
    opening = sample[:4_000]
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", opening)) > max(len(opening) / 100, 1):
        raise Invalid(NOT_TEXT)
    if re.match(r"\s*<(!doctype|html|\?xml)", opening, re.I):
        raise Invalid("HTML and XML cannot be imported. From a ChatGPT export, import the ZIP or conversations.json.")
    if re.match(r"\s*(\{|-- PostgreSQL|--\n-- PostgreSQL)", opening):
        raise Invalid("This is neither valid JSON nor a list of facts. A backup is loaded with `restore`.")
    if header := tables.find_header(lines):
        reading.formats["csv"] = None
        return tables.read(open_lines, header, prefix, reading)
    if tables.looks_like_a_table(lines):
        raise Invalid("This table needs a header row with a column called text, and for messages one called role.")
    reading.formats["list"] = None
    return lists.read(open_lines(), prefix, reading)


def _lines(member: Member, wrapping: str) -> Iterator[str]:
    with member.open_text() as text:
        text.read(len(wrapping))
        yield from "\n" * wrapping.count("\n")
        while line := text.readline(settings.MAX_RECORD_CHARS + 1):
            if len(line) > settings.MAX_RECORD_CHARS:
                raise TooLarge(f"One line of this file is over the limit of {settings.MAX_RECORD_CHARS:,} characters.")
            yield "\n" if FENCE in wrapping and line.rstrip() == FENCE else line


def _is_json_lines(lines: list[str]) -> bool:
    """Several lines, most of which are an object or a list by themselves."""
    filled = [line.strip() for line in lines if line.strip()][:SAMPLED_LINES]
    whole = sum(line[0] + line[-1] in ("{}", "[]") and bool(OPENS_JSON.match(line)) for line in filled)
    return (
        len(filled) > 1
        and whole >= len(filled) / 2
        and filled[0] not in ("[", "{")
        and not filled[0].endswith(("[", ","))
    )


def _read_json_lines(every_line: Iterable[str], prefix: str, reading: Reading, session: str) -> Records:
    for number, line in enumerate(every_line, 1):
        try:
            if line.strip():
                value = json.loads(line.strip("\ufeff, \n"), strict=False)
                yield from objects.read_value(value, f"{prefix}line {number}", reading, session, depth=1)
        except (ValueError, RecursionError):
            yield Skip(f"{prefix}line {number}", "It is not valid JSON.")


@contextmanager
def _open_json(member: Member, wrapping: str) -> Iterator[JsonStream]:
    with member.open_text() as text:
        text.read(len(wrapping))
        yield JsonStream(text, wrapping.count("\n"))


def _is_export(member: Member, wrapping: str) -> bool:
    with _open_json(member, wrapping) as stream:
        first = next(stream.entries(layout.SECTIONS), None)
    return bool(
        first
        and (first.key or first.place is None)
        and (first.head or as_dict(first.value)).get("format") == layout.FORMAT
    )


def _read_export(member: Member, wrapping: str, prefix: str, reading: Reading) -> Records:
    """One pass for each section, since later ones refer to earlier ones whatever their order in the file."""
    reading.formats["recallery"] = None
    for section in ("user", *layout.SECTIONS):
        with _open_json(member, wrapping) as stream:
            head: dict = {}
            for entry in stream.entries(layout.SECTIONS):
                head = entry.head if entry.key else as_dict(entry.value)
                listed = (
                    [(entry.place, entry.value)] * (entry.key == section)
                    if entry.key
                    else enumerate(as_list(head.get(section)))
                )
                yield from (Exported(f"{prefix}{section}.{place}", section, as_dict(value)) for place, value in listed)
        if section == "user":
            layout.check_version(head.get("version"))
            yield Exported(
                f"{prefix}user", section, as_dict(head.get("user")) | {"exported_at": head.get("exported_at")}
            )


def checked(records: Iterable[Record], *, strict: bool = False) -> Records:
    """What the core would refuse becomes a skip. A message with no id is known by its place in its session."""
    places: Counter[str] = Counter()
    seen: dict[int, int] = {}
    for record in records:
        try:
            if isinstance(record, Fact):
                clean_fields(record.fields)
                record = _tidied(record)
            elif isinstance(record, Spoken):
                record = replace(record, message=replace(record.message, place=places[record.session]))
                places[record.session] += _is_first_with_its_id(record, seen)
        except Invalid as error:
            record = Skip(record.where, re.sub(r"^messages\.0\.", "", str(error)))
        if strict and isinstance(record, Skip):
            raise Invalid(record.where + ("." if re.match(r"\w+: ", record.reason) else ": ") + record.reason)
        yield record


def _tidied(fact: Fact) -> Fact:
    written = storable(fact.fields["text"])
    fields: dict[str, Any] = fact.fields | {"text": tidy(written)}
    if "category" in fields:
        fields["category"] = tidy(fields["category"])
    if "tags" in fields:
        fields["tags"] = list(map(tidy, fields["tags"]))
    if "metadata" in fields:
        fields["metadata"] = {
            key: tidy(one) if isinstance(one, str) else one for key, one in fields["metadata"].items()
        }
    return replace(fact, fields=fields, as_written=written)


def _is_first_with_its_id(spoken: Spoken, seen: dict[int, int]) -> bool:
    check_id(spoken.session, "session")
    draft_message(spoken.message, 0)
    if spoken.message.id is None:
        return True
    if len(seen) > REMEMBERED_IDS:
        seen.clear()
    key, content = hash((spoken.session, spoken.message.id)), hash(spoken.message.content)
    is_first = key not in seen
    if seen.setdefault(key, content) != content:
        raise Invalid("Another message in the same session has this id.", field="id")
    return is_first
