"""Chooses where statements begin and end. The tagger answers word by word, and alone would stop in mid-phrase."""

import re
from collections.abc import Sequence

import numpy as np

from memory.reader.labels import BEGINS, CONTINUES
from memory.text.sentences import Span

OUTSIDE = 2  # the third use of a word, after BEGINS and CONTINUES
JOINING = frozenset(
    """and n & but so or because cos cuz bc since as though tho which if when that also plus anyway btw fyi tbh lol
    lmao haha ok okay oh yeah yes well now actually please pls""".split()
)
OPENING = frozenset(
    """i im ive ill id my we weve our he hes she shes his her they theyre it its can could do does is what whats how
    why where any should give help""".split()
)
BREAK = re.compile(r"[^\w\s'’%$€£+#/&]|\n|\s/\s")
UNFINISHED = frozenset(
    """a an the my our his her their i im is are was were am has have had at to of for with from by till until always
    not no never dont wont cant""".split()
)
# What a boundary costs, in the same units as a word's surprise.
AT_A_JOINT, BEGINNING_ELSEWHERE, RUNNING_ON, ENDING_ELSEWHERE, CUTTING_SHORT = 0.5, 1.5, 2.0, 6.0, 12.0


def marked_spans(text: str, words: Sequence[Span], chances: np.ndarray) -> list[Span]:
    """The likeliest statements, given each word's chances of beginning one, continuing one, and being outside."""
    best, came_from = np.array([-np.inf, -np.inf, 0.0]), []
    for number, logs in enumerate(np.log(chances + 1e-9)):
        ending, beginning, both = _costs(text, words[number - 1], words[number]) if number else (0, 0, 0)
        # From each use (a row) to each use (a column).
        steps = best[:, None] - np.array([[both, 0, ending], [both, 0, ending], [beginning, np.inf, 0]])
        came_from.append(steps.argmax(axis=0))
        best = steps.max(axis=0) + logs
    path = [int(best.argmax())]
    for before in came_from[:0:-1]:
        path.append(int(before[path[-1]]))
    spans: list[Span] = []
    for word, use in zip(words, reversed(path), strict=False):
        if use == BEGINS:
            spans.append(word)
        elif use == CONTINUES:
            spans[-1] = Span(spans[-1].start, word.end)
    return spans


def _costs(text: str, left: Span, right: Span) -> tuple[float, float, float]:
    """Between these words: of ending a statement, of beginning one, and of doing both."""
    if BREAK.search(text, left.end - 1, right.start + 1):
        return 0, 0, ENDING_ELSEWHERE if text[left.end - 1 : right.start] == ": " else 0
    before, after = (re.sub(r"[^\w&]", "", word.of(text).lower()) for word in (left, right))
    is_joint = after in JOINING or after in OPENING or before in JOINING
    ending = CUTTING_SHORT if before in UNFINISHED else AT_A_JOINT if is_joint else ENDING_ELSEWHERE
    return ending, AT_A_JOINT if is_joint else BEGINNING_ELSEWHERE, ending + RUNNING_ON
