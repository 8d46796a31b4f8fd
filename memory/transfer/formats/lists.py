"""Facts as lines of plain text or Markdown. Each is worded to stand alone, with what its parents say of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from agents.errors import Invalid
from memory.text.sentences import sentences
from memory.transfer.export.writing import MARKDOWN_TITLE
from memory.transfer.formats import headings, marks, outline
from memory.transfer.formats.outline import ListItem, ListLine
from memory.transfer.records import Fact, Owners, Reading, Records, Skip, tidy
from memory.transfer.times import Clock

DATE = re.compile(
    r"\[(?:(?P<origin>stated|inferred)|(?P<date>[^\[\]]{0,40}\d[^\[\]]{0,40}))\](?!\()[.:]?\s*(?:[-–]\s+)?"
)
MARKUP = re.compile(r"\\([!-/:-@\[-`{-~])|\*\*")
LONGEST_CATEGORY, LONGEST_LINE = 60, 300
PRONOUN = re.compile(r"(?:it|this|that|these|those|both)\b", re.I)


@dataclass(frozen=True)
class Parent:
    """What a line passes on to the items under it."""

    lead: str
    date: str
    why_not_true: str
    is_category: bool
    is_needed_by_all: bool
    is_needed_by_fragments: bool
    is_our_title: bool


def read(
    lines: Iterable[str],
    prefix: str,
    reading: Reading,
    *,
    is_prose: bool = False,
    owners: Owners | None = None,
    at: datetime | None = None,
) -> Records:
    above: dict[int, Parent] = {}  # by line number, so that each is worked out once
    for item in outline.items(lines, is_prose=is_prose):
        above = {line.number: above.get(line.number) or _as_parent(line) for line in item.parents}
        line, parents, where = item.line, list(above.values()), f"{prefix}line {item.line.number}"
        if reason := _why_skipped(line, parents):
            yield Skip(where, reason)
            continue
        if _is_only_a_lead_in(item):
            continue
        text, date = _text_and_date(line)
        date = date or next((parent.date for parent in reversed(parents) if parent.date), "")
        try:
            occurred_at, local_time = reading.clock.read_with_local(date, where, "date")
        except Invalid as error:
            yield Skip(where, str(error))
            continue
        category = next((parent.lead for parent in reversed(parents) if parent.is_category), "")
        optional = {"category": category.lower(), "occurred_at": occurred_at or at}
        is_paragraph = not line.marker and not line.date and (is_prose or len(text) > LONGEST_LINE)
        # Prose says whom and what it is about. An item may leave that to its parents.
        leads = [] if is_paragraph and is_prose and line.is_sentence else _leads(text, parents)
        for statement in _statements(text) if is_paragraph else [text]:
            worded = ": ".join([*leads, statement])
            yield Fact(
                where,
                {"text": worded} | {name: value for name, value in optional.items() if value},
                owners or {},
                local_time=local_time,
                other_wordings=(statement, f"{category}: {statement}") if leads else (),
                is_our_own=any(parent.is_our_title for parent in parents),
            )


def _why_skipped(line: ListLine, parents: list[Parent]) -> str:
    if line.text.startswith((">", "|")):
        return "It is a quotation, or a row of a table within a list."
    if any(parent.why_not_true for parent in parents):
        return "It stands under a line that is not ticked, or is struck through."
    return marks.why_not_true(line.text)


def _is_only_a_lead_in(item: ListItem) -> bool:
    """Alone, "Does not eat" would be false. Its words are kept in the items under it."""
    line = item.line
    if item.is_parent:
        return not line.is_sentence and len(line.text) <= LONGEST_LINE
    return line.is_label and not line.marker and len(line.text) <= LONGEST_CATEGORY


def _text_and_date(line: ListLine) -> tuple[str, str]:
    text, date = marks.without_tick(line.text), line.date
    if (opening := DATE.match(text)) and (opening["origin"] or Clock().read_if_possible(opening["date"])):
        text, date = text[opening.end() :], opening["date"] or date
    return MARKUP.sub(r"\1", text), date


def _as_parent(line: ListLine) -> Parent:
    text, date = _text_and_date(line)
    if len(text) > LONGEST_LINE:  # it is stored by itself too
        text = "".join(_statements(text[-LONGEST_LINE:])[-1:])
    lead = " ".join(text.strip("*_:：. ").split())
    is_ours = line.level == 1 and tidy(line.text).startswith(MARKDOWN_TITLE)
    is_title = is_ours or headings.is_title(lead)
    is_short = len(lead) <= LONGEST_CATEGORY and not (line.marker and len(lead.split()) > outline.SHORT)
    return Parent(
        lead,
        date,
        marks.why_not_true(line.text),
        is_category=is_short and line.level != 1 and not line.is_sentence and not (line.is_first and is_title),
        is_needed_by_all=not (is_ours or headings.is_topic(lead)),
        is_needed_by_fragments=not is_title,
        is_our_title=is_ours,
    )


def _leads(text: str, parents: list[Parent]) -> list[str]:
    is_fragment = outline.is_fragment(text)
    return [one.lead for one in parents if one.is_needed_by_all or (is_fragment and one.is_needed_by_fragments)]


def _statements(paragraph: str) -> list[str]:
    """A sentence that points back stays with the one before."""
    found: list[list[str]] = []
    for sentence in (span.of(paragraph) for span in sentences(paragraph)):
        if found and (PRONOUN.match(sentence) or sentence[0].islower()):
            found[-1].append(sentence)
        else:
            found.append([sentence])
    return list(map(" ".join, found))
