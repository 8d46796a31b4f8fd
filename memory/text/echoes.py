"""Recognises words that say something again. The more surely a text has seen it, the less has to match."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import IntEnum
from itertools import pairwise
from typing import Any

from memory.text.english import WEEKDAYS
from memory.text.parts import narrowest, parts, without
from memory.text.sentences import Span, sentences
from memory.text.terms import fold, is_code, terms
from memory.text.traits import is_question
from memory.text.wording import MY, Key, Wording, hints

BLANK = "[forgotten]"
NAME_OR_NUMBER = re.compile(r"(?<=\S )[A-Z]\w+|(?<!\w)[^\W\d]*+\d\w*")
IDENTIFIER = re.compile(r"(?!\d{1,4}[./:-]\d\d?[./:-]\d{1,4}$|\d+[a-z]+$|[a-z]+[.-]?\d(\.\d+)*$).*\d.*\d")
GROUPED_DIGITS = re.compile(r"(?<![\w.])(?!\d{1,4}[./-]\d\d?[./-]\d{1,4}\b)\d++(?:[ ,-]\d{2,}+){0,5}")
TELLING_DIGITS, IDENTIFYING_DIGITS = 5, 8  # a salary; a phone number
# Said on another day, such a sentence tells of another event.
RELATIVE_DAY = re.compile(
    rf"\b(yesterday|today|tonight|tomorrow|(days?|weeks?) ago|(this|last|next|on) ({'|'.join(WEEKDAYS)})"
    r"|(this|last|next) (morning|afternoon|evening|night|week|weekend|month))\b",
    re.I,
)
SAME_OCCASION = timedelta(hours=12)


class Closeness(IntEnum):
    OWN_WORDS = 0  # the person's other messages: only the same statement, or its identifier
    ELSEWHERE = 1  # any reply: also all of its terms, or its code
    EXPOSED = 2  # written with it in view: also a telltale, or half of its terms with a value among them
    ANSWER = 3  # the reply to it, or one that recalled it: also any of its values


def is_identifier(term: str) -> bool:
    """A passport number or an address, which gives a fact away wherever it stands. A date or a version does not."""
    return "@" in term or (len(term) >= 6 and is_code(term) and bool(IDENTIFIER.match(term)))


def without_blanks(text: str) -> str:
    """What is left to read: "I like tea, [forgotten] and jam" gives "I like tea and jam"."""
    blanks = [part.span for part in parts(text) if part.span.of(text).rstrip(".") == BLANK]
    rest = without(text, blanks)
    return "" if BLANK in rest else rest


@dataclass
class Echoes:
    """What is being forgotten, in the forms by which it can be recognised."""

    description: frozenset[str] = frozenset()  # any sentence with all of these terms
    values: set[str] = field(default_factory=set)  # its uncommon terms, less those that something else tells
    telltales: set[str] = field(default_factory=set)  # of these its names, numbers and last words
    statements: dict[tuple[str, Key], Wording] = field(default_factory=dict)  # by speaker and key
    _events: dict[tuple[str, Key], list[datetime]] = field(default_factory=dict)  # likewise: when it was told
    _numbers: dict[str, set[str]] = field(default_factory=dict)  # the terms of each, by its digits
    _said: dict[frozenset[str], Wording] = field(default_factory=dict)
    _termless: set[str] = field(default_factory=set)
    _hints: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Echoes":
        echoes = cls()
        for text in texts:
            echoes.add(text)
        return echoes

    def add(self, text: str, speaker: str | None = None, at: datetime | None = None) -> None:
        """With a speaker, their other tellings count too. `at` is when it was said."""
        for span in sentences(text := text.replace(BLANK, "\n")):
            self.add_part(span.of(text), span.of(text), speaker, at)

    def add_part(self, sentence: str, own_words: str, speaker: str | None, at: datetime | None = None) -> None:
        """For an item of a list, `sentence` also has the words that it shares with the items that stay."""
        said = Wording(sentence)
        if said.terms:
            self._said[said.terms] = said
        elif len(sentence) > 3:
            self._termless.add(sentence)
        if speaker is not None and len(said.words) > 1 and said.terms:
            if not RELATIVE_DAY.search(sentence):
                self.statements[speaker, said.key] = said
            elif at:
                self._events.setdefault((speaker, said.key), []).append(at)
        values = [term for term in terms(own_words) if term in said.values and len(term) > 2]
        named = set(terms(" ".join(NAME_OR_NUMBER.findall(own_words))))
        self.values.update(values)
        # In English the value of a statement tends to come last.
        self.telltales.update(values[-1:], named.intersection(values), filter(is_code, values))
        self._numbers |= {digits: set(terms(written)) for digits, written in _numbers_in(own_words).items()}
        self._hints |= hints(said.values or said.terms)

    def undescribed(self) -> "Echoes":
        """Only what was stored, without the words by which it was asked for."""
        return replace(self, description=frozenset())

    def spare(self, told: set[str]) -> None:
        """A word that something else still tells gives nothing away."""
        self.values -= told
        self.telltales -= told
        self._numbers = {digits: own for digits, own in self._numbers.items() if not own <= told}

    @property
    def identifiers(self) -> set[str]:
        return set(filter(is_identifier, self.telltales | (self.description if len(self.description) <= 4 else set())))

    def may_be_in(self, text: str) -> bool:
        """A quick test that spares most of a long history the reading."""
        folded = fold(text)
        return bool(self.description or self._termless or self._same_numbers(text)) or any(
            hint in folded for hint in self._hints
        )

    def spans_in(self, text: str, closeness: Closeness, speaker: str = "") -> list[Span]:
        if closeness == Closeness.OWN_WORDS:
            return self.tellings_in(text, speaker) + self.identifiers_in(text)
        return [span for span in sentences(text) if self._is_echo(_read(span.of(text)), closeness)]

    def tellings_in(self, text: str, speaker: str, at: datetime | None = None) -> list[Span]:
        """The sentences, clauses and items that are one of the speaker's statements, or have the description."""
        found = [span for span in sentences(text) if self._is_described(span.of(text))] if self.description else []
        for part in parts(text) if self.statements or self._events else ():
            said = speaker, _read(part.text).key
            is_same_event = at and any(abs(at - told) <= SAME_OCCASION for told in self._events.get(said, ()))
            if (said in self.statements or is_same_event) and not any(map(part.span.overlaps, found)):
                found.append(part.span)
        return found

    def identifiers_in(self, text: str) -> list[Span]:
        present = filter(is_identifier, self.telltales.intersection(terms(text)))
        wanted = [*([term] for term in present), *map(terms, self._same_numbers(text, IDENTIFYING_DIGITS))]
        return [part.span for words in wanted for part in narrowest(text, words)]

    def _same_numbers(self, text: str, least: int = TELLING_DIGITS) -> list[str]:
        """Its numbers as this text writes them, however their digits are grouped: "72,000" for "72000"."""
        found = _numbers_in(text) if self._numbers else {}
        return [written for digits, written in found.items() if digits in self._numbers and len(digits) >= least]

    def mentions_in(self, text: str, speaker: str) -> list[Span]:
        """Where the speaker makes one of their statements in passing: "I told my boss that I have HIV"."""
        found = []
        for span, sentence, near in self._near_statements(text, speaker):
            if any(map(sentence.contains, near)):
                holding = [part.span for part in parts(span.of(text)) if any(map(_read(part.text).contains, near))]
                start, end = min(holding, key=lambda part: part.end - part.start, default=(0, len(span.of(text))))
                found.append(span if is_question(sentence.text) else Span(span.start + start, span.start + end))
        return found

    def questions_in(self, text: str, speaker: str, *, is_later: bool) -> list[Span]:
        """The speaker's questions that repeat a statement's value: "Can I drink with my sertraline?"."""
        return [
            span
            for span, sentence, near in self._near_statements(text, speaker)
            if is_question(sentence.text) and any(self._asks_about(sentence, said, is_later) for said in near)
        ]

    def _near_statements(self, text: str, speaker: str) -> Iterator[tuple[Span, Wording, list[Wording]]]:
        for span in sentences(text) if self.statements else ():
            sentence = _read(span.of(text))
            near = [said for (teller, _), said in self.statements.items() if teller == speaker]
            if near := [said for said in near if not said.values.isdisjoint(sentence.terms)]:
                yield span, sentence, near

    def _asks_about(self, question: Wording, said: Wording, is_later: bool) -> bool:
        if question.others - said.terms:
            return False
        owned = {word for before, word in pairwise(question.words) if before == MY}
        repeats_it = said.values <= question.terms and bool(said.values & self.values)
        return (repeats_it and (is_later or question.is_personal)) or bool(owned & said.values & self.telltales)

    def _is_described(self, sentence: str) -> bool:
        return self.description <= _read(sentence).terms

    def _is_echo(self, sentence: Wording, closeness: Closeness) -> bool:
        present = sentence.terms
        if self.description and self.description <= present:
            return True
        if self._same_numbers(sentence.text, TELLING_DIGITS if closeness > Closeness.ELSEWHERE else IDENTIFYING_DIGITS):
            return True
        enough = self.values if closeness == Closeness.ANSWER else self.telltales
        if any(closeness > Closeness.ELSEWHERE or is_code(term) for term in present & enough):
            return True
        near = [said for said in self._said.values() if said.terms & present and sentence.others <= said.terms]
        if any((len(said.terms) > 1 and said.terms <= present) or sentence.contains(said) for said in near):
            return True
        return closeness > Closeness.ELSEWHERE and (
            any(self._has_half_of(said, present, closeness) for said in near)
            or any(original in sentence.text for original in self._termless)
        )

    def _has_half_of(self, said: Wording, present: frozenset[str], closeness: Closeness) -> bool:
        """Everyday words alone are no echo: "Call the plumber, not your sister" is not "My sister is called Ines"."""
        least = max(len(said.terms) / 2, min(1 if closeness == Closeness.ANSWER else 2, len(said.terms)))
        has_value = bool(present & said.values & self.values) or said.values <= present
        return has_value and len(present & said.terms) >= least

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


def _numbers_in(text: str) -> dict[str, str]:
    found = {re.sub(r"\D", "", written): written for written in GROUPED_DIGITS.findall(text)}
    return {digits: written for digits, written in found.items() if len(digits) >= TELLING_DIGITS}


def _read(sentence: str) -> Wording:
    return Wording(sentence.replace(BLANK, " "))


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in [part for pair in value.items() for part in pair] if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None:
        yield str(value)
