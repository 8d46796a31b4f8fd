"""Reads a JSON file of any size one record at a time.

The standard decoder does the parsing. Streaming parsers stop at half an emoji or a pasted line break, which real
exports have.
"""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TextIO

from django.conf import settings

from agents.errors import Invalid, TooLarge
from memory.transfer.records import plain_key

BLOCK = 1_000_000  # characters
FIRST_SLICE = 4_000
DECODER = json.JSONDecoder(strict=False)
SPACE = json.decoder.WHITESPACE  # type: ignore[attr-defined]
FENCE = "```"
NEAR_THE_END = 16  # an error here may only mean that more has to be read


class Entry(NamedTuple):
    key: str  # of the list that it is in; empty at the top
    place: int | None  # None for an object that is read whole
    value: Any
    head: dict[str, Any]  # the other fields of the object around that list, as far as they are known


def _is_cut(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or error.pos > len(error.doc) - NEAR_THE_END


class JsonStream:
    def __init__(self, text: TextIO, lines_before: int = 0) -> None:
        self._text, self._buffer, self._at = text, "", 0
        self._lines, self._columns = lines_before, 0  # of what has left the buffer

    def entries(self, lists: Collection[str]) -> Iterator[Entry]:
        """The items of a top-level array; of a large object, the items of its `lists`; a small object whole."""
        while (opening := self._peek()) and not self._buffer.startswith(FENCE, self._at):
            if opening == "[":
                yield from (Entry("", place, value, {}) for place, value in enumerate(self._items()))
            elif opening == "{" and (whole := self._small_object()) is None:
                yield from self._large_object(lists)
            else:
                yield Entry("", None, whole if opening == "{" else self._value(), {})

    def _small_object(self) -> Any:
        if len(self._buffer) - self._at < BLOCK // 2:
            self._read(BLOCK)
        # From a slice, because an error counts the lines before it, and each object of a file may have a stray comma.
        size = FIRST_SLICE
        while True:
            part = self._buffer[self._at : self._at + size]
            try:
                value, length = DECODER.raw_decode(part)
            except json.JSONDecodeError as error:
                if len(part) < size or not _is_cut(error):
                    return None
                size *= 8
            except (ValueError, RecursionError):
                return None
            else:
                self._at += length
                return value

    def _large_object(self, lists: Collection[str]) -> Iterator[Entry]:
        head: dict[str, Any] = {}
        has_lists = False
        for _ in self._separated("}"):
            if not isinstance(key := self._value(), str):
                raise self._error("Expecting a name in double quotes", self._at)
            self._expect(":")
            if plain_key(key) in lists and self._peek() == "[":
                has_lists = True
                yield from (Entry(plain_key(key), place, value, head) for place, value in enumerate(self._items()))
            elif len(head) < 1_000:
                head[key] = self._value()
            else:
                raise Invalid("This object has too many fields to be a record.")
        if not has_lists:
            yield Entry("", None, head, {})

    def _items(self) -> Iterator[Any]:
        return (self._value() for _ in self._separated("]"))

    def _separated(self, closing: str) -> Iterator[None]:
        self._at += 1
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, sign: str) -> None:
        if self._peek() != sign:
            raise self._error(f"Expecting '{sign}'", self._at)
        self._at += 1

    def _peek(self) -> str:
        while True:
            self._at = SPACE.match(self._buffer, self._at).end()
            if self._at < len(self._buffer) or not self._read(BLOCK):
                return self._buffer[self._at : self._at + 1]

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if not (_is_cut(error) and self._read_more()):
                    raise self._error(error.msg, error.pos) from None
            except (ValueError, RecursionError):
                raise self._error("A number is too long, or the nesting too deep", self._at) from None
            else:
                if end < len(self._buffer) - NEAR_THE_END or not self._read_more():  # a number may go on
                    self._at = end
                    return value

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._at
        if held > settings.MAX_RECORD_CHARS:
            raise TooLarge(f"One record of this file is over the limit of {settings.MAX_RECORD_CHARS:,} characters.")
        return self._read(max(BLOCK, min(held, settings.MAX_RECORD_CHARS + 1 - held)))

    def _read(self, size: int) -> bool:
        if more := self._text.read(size):
            self._lines, self._columns = self._position(self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _position(self, at: int) -> tuple[int, int]:
        breaks = self._buffer.count("\n", 0, at)
        return self._lines + breaks, at - self._buffer.rfind("\n", 0, at) - 1 if breaks else self._columns + at

    def _error(self, problem: str, at: int) -> Invalid:
        line, column = self._position(at)
        return Invalid(f"This is not JSON: {problem} at line {line + 1}, column {column + 1}.")
