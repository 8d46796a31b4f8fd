"""Turns lines of a conversation, and pairs of statements, into the tokens that the networks read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tokenizers import Tokenizer

from memory.text.sentences import Span, sentences

PADDING, OPENING, SEPARATOR = 0, 1, 2  # token ids
FIRST_SPEAKER, ASSISTANT, OTHER_SPEAKER = 0, 1, 2  # roles in a conversation
EARLIER, LATER = 0, 1  # roles in a pair
CUE_CHARACTERS = 160
STATEMENT_TOKENS = 56  # of each side of a pair


@dataclass(frozen=True)
class Utterance:
    text: str
    by_user: bool = True
    name: str = ""


@dataclass
class Tokens:
    """Tokens, each with its role, the number of its line, and its characters in that line.

    A token sees its own line and the lines before, so a message reads the same whatever follows it.
    """

    ids: list[int] = field(default_factory=lambda: [OPENING])
    roles: list[int] = field(default_factory=lambda: [FIRST_SPEAKER])
    lines: list[int] = field(default_factory=lambda: [-1])
    spans: list[Span] = field(default_factory=lambda: [Span(0, 0)])

    def append(self, ids: Sequence[int], spans: Sequence[Span], role: int, line: int) -> None:
        self.ids += [*ids, SEPARATOR]
        self.spans += [*spans, Span(0, 0)]
        self.roles += [role] * (len(ids) + 1)
        self.lines += [line] * (len(ids) + 1)

    def places(self, line: int, span: Span) -> list[int]:
        """Of the tokens that hold some of these characters."""
        return [place for place, own in enumerate(self.spans) if self.lines[place] == line and own.overlaps(span)]


def cue_of(reply: str) -> Span:
    """The part of an assistant's reply that the user may be answering: its last question, or else its last sentence."""
    start = max(len(reply) - 4 * CUE_CHARACTERS, 0)
    closing = [span.moved(start) for span in sentences(reply[start:])] or [Span(0, 0)]
    cue = next((span for span in reversed(closing) if span.of(reply).endswith("?")), closing[-1])
    if cue.end - cue.start <= CUE_CHARACTERS:
        return cue
    return Span(max(reply.find(" ", cue.end - CUE_CHARACTERS, cue.end) + 1, cue.end - CUE_CHARACTERS), cue.end)


def tokens_of(tokenizer: Tokenizer, text: str) -> tuple[list[int], list[Span]]:
    encoded = tokenizer.encode(text, add_special_tokens=False)
    # A word's first token starts at the space before it.
    return encoded.ids, [Span(start + text.startswith(" ", start, end - 1), end) for start, end in encoded.offsets]


def conversation_window(tokenizer: Tokenizer, lines: Sequence[Utterance]) -> Tokens:
    window, first = Tokens(), next((line.name for line in lines if line.by_user), "")
    for number, line in enumerate(lines):
        role = ASSISTANT if not line.by_user else FIRST_SPEAKER if line.name == first else OTHER_SPEAKER
        window.append(*tokens_of(tokenizer, line.text), role, number)
    return window


def pair_window(tokenizer: Tokenizer, earlier: str, later: str) -> Tokens:
    window = Tokens()
    for role, text in ((EARLIER, earlier), (LATER, later)):
        ids, spans = tokens_of(tokenizer, text[: 20 * STATEMENT_TOKENS])
        window.append(ids[:STATEMENT_TOKENS], spans[:STATEMENT_TOKENS], role, -1)
    return window
