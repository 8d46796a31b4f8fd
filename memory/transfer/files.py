"""Opens files as people really save them: zipped or not, in any usual encoding."""

import codecs
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, TextIO

from django.conf import settings

from agents.errors import Invalid, TooLarge

BLOCK = 1024 * 1024
MOST_MEMBERS = 200_000
# What ChatGPT's and Claude's archives hold besides these is media, settings, or the same again as HTML.
KNOWN = re.compile(r"(?:^|/)(conversations(?:-\d+)?\.json|memories\.json|memories/[\w-]+\.json)$", re.I)
READABLE = re.compile(r"\.(json|jsonl|ndjson|csv|tsv|md|markdown|txt)$", re.I)
NO_FILE = re.compile(r"(^|/)(__MACOSX/|\.|$)")  # hidden, a folder, or nameless
DAMAGED = "The archive is damaged or cut off."
NOT_TEXT = "This is not text in UTF-8, UTF-16 or Windows-1252."


@dataclass
class Member:
    """A file, or one file of an archive."""

    name: str  # for reports; empty for a file by itself
    open_bytes: Callable[[], AbstractContextManager[IO[bytes]]]

    @cached_property
    def encoding(self) -> str:
        with self.open_bytes() as raw:
            opening = raw.read(4)
            if not opening.startswith(codecs.BOM_UTF8) and (wide := json.detect_encoding(opening)) != "utf-8":
                return wide
            raw.seek(0)
            decoder = codecs.getincrementaldecoder("utf-8")("ignore")
            stored, valid, has_letters = 0, 0, False
            while block := raw.read(BLOCK):
                text = decoder.decode(block)
                stored, valid = stored + len(block), valid + len(text.encode())
                has_letters = has_letters or not text.isascii()
        # Mostly valid UTF-8 is a damaged file, which another encoding would garble throughout.
        return "utf-8-sig" if has_letters or stored == valid else "cp1252"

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
            raise Invalid(NOT_TEXT, field=self.name or None) from None
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, NotImplementedError):
            raise Invalid("The archive is damaged, or packed in an unusual way.") from None


def members_of(source: IO[bytes]) -> tuple[list[Member], int]:
    """What there is to read, and how many files of an archive are passed over."""
    source.seek(0)
    if source.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
        return [Member("", lambda: (source.seek(0), nullcontext(source))[1])], 0
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise Invalid(DAMAGED) from None
    files = [info for info in archive.infolist() if not NO_FILE.search(info.filename)]
    _check_archive(archive.infolist(), source.seek(0, io.SEEK_END))
    files.sort(key=lambda info: info.filename)
    known = [(match[1], info) for info in files if (match := KNOWN.search(info.filename.replace("\\", "/")))]
    # Any other name could hold someone's words, and a report must not.
    others = [(f"file {number}", info) for number, info in enumerate(files, 1) if READABLE.search(info.filename)]
    if not (chosen := known or others):
        raise Invalid(
            "The archive has no conversations.json, and no other JSON, CSV or text file. Import archives one by one."
        )
    if any(info.flag_bits & 1 for _, info in chosen):
        raise Invalid("The archive needs a password. Unpack it first.")
    return [Member(name, partial(archive.open, info)) for name, info in chosen], len(files) - len(chosen)


def _check_archive(files: list[zipfile.ZipInfo], size: int) -> None:
    """By its index alone. zipfile never unpacks more than the index declares."""
    if len(files) > MOST_MEMBERS:
        raise TooLarge(f"The archive is over the limit of {MOST_MEMBERS:,} files.")
    if sum(info.file_size for info in files) > settings.MAX_UNPACKED_BYTES:
        raise TooLarge(f"The archive unpacks to more than the limit of {settings.MAX_UNPACKED_BYTES:,} bytes.")
    if any(not 0 <= info.header_offset < size for info in files):
        raise Invalid(DAMAGED)
    if any(info.filename in ("[Content_Types].xml", "mimetype") for info in files):
        raise Invalid("This is an office document. Save it as CSV or plain text.")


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
        with open_file(path) as source, members_of(source)[0][0].open_text() as text:
            # Not strict: people paste line breaks and tabs into strings.
            return json.load(text, strict=False)
    except json.JSONDecodeError as error:
        raise Invalid(f"{path} is not JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from error
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not JSON text in UTF-8, UTF-16 or Windows-1252.") from error
