"""Facts as lines of plain text or Markdown."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from agents.errors import Invalid
from memory.text.sentences import sentences
from memory.transfer.records import Fact, Reading, Records, Skip
from memory.transfer.times import Clock

BULLET = re.compile(r"\s*(?:[-*+–—]\s|[•◦▪·]|\d{1,4}[.)]\s)\s*(?:\[[ xX]\]\s+)?")
HEADING = re.compile(r"\s*(?:#{1,6}\s+(.*?)[\s#]*|([^.!?:]{1,60}):\s*)")
EMPHASISED = re.compile(r"\s*[*_]{1,2}([^*_]{1,60})[*_]{1,2}:?()")
RULE = re.compile(r"\s*(?:([-=*_])(?: ?\1){2,}|```\w*|[-*+•])\s*")
FIELD = re.compile(r"([a-z_]+):\s*(.*)")
DATE = re.compile(
    r"\[(?:(?P<origin>stated|inferred)|(?P<date>[^\[\]]{0,40}\d[^\[\]]{0,40}))\](?!\()[.:]?\s*(?:[-–]\s+)?"
)
MARKUP = re.compile(r"\\([!-/:-@\[-`{-~])|\*\*")
LONGEST_HEADING, LONGEST_LINE = 255, 300
SHORT = 2  # words; such an item means nothing without its heading
PRONOUN = re.compile(r"(?:it|this|that|these|those|both)\b", re.I)


@dataclass
class Item:
    number: int
    text: str
    is_bullet: bool
    indent: int
    heading: str
    date: str


def read(
    lines: Iterable[str],
    prefix: str,
    reading: Reading,
    *,
    is_prose: bool = False,
    owner: str = "",
    at: datetime | None = None,
) -> Records:
    for item in _items(lines, is_prose):
        where, text, date = f"{prefix}line {item.number}", item.text, item.date
        if text.startswith((">", "|")):
            yield Skip(where, "It is a quotation, or a row of a table within a list.")
            continue
        if (opening := DATE.match(text)) and (opening["origin"] or Clock().read_if_possible(opening["date"])):
            text, date = text[opening.end() :], opening["date"] or date
        try:
            occurred_at = reading.clock.read(date, where, "date") or at
        except Invalid as error:
            yield Skip(where, str(error))
            continue
        text = MARKUP.sub(r"\1", text)
        text = f"{item.heading}: {text}" if item.heading and item.is_bullet and len(text.split()) <= SHORT else text
        optional = {"category": item.heading.lower(), "occurred_at": occurred_at}
        is_paragraph = not item.is_bullet and not item.date and (is_prose or len(text) > LONGEST_LINE)
        for fact in _statements(text) if is_paragraph else [text]:
            yield Fact(where, {"text": fact} | {name: value for name, value in optional.items() if value}, owner)


def _statements(paragraph: str) -> list[str]:
    """A sentence that points back stays with the one before."""
    found: list[list[str]] = []
    for sentence in (span.of(paragraph) for span in sentences(paragraph)):
        if found and (PRONOUN.match(sentence) or sentence[0].islower()):
            found[-1].append(sentence)
        else:
            found.append([sentence])
    return list(map(" ".join, found))


def _items(lines: Iterable[str], is_prose: bool) -> Iterator[Item]:
    """Each is held back until the next line shows whether it goes on, or was a heading."""
    held: Item | None = None
    heading, depth, is_first = "", -1, True  # the heading holds for what is indented further than `depth`
    for number, line, date in _without_headers(lines):
        bullet, indent = BULLET.match(line), len(line) - len(line.lstrip())
        if RULE.fullmatch(line):
            if held and not held.is_bullet and held.number == number - 1 and "==" in line:
                held = None
            continue
        if held and held.is_bullet and not bullet and indent >= 2 and len(held.text) < 20_000:
            held.text += f" {line.strip()}"
            continue
        if held and bullet and _heads(held, indent):
            heading, depth = held.text.strip("*_: "), held.indent if held.is_bullet else -1
        elif held and not (
            is_first and bullet and not held.is_bullet and not held.text.endswith((".", "!"))
        ):  # a title
            yield held
        is_first, held = is_first and held is None, None
        heading = heading if indent > depth else ""
        title = (
            None
            if bullet or len(line) > LONGEST_HEADING
            else HEADING.fullmatch(line) or (is_prose and EMPHASISED.fullmatch(line))
        )
        if title:
            heading, depth = "" if line.startswith("# ") else title[1] or title[2] or "", -1
        else:
            held = Item(
                number,
                line[bullet.end() if bullet else 0 :].strip(),
                bool(bullet),
                indent,
                " ".join(heading.split()),
                date,
            )
    if held:
        yield held


def _heads(item: Item, next_indent: int) -> bool:
    if item.is_bullet:
        return next_indent > item.indent and len(item.text.split()) <= SHORT and len(item.text) <= LONGEST_HEADING
    return bool(EMPHASISED.fullmatch(item.text))


def _without_headers(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Lines that are not blank, each with the date from any block of headers before it, as Mem0's plugin writes."""
    date, after_rule, in_block = "", False, False
    for number, line in enumerate(map(str.rstrip, lines), 1):
        field = FIELD.fullmatch(line)
        in_block = bool((field and (after_rule or in_block)) or (in_block and line.startswith((" ", "- "))))
        after_rule = line == "---"
        if in_block:
            date = field[2].strip("\"'") if field and field[1] == "created_at" else date
        elif line:
            yield number, line, date
            date = date if after_rule else ""
