"""The structure of a plain or Markdown list: which lines are items, and what each stands under."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

BULLET = re.compile(r"\s*(?:[-*+–—]\s|[•◦▪·‣○●■\uf0b7\uf0a7]|[o§]\t|(?:\d{1,4}|[a-z]|[ivx]{2,4})[.)]\s)\s*")
BOX = re.compile(r"\[[ xX]?\]|[☐☑☒✅✓✔❌]")  # serves as a bullet
HASHES = re.compile(r"(#{1,6})\s+")
EMPHASISED = re.compile(r"[*_]{1,2}[^*_]{1,60}[*_]{1,2}:?")
RULE = re.compile(r"\s*(?:([-=*_])(?: ?\1){2,}|```\w*|[-*+•])\s*")
FIELD = re.compile(r"([a-z_]+):\s*(.*)")
SHORT = 2  # words; such an item means nothing by itself
STEP = 2  # spaces; a smaller indent is a slip
LONGEST_ITEM, DEEPEST = 20_000, 12
BOLD_LEVEL = 7  # below every heading of Markdown's own


@dataclass
class ListLine:
    number: int
    text: str
    indent: int
    marker: str  # empty unless it has a bullet or a number
    level: int  # of a heading; 0 for any other line
    date: str
    follows_gap: bool
    is_first: bool = False

    @property
    def is_label(self) -> bool:
        return self.text.rstrip("*_ ").endswith((":", "："))

    @property
    def is_sentence(self) -> bool:
        return self.text.endswith((".", "!", "。"))


@dataclass
class ListItem:
    line: ListLine
    parents: tuple[ListLine, ...]  # the outermost first
    is_parent: bool


def is_fragment(text: str) -> bool:
    return text[:1].islower() or len(text.split(maxsplit=SHORT)) <= SHORT


def items(lines: Iterable[str], *, is_prose: bool) -> Iterator[ListItem]:
    """Every line but the headings, which appear only as parents."""
    parents: list[tuple[ListLine, ListLine]] = []  # each with the line after it
    for line, following in pairwise(chain(_joined(lines, is_prose), [None])):
        assert line
        while parents and not _is_under(line, *parents[-1]):
            parents.pop()
        is_parent = bool(following and len(parents) < DEEPEST and _is_under(following, line, following))
        if not line.level:
            yield ListItem(line, tuple(parent for parent, _ in parents), is_parent)
        if following and is_parent:
            parents.append((line, following))


def _is_under(line: ListLine, parent: ListLine, first_child: ListLine) -> bool:
    if parent.level or line.level:
        return bool(parent.level) and not 0 < line.level <= parent.level
    if line.indent >= parent.indent + STEP:
        return True
    # A list may also follow its lead-in with no indent, for as long as it keeps the same form.
    if line.indent <= parent.indent - STEP or first_child.indent >= parent.indent + STEP:
        return False
    if line.marker and first_child.marker and not parent.marker:
        return parent.is_label or not parent.is_sentence
    if line.marker != first_child.marker:
        return False
    if not parent.is_label or line.is_label or (line.follows_gap and line is not first_child):
        return False
    return line.marker != parent.marker or not line.marker or (is_fragment(line.text) and not line.text.startswith("["))


def _joined(lines: Iterable[str], is_prose: bool) -> Iterator[ListLine]:
    """Each is held back until the next shows whether it goes on, or is underlined."""
    held: ListLine | None = None
    previous = 0
    for number, written, date in _without_headers(lines):
        follows_gap, previous = number > previous + 1, number
        if RULE.fullmatch(written):
            if held and not held.marker and not follows_gap and "==" in written:
                held.level = 1
            continue
        line = replace(_parsed(written, is_prose), number=number, date=date, follows_gap=follows_gap, is_first=not held)
        if held and _goes_on(held, line):
            held.text += f" {line.text}"
            continue
        if held:
            yield held
        held = line
    if held:
        yield held


def _goes_on(held: ListLine, line: ListLine) -> bool:
    is_wrapped = bool(held.marker) and not line.marker and not line.level and line.indent >= held.indent + STEP
    return is_wrapped and not held.is_label and not line.text.startswith("~~") and len(held.text) < LONGEST_ITEM


def _parsed(written: str, is_prose: bool) -> ListLine:
    text = written.lstrip()
    line = ListLine(0, text, len(written[: len(written) - len(text)].expandtabs(4)), "", 0, "", False)
    if bullet := BULLET.match(text):
        line.text, line.marker = text[bullet.end() :], re.sub(r"\d+", "1", re.sub("[a-z]+", "a", bullet[0].strip()))
    elif BOX.match(text):
        line.marker = "-"
    elif hashes := HASHES.match(text):
        line.text, line.level = text[hashes.end() :].rstrip("# \t"), len(hashes[1])
    elif is_prose and EMPHASISED.fullmatch(text):
        line.level = BOLD_LEVEL
    return line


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
