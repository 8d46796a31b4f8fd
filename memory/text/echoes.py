"""Recognises sentences that say something again. The more surely a text has seen it, the less has to match."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from memory.text.sentences import Span, sentences
from memory.text.terms import fold, is_code, terms
from memory.text.traits import DATED

BLANK = "[forgotten]"
NEGATION = re.compile(r"n['’]t\b|\b(?:not|no|never)\b", re.I)
NAME_OR_NUMBER = re.compile(r"(?<=\S )[A-Z]\w+|(?<!\w)[^\W\d]*+\d\w*")
IDENTIFIER = re.compile(r"(?!\d{1,4}[./:-]\d\d?[./:-]\d{1,4}$|\d+[a-z]+$|[a-z]+[.-]?\d(\.\d+)*$).*\d.*\d")
PREFIX = 4  # letters that survive an inflection

Wording = tuple[str, frozenset[str], bool]


class Closeness(IntEnum):
    OWN_WORDS = 0  # the person's other messages: only the same statement, or its identifier
    ELSEWHERE = 1  # any reply: also all of its terms, or its code
    EXPOSED = 2  # written with it in view: also half of its terms and two at least, or a telltale
    ANSWER = 3  # the reply to it, or one that recalled it: also half of its terms


def is_identifier(term: str) -> bool:
    """A passport number or an address, which gives a fact away wherever it stands. A date or a version does not."""
    return "@" in term or (len(term) >= 6 and is_code(term) and bool(IDENTIFIER.match(term)))


def wording(sentence: str, speaker: str = "") -> Wording:
    return speaker, frozenset(terms(sentence)), bool(NEGATION.search(sentence))


@dataclass
class Echoes:
    description: frozenset[str] = frozenset()  # any sentence with all of these terms
    telltales: set[str] = field(default_factory=set)  # its names, numbers and values; each is enough by itself
    statements: set[Wording] = field(default_factory=set)
    _said: set[frozenset[str]] = field(default_factory=set)
    _termless: set[str] = field(default_factory=set)
    _prefixes: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Echoes":
        echoes = cls()
        for text in texts:
            echoes.add(text)
        return echoes

    def add(self, text: str, speaker: str | None = None) -> None:
        """With a speaker, their other tellings count too. A dated sentence is another event each time."""
        for span in sentences(text := text.replace(BLANK, "\n")):
            sentence = span.of(text)
            found = terms(sentence)
            if found:
                self._said.add(frozenset(found))
            elif len(sentence) > 3:
                self._termless.add(sentence)
            if speaker is not None and len(set(found)) > 1 and not DATED.search(sentence):
                self.statements.add(wording(sentence, speaker))
            # In English the value of a statement tends to come last.
            named = terms(" ".join(NAME_OR_NUMBER.findall(sentence)))
            self.telltales |= {term for term in (*named, *found[-1:], *filter(is_code, found)) if len(term) > 2}
            self._prefixes |= {word[:PREFIX] for word in (*found, *re.findall(r"\w{3,}", fold(sentence)))}

    @property
    def identifiers(self) -> set[str]:
        return set(filter(is_identifier, self.telltales | (self.description if len(self.description) <= 4 else set())))

    def may_be_in(self, text: str) -> bool:
        """A quick test that spares most of a long history the reading."""
        folded = fold(text)
        return bool(self.description or self._termless) or any(prefix in folded for prefix in self._prefixes)

    def is_echo(self, sentence: str, closeness: Closeness, speaker: str = "") -> bool:
        said = wording(sentence.replace(BLANK, " "), speaker)
        present = said[1]
        if said in self.statements or (self.description and self.description <= present):
            return True
        if closeness == Closeness.OWN_WORDS:
            return any(map(is_identifier, present & self.telltales))
        if closeness == Closeness.ELSEWHERE:
            return any(map(is_code, present & self.telltales)) or any(
                len(own) > 1 and own <= present for own in self._said
            )
        least = 1 if closeness == Closeness.ANSWER else 2
        return (
            bool(present & self.telltales)
            or any(len(present & own) >= max(len(own) / 2, min(least, len(own))) for own in self._said)
            or any(original in sentence for original in self._termless)
        )

    def spans_in(self, text: str, closeness: Closeness, speaker: str = "") -> list[Span]:
        return [span for span in sentences(text) if self.is_echo(span.of(text), closeness, speaker)]

    def is_in_json(self, value: Any, closeness: Closeness) -> bool:
        return bool(self.spans_in(" ".join(_leaves(value)), closeness))

    def blank_json(self, value: Any, closeness: Closeness) -> Any:
        """Keeps the shape if blanking single values is enough."""
        blanked = self._blank_leaves(value, closeness)
        return {} if isinstance(blanked, dict | list) and self.is_in_json(blanked, closeness) else blanked

    def _blank_leaves(self, value: Any, closeness: Closeness) -> Any:
        if isinstance(value, dict):
            return {key: self._blank_leaves(inner, closeness) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._blank_leaves(inner, closeness) for inner in value]
        return BLANK if self.spans_in(str(value), closeness) else value


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in [part for pair in value.items() for part in pair] if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None:
        yield str(value)
