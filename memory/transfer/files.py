"""Opens files as people really save them: zipped or not, in any usual encoding."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TextIO

from agents.errors import Invalid
from memory.transfer import archives
from memory.transfer.encoding import NOT_TEXT, encoding_of

DOCUMENTS = (b"%PDF", b"{\\rt", b"\xd0\xcf\x11\xe0")  # how PDF, RTF, and older Word and Excel files begin


@dataclass
class Member:
    """A file, or one file of an archive."""

    name: str  # for reports; empty for a file by itself
    open_bytes: Callable[[], AbstractContextManager[IO[bytes]]]
    chosen_encoding: str | None = None

    @cached_property
    def encoding(self) -> str:
        with self.open_bytes() as raw:
            return encoding_of(raw, self.chosen_encoding)

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        """Every kind of line ending reads as a line feed."""
        try:
            encoding = self.encoding
            with self.open_bytes() as raw:
                text = io.TextIOWrapper(raw, encoding)
                try:
                    yield text
                finally:
                    text.detach()  # or it would close a file that is read again
        except UnicodeError:
            raise Invalid(NOT_TEXT) from None
        except archives.UNPACKING_ERRORS:
            raise Invalid(archives.UNREADABLE) from None


@contextmanager
def open_members(source: IO[bytes], encoding: str | None = None) -> Iterator[tuple[list[Member], int]]:
    """What there is to read, and how many files of an archive are passed over."""
    source.seek(0)
    opening = source.read(4)
    if opening in DOCUMENTS:
        raise Invalid("This is a PDF or an office document, not text. Save it as CSV or plain text.")
    if opening not in archives.OPENINGS:
        yield [Member("", lambda: (source.seek(0), nullcontext(source))[1], encoding)], 0
        return
    with archives.open_archive(source) as (files, passed_over):
        yield [Member(file.name, file.open, encoding) for file in files], passed_over


@contextmanager
def open_file(path: Path) -> Iterator[IO[bytes]]:
    try:
        source = path.open("rb")
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error
    with source:
        if not source.seekable():
            raise Invalid(f"Cannot read {path} twice. Save it as a file first.")
        yield source


def read_json(path: Path) -> Any:
    try:
        with open_file(path) as source, open_members(source) as (members, _), members[0].open_text() as text:
            # Not strict: people paste line breaks and tabs into strings.
            return json.load(text, strict=False)
    except json.JSONDecodeError as error:
        raise Invalid(f"{path} is not JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from error
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not JSON that can be read.") from error
