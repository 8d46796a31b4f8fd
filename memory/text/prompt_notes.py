"""What a prompt needs to know of a memory's words. Worked out when they are stored, and kept as numbers."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from memory.text.quoting import is_code
from memory.text.secrets import safe_for_prompt
from memory.text.sentences import Span, sentences
from memory.text.small_talk import is_an_exclamation, is_small_talk, tells_nothing
from memory.text.traits import is_question

RULES = 1  # raise it when secrets or filler are found in a new way, and stored notes are passed over


class PromptNotes(NamedTuple):
    is_safe: bool  # neither its text nor its summary may hold a secret
    tells_nothing: bool
    edges: Sequence[int]  # where each of its statements starts and ends

    @property
    def statements(self) -> list[Span]:
        """Its sentences, if there is filler around them."""
        return list(map(Span, self.edges[::2], self.edges[1::2]))


def notes_on(text: str, summary: str, *, is_excerpt: bool, by_assistant: bool) -> PromptNotes:
    is_safe = all(safe_for_prompt(words) == words for words in (text, summary) if words)
    if not is_excerpt:
        return PromptNotes(is_safe, False, ())
    edges = [edge for span in _statements(text) for edge in span]
    return PromptNotes(is_safe, tells_nothing(text, by_assistant=by_assistant), edges)


def _statements(text: str) -> list[Span]:
    said = list(sentences(text))
    kept = [span for span in said if not _is_filler(span.of(text))]
    return [] if kept == said or is_code(text) else kept


def _is_filler(sentence: str) -> bool:
    return is_question(sentence) or is_small_talk(sentence) or is_an_exclamation(sentence)


def packed(notes: PromptNotes, text: str, summary: str) -> list[int]:
    return [_checksum(text, summary), int(notes.is_safe), int(notes.tells_nothing), *notes.edges]


def unpacked(numbers: Sequence[int] | None, text: str, summary: str) -> PromptNotes | None:
    """None unless they were made of these very words, by today's rules."""
    if not numbers or numbers[0] != _checksum(text, summary):
        return None
    return PromptNotes(bool(numbers[1]), bool(numbers[2]), numbers[3:])


def _checksum(text: str, summary: str) -> int:
    return zlib.crc32(f"{text}\0{summary}".encode(), RULES) >> 1
