"""Keeps every sentence that holds a secret, or may, from the extractors."""

from collections.abc import Iterator, Sequence
from copy import copy

from memory.consolidation.candidates import Candidate, Extractor, Transcript
from memory.models import Memory, Message, Role
from memory.text.secrets import WITHHELD, find_secrets, sentences_holding
from memory.text.sentences import Span

REASON = "It may hold a password, a key or a card number."


def extract_without_secrets(extractor: Extractor, transcript: Transcript) -> list[Candidate]:
    """Extract from the other sentences. Each user's message that lost one gives a rejected candidate, for the log."""
    earlier, messages = transcript.earlier, transcript.messages
    withheld = dict(_unsafe_sentences([*earlier, *messages]))
    # The extractor writes its summary and its costs on this transcript, so it cannot be given a copy.
    transcript.earlier = [_without(message, withheld[message.pk]) for message in earlier]
    transcript.messages = [_without(message, withheld[message.pk]) for message in messages]
    try:
        candidates = extractor.extract(transcript)
    finally:
        transcript.earlier, transcript.messages = earlier, messages
    return candidates + [
        Candidate(Memory(text=WITHHELD, importance=0), [(message, spans[0])], rejection=REASON)
        for message in messages
        if message.role == Role.USER and (spans := withheld[message.pk])
    ]


def _unsafe_sentences(messages: Sequence[Message]) -> Iterator[tuple[int, list[Span]]]:
    previous = ""
    for message in messages:
        yield message.pk, sentences_holding(message.content, find_secrets(message.content, after=previous))
        previous = message.content


def _without(message: Message, spans: list[Span]) -> Message:
    """A copy with spaces in place of the spans, so that what is cited of it has the right positions."""
    if not spans:
        return message
    characters = list(message.content)
    for start, end in spans:
        characters[start:end] = "\n".rjust(end - start)
    shown = copy(message)
    shown.content = "".join(characters)
    return shown
