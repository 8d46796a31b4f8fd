"""Runs the tagger over one line of a conversation, and reads its answers by the word."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from memory.reader.boundaries import OUTSIDE, marked_spans
from memory.reader.labels import BEGINS, CATEGORIES, CONTINUES, REASONS, SORTS
from memory.reader.networks import logistic, run, softmax, vocabulary
from memory.reader.windows import Utterance, conversation_window
from memory.text.sentences import Span

WORD = re.compile(r"[^\s—]+")
KEEPING = 2.5  # the chance of being in a statement is multiplied by this
LONGEST_LEAD = 14  # tokens
SURE_LEAD = 0.5


class Tagged:
    """The last of the lines is the one that is read. Spans are of its characters."""

    def __init__(self, lines: Sequence[Utterance]) -> None:
        self.lines, self._own = lines, len(lines) - 1
        self._window = conversation_window(vocabulary().tokenizer, lines)
        self._scores = {name: batch[0] for name, batch in run("tagger", vocabulary().inputs([self._window])).items()}
        self._uses = softmax(self._scores["uses"])

    def statements(self) -> list[Span]:
        """The likeliest way to mark whole words as statements."""
        text = self.lines[-1].text
        words = [Span(*word.span()) for word in WORD.finditer(text)]
        places, starts = self._places(Span(0, len(text))), [word.start for word in words]
        chances = np.tile([0.0, 0.5, 0.5], (len(words), 1))
        for number, group in groupby(places, lambda place: bisect_right(starts, self._window.spans[place].end - 1) - 1):
            tokens = [place for place in group if self._window.spans[place].of(text).strip()]
            lettered = [place for place in tokens if any(map(str.isalnum, self._window.spans[place].of(text)))]
            if tokens:
                uses = self._uses[(lettered or tokens)[0]]
                begins = max(self._uses[tokens[0], BEGINS], uses[BEGINS])
                chances[number] = KEEPING * begins, KEEPING * uses[CONTINUES], uses[OUTSIDE:].sum()
        return marked_spans(text, words, chances)

    def worth(self, span: Span) -> float:
        """The chance that these words are worth keeping."""
        return float(self._uses[self._places(span), :OUTSIDE].sum(axis=1).mean())

    def reasons(self, span: Span) -> dict[str, float]:
        return dict(zip(REASONS, self._uses[self._places(span), OUTSIDE:].mean(axis=0).tolist(), strict=True))

    def sorts(self, span: Span) -> dict[str, float]:
        return dict(zip(SORTS, softmax(self._mean("sorts", span)).tolist(), strict=True))

    def category(self, span: Span) -> str:
        return CATEGORIES[int(self._mean("categories", span).argmax())]

    def degree(self, name: str, span: Span) -> float:
        """`importance`, or the chance that it `answers` the assistant, or that its lead `names_subject`."""
        return logistic(self._mean(name, span))

    def lead(self, span: Span) -> tuple[Utterance, str] | None:
        """The words that it needs from elsewhere in order to stand alone, and the line that has them."""
        window, own = self._window, self._places(span)
        starts, ends = (self._mean(name, span) for name in ("lead_starts", "lead_ends"))
        starts[own] = ends[own] = -np.inf
        starts, ends = softmax(starts), softmax(ends)
        if 1 - starts[0] < SURE_LEAD:
            return None
        choices = [
            (starts[first] * ends[last], first, last)
            for first in map(int, np.argsort(-starts)[:5])
            for last in range(first, min(first + LONGEST_LEAD, len(ends)))
            if first and window.lines[first] == window.lines[last] and window.spans[last].end
            if not first <= own[0] <= last
        ]
        if not choices:
            return None
        _, first, last = max(choices)
        # The wrong person is worse than none. It may be unsure only of where the phrase begins.
        if starts[max(first - 2, 1) : last + 1].sum() < SURE_LEAD:
            return None
        line = self.lines[window.lines[first]]
        wanted = Span(window.spans[first].start, window.spans[last].end)
        words = [word for word in WORD.finditer(line.text) if wanted.overlaps(Span(*word.span()))]
        return (line, line.text[words[0].start() : words[-1].end()]) if words else None

    def _mean(self, name: str, span: Span) -> np.ndarray:
        return self._scores[name][self._places(span)].mean(axis=0)

    def _places(self, span: Span) -> list[int]:
        """Characters that the tokenizer drops have none, and the end of the line answers for them."""
        return self._window.places(self._own, span) or [len(self._window.ids) - 1]
