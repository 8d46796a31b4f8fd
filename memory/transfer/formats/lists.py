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
HEADING = re.compile(r"\s*(?:#{1,6}\s+(.*?)[\s#]*|\*\*([^*]+)\*\*:?\s*|([^.!?:]{1,60}):\s*)")
RULE = re.compile(r"\s*(?:([-=*_])(?: ?\1){2,}|```\w*|[-*+•])\s*")
FIELD = re.compile(r"([a-z_]+):\s*(.*)")
DATE = re.compile(
    r"\[(?:(?P<origin>stated|inferred)|(?P<date>[^\[\]]{0,40}\d[^\[\]]{0,40}))\](?!\()[.:]?\s*(?:[-–]\s+)?"
)
MARKUP = re.compile(r"\\([!-/:-@\[-`{-~])|\*\*")
LONGEST_HEADING, LONGEST_LINE = 255, 300
PRONOUN = re.compile(r"(?:it|this|that|these|those|both)\b", re.I)


@dataclass
class Item:
    number: int
    text: str
    is_bullet: bool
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
    for item in _items(lines):
        where, text, date = f"{prefix}line {item.number}", item.text, item.date
        if text.startswith(">"):
            yield Skip(where, "It is a quotation.")
            continue
        if (opening := DATE.match(text)) and (opening["origin"] or Clock().read_if_possible(opening["date"])):
            text, date = text[opening.end() :], opening["date"] or date
        try:
            occurred_at = reading.clock.read(date, where, "date") or at
        except Invalid as error:
            yield Skip(where, str(error))
            continue
        text = MARKUP.sub(r"\1", text)
        optional = {"category": item.heading, "occurred_at": occurred_at}
        is_paragraph = not item.is_bullet and not item.date and (is_prose or len(text) > LONGEST_LINE)
        for fact in _statements(text) if is_paragraph else [text]:
            yield Fact(where, {"text": fact} | {name: value for name, value in optional.items() if value}, owner)


def _statements(paragraph: str) -> list[str]:
    """A sentence that points back stays with the one before."""
    found: list[str] = []
    for sentence in (span.of(paragraph) for span in sentences(paragraph)):
        if found and PRONOUN.match(sentence):
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found


def _items(lines: Iterable[str]) -> Iterator[Item]:
    """Each is held back until the next line shows whether it goes on, or was a title."""
    held: Item | None = None
    heading, date, after_rule, is_first = "", "", False, True
    for number, line in enumerate(map(str.rstrip, lines), 1):
        bullet = BULLET.match(line)
        if not line:
            after_rule = False
        elif RULE.fullmatch(line):
            is_underline = held and not held.is_bullet and not held.date and held.number == number - 1 and "==" in line
            heading, held = (held.text[:LONGEST_HEADING].lower(), None) if held and is_underline else (heading, held)
            after_rule = line.strip() == "---"
        elif after_rule and (field := FIELD.fullmatch(line)):  # a block of headers, as Mem0's editor plugin writes
            date = field[2].strip("\"'") if field[1] == "created_at" else date
        elif held and held.is_bullet and not bullet and line.startswith(("  ", "\t")) and len(held.text) < 20_000:
            held.text += f" {line.strip()}"
        else:
            after_rule = False
            is_title = held and is_first and not held.is_bullet and bullet and not held.text.endswith((".", "!"))
            if held and not is_title:
                yield held
            is_first, held = is_first and held is None, None
            if not bullet and len(line) <= LONGEST_HEADING and (title := HEADING.fullmatch(line)):
                heading = (
                    "" if line.startswith("# ") else " ".join((title[1] or title[2] or title[3] or "").lower().split())
                )
            else:
                held, date = (
                    Item(number, line[bullet.end() if bullet else 0 :].strip(), bool(bullet), heading, date),
                    "",
                )
    if held:
        yield held
