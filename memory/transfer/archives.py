"""Finds what there is to import in a ZIP, and in the ZIPs directly inside it."""

import io
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, NamedTuple

from django.conf import settings

from agents.errors import Invalid, TooLarge

OPENINGS = (b"PK\x03\x04", b"PK\x05\x06")
MOST_FILES, MOST_INNER_ARCHIVES = 200_000, 100
# What ChatGPT's and Claude's archives hold besides these is media, settings, or the same again as HTML.
KNOWN = re.compile(r"(?:^|/)(conversations(?:-\d+)?\.json|memories\.json|memories/[\w-]+\.json)$", re.I)
KNOWN_ARCHIVE = re.compile(r"(?:^|/)(?:conversations|memories)[^/]{0,255}\.zip$", re.I)
READABLE = re.compile(r"\.(json|jsonl|ndjson|csv|tsv|md|markdown|txt)$", re.I)
NO_FILE = re.compile(r"(^|/)(__MACOSX/|\.|$)")  # hidden, a folder, or nameless
UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, NotImplementedError)
DAMAGED = "The archive is damaged or cut off."
UNREADABLE = "The archive is damaged, or packed in an unusual way."


class Packed(NamedTuple):
    """One file of an archive."""

    name: str  # for reports. Its own could hold someone's words, and a report must not.
    archive: zipfile.ZipFile
    info: zipfile.ZipInfo

    @property
    def path(self) -> str:
        return self.info.filename.replace("\\", "/")

    def open(self) -> IO[bytes]:
        if self.info.flag_bits & 1:
            raise Invalid("The archive needs a password. Unpack it first.")
        return self.archive.open(self.info)


@contextmanager
def open_archive(source: IO[bytes]) -> Iterator[tuple[list[Packed], int]]:
    """The files to read, and how many others there are."""
    everything: list[zipfile.ZipInfo] = []
    files = _files_of(source, everything)
    inner = _inner_archives(files)
    places = dict.fromkeys(files, "")
    with ExitStack() as copies:
        for number, packed in enumerate(inner, 1):
            del places[packed]
            copy = copies.enter_context(tempfile.TemporaryFile())
            _unpack(packed, copy)
            places |= dict.fromkeys(_files_of(copy, everything), f"archive {number}, ")
        known = [file._replace(name=place + match[1]) for file, place in places.items() if (match := _known(file))]
        others = [file._replace(name=place + file.name) for file, place in places.items() if READABLE.search(file.path)]
        if not (chosen := known or others):
            raise Invalid("The archive has no conversations.json, and no other JSON, CSV or text file.")
        yield chosen, len(places) - len(chosen)


def _known(file: Packed) -> re.Match[str] | None:
    return KNOWN.search(file.path)


def _inner_archives(files: list[Packed]) -> list[Packed]:
    """Those named as an export's are. Any other is an attachment, unless there is nothing else to read."""
    if any(map(_known, files)):
        return []
    inner = [file for file in files if KNOWN_ARCHIVE.search(file.path)]
    if not inner and not any(READABLE.search(file.path) for file in files):
        inner = [file for file in files if file.path.lower().endswith(".zip")]
    if len(inner) > MOST_INNER_ARCHIVES:
        raise TooLarge(f"The archive is over the limit of {MOST_INNER_ARCHIVES} archives within it.")
    return inner


def _unpack(packed: Packed, copy: IO[bytes]) -> None:
    """Read in place, an inner archive would be unpacked from its start for each of its files."""
    try:
        with packed.open() as content:
            shutil.copyfileobj(content, copy)
    except UNPACKING_ERRORS:
        raise Invalid(UNREADABLE) from None


def _files_of(source: IO[bytes], everything: list[zipfile.ZipInfo]) -> list[Packed]:
    """Adds its index to `everything`, since the limits hold for all the archives together."""
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise Invalid(DAMAGED) from None
    index, size = archive.infolist(), source.seek(0, io.SEEK_END)
    everything += index
    # The index is enough to go by: zipfile never unpacks more than it declares.
    if len(everything) > MOST_FILES:
        raise TooLarge(f"The archive is over the limit of {MOST_FILES:,} files.")
    if sum(info.file_size for info in everything) > settings.MAX_UNPACKED_BYTES:
        raise TooLarge(f"The archive unpacks to more than the limit of {settings.MAX_UNPACKED_BYTES:,} bytes.")
    if any(not 0 <= info.header_offset < size for info in index):
        raise Invalid(DAMAGED)
    if any(info.filename in ("[Content_Types].xml", "mimetype") for info in index):
        raise Invalid("This is an office document. Save it as CSV or plain text.")
    files = sorted((info for info in index if not NO_FILE.search(info.filename)), key=lambda info: info.filename)
    return [Packed(f"file {number}", archive, info) for number, info in enumerate(files, 1)]
