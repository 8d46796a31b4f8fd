"""Finds sentences, and groups them into pieces that an embedding model can read whole."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from memory.text.terms import UNSPACED

PIECE_SIZE = 600
DENSE_SCRIPT_COST = 4  # one such character is a token, as about four English letters are

ABBREVIATIONS = r"Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|vs|approx|e\.g|i\.e|[A-HJ-Z]"
BOUNDARY = regex.compile(
    rf"(?=[.!?…])(?<![.!?…])(?<!\b(?:{ABBREVIATIONS})(?=\.)|(?:^|\n)\ {{0,8}}\d{{1,2}})"
    rf"""[.!?…]++["'”’)\]]{{0,3}}(?=\s)"""
    r"|[。！？।؟]++[」』”）]{0,3}|\n"
)
DENSE = regex.compile(f"[{UNSPACED}]")


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def moved(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def sentences(text: str) -> Iterator[Span]:
    start = 0
    for end in [*(match.end() for match in BOUNDARY.finditer(text, concurrent=False)), len(text)]:
        if span := trimmed(text, start, end):
            yield span
        start = end


def trimmed(text: str, start: int, end: int) -> Span | None:
    if not (part := text[start:end].lstrip()):
        return None
    start = min(end, len(text)) - len(part)
    return Span(start, start + len(part.rstrip()))


def pieces(text: str, size: int = PIECE_SIZE) -> list[Span]:
    grouped: list[Span] = []
    used = 0
    for sentence in sentences(text):
        for part in _within(text, sentence, size):
            added = _cost(text[grouped[-1].end : part.end]) if grouped else 0
            if grouped and used + added <= size:
                grouped[-1] = Span(grouped[-1].start, part.end)
                used += added
            else:
                grouped.append(part)
                used = _cost(part.of(text))
    return grouped


def gist(text: str, size: int = PIECE_SIZE) -> str:
    """The opening sentences, up to about `size` characters."""
    if len(text) <= size and text.isascii():
        return text.strip()
    opening = pieces(text[: size * 2], size)
    return opening[0].of(text) if opening else text.strip()[:size]


def _cost(text: str) -> int:
    return len(text) if text.isascii() else len(text) + (DENSE_SCRIPT_COST - 1) * len(DENSE.findall(text))


def _within(text: str, sentence: Span, size: int) -> Iterator[Span]:
    """Cut a sentence that is too long by itself, at a space where there is one."""
    start = sentence.start
    while start < sentence.end:
        window = text[start : min(start + size, sentence.end)]
        while _cost(window) > size and len(window) > 1:
            window = window[: len(window) * 4 // 5]
        end = start + len(window)
        if end < sentence.end and (space := window.rfind(" ")) > len(window) // 2:
            end = start + space
        if span := trimmed(text, start, end):
            yield span
        start = end
