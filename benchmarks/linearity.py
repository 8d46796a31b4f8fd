"""Whether ten times the input costs ten times the time, in every parser: python -m benchmarks.linearity

It needs no database and no model. An importer is timed from the file to checked records, without storing them.
"""

import gc
import io
import os
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import django

from benchmarks import shapes
from benchmarks.harness import hardware, print_table
from benchmarks.shapes import TEXTS, Shape

NOW = datetime(2024, 5, 8, 12, tzinfo=UTC)
FILE_SIZE = 200_000  # of a file with many records
ROUNDS = 3
SHORTEST_TIMING = 0.01  # seconds; quicker work is repeated


@dataclass(frozen=True)
class Parser:
    name: str
    read: Callable[[Any], object]
    size: int  # 10n, in characters
    shapes: dict[str, Shape]


@dataclass
class Timing:
    """The best times so far, for n and for 10n."""

    shape: str
    small: float = float("inf")
    large: float = float("inf")
    rounds: int = 0

    @property
    def ratio(self) -> float:
        return self.large / self.small

    def measure(self, parser: Parser) -> "Timing":
        make = parser.shapes[self.shape]
        self.small = min(self.small, cpu_seconds(parser.read, make(parser.size // 10)))
        self.large = min(self.large, cpu_seconds(parser.read, make(parser.size)))
        self.rounds += 1
        return self


def cpu_seconds(read: Callable[[Any], object], given: Any) -> float:
    from agents.errors import RecalleryError

    began, calls = time.process_time(), 0
    while (spent := time.process_time() - began) < SHORTEST_TIMING:
        with suppress(RecalleryError):  # a refusal has to be quick as well
            read(given)
        calls += 1
    return spent / calls


def parsers() -> Iterator[Parser]:
    from django.conf import settings

    from agents.models import Agent
    from agents.providers.schemas import read_answer
    from chat.commands.recognition import read_command
    from memory.consolidation.builtin.extractor import ReaderExtractor
    from memory.consolidation.candidates import Transcript
    from memory.models import Message, Role
    from memory.text.dates import spell_out
    from memory.text.secrets import mask_secrets
    from memory.text.sentences import pieces
    from memory.text.terms import terms
    from memory.transfer.reading import read_file
    from memory.transfer.records import Reading

    def extract(text: str) -> object:
        said = Message(role=Role.USER, content=text, at=NOW)
        return ReaderExtractor().extract(Transcript(Agent(), [said], [], "", UTC))

    def read_records(content: str | bytes) -> object:
        return deque(read_file(io.BytesIO(content.encode() if isinstance(content, str) else content), Reading()), 0)

    longest = settings.MAX_MESSAGE_CHARS
    yield Parser("sentence splitter", pieces, longest, TEXTS)
    yield Parser("terms", terms, longest, TEXTS)
    yield Parser("secret masking", mask_secrets, longest, TEXTS | shapes.SECRETS)
    yield Parser("date reader", lambda text: spell_out(text, NOW), longest, TEXTS | shapes.DATES)
    yield Parser("reader", extract, longest, TEXTS | shapes.STATEMENTS)
    yield Parser("chat commands", read_command, longest, TEXTS | shapes.COMMANDS)
    yield Parser("chat commands: forget", read_command, settings.MAX_QUERY_CHARS, shapes.DESCRIPTIONS)
    yield Parser("model output", lambda text: read_answer(text, "facts"), longest, shapes.ANSWERS)
    for name, files in shapes.FILES.items():
        yield Parser(f"import: {name}", read_records, FILE_SIZE, files)
    yield Parser("import: one huge record", read_records, settings.MAX_RECORD_CHARS, shapes.RECORDS)


def row_for(parser: Parser) -> list[Any]:
    """Every shape is timed once, and whichever looks worst again, until the worst has had all of its rounds."""
    timings = [Timing(shape).measure(parser) for shape in parser.shapes]
    while (worst := max(timings, key=lambda timing: timing.ratio)).rounds < ROUNDS:
        worst.measure(parser)
    longest = max(timing.large for timing in timings)
    return [parser.name, f"{parser.size:,}", len(timings), worst.shape, f"{worst.ratio:.1f}", f"{longest * 1000:,.0f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(RECALLERY_HOME=home, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        measured = list(parsers())
        gc.freeze()  # or a pass over Django's own objects would land on whichever shape runs then
        print(f"CPU time for 10n over CPU time for n, best of {ROUNDS}. {hardware()}.\n")
        header = ["parser", "10n, characters", "shapes", "worst shape", "its ratio", "slowest 10n, ms"]
        print_table(header, list(map(row_for, measured)))


if __name__ == "__main__":
    main()
