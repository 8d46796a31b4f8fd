"""A summary with no model: the weightiest sentences, and the latest, word for word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from memory.buffers.window import Said
from memory.models import Role
from memory.text.echoes import BLANK
from memory.text.secrets import WITHHELD
from memory.text.sentences import gist, sentences
from memory.text.terms import is_code, terms
from memory.text.tokens import count_tokens
from memory.text.traits import Trait, traits_of

LONGEST_LINE = 240  # characters
MOST_SENTENCES = 12  # of one message
LEAST_TERMS = 2
ASSISTANT = "assistant: "
WEIGHTY_SHARE = 0.7  # the rest goes to what was said last, so that the summary keeps moving


def extend(summary: str, messages: Sequence[Said], budget: int) -> str:
    known = [span.of(summary) for span in sentences(summary)]
    lines = list(dict.fromkeys([*known, *(line for said in messages for line in _lines(said))]))
    costs = {line: count_tokens(line) + 1 for line in lines}
    if sum(costs.values()) > budget:
        spread = Counter(term for line in lines for term in set(terms(line)))
        kept = _first_that_fit(sorted(lines, key=partial(_worth, spread), reverse=True), costs, budget * WEIGHTY_SHARE)
        rest = (line for line in reversed(lines) if line not in kept)
        kept |= _first_that_fit(rest, costs, budget - sum(costs[line] for line in kept))
        lines = [line for line in lines if line in kept]
    return "\n".join(lines)


def _lines(said: Said) -> Iterator[str]:
    if said.role == Role.TOOL or said.listing:
        return
    by_user = said.role == Role.USER
    # An answer tends to come first, and its explanation after.
    for span in islice(sentences(said.content), MOST_SENTENCES if by_user else 1):
        sentence = gist(span.of(said.content), LONGEST_LINE)
        if BLANK not in sentence and WITHHELD not in sentence and len(terms(sentence)) >= LEAST_TERMS:
            yield (f"{said.name or 'user'}: " if by_user else ASSISTANT) + sentence


def _worth(spread: Counter[str], line: str) -> float:
    """Whether it tells of its speaker, and a little for words that no other line has."""
    sentence = line.partition(": ")[2] or line
    own = {term for term in terms(sentence) if spread[term] == 1}
    novelty = 0.03 * min(len(own), 5) + 0.05 * any(map(is_code, own))
    if line.startswith(ASSISTANT):
        return novelty
    traits = traits_of(sentence)
    if traits & (Trait.VITAL | Trait.INSTRUCTION):
        return novelty + 0.9
    return novelty + 0.6 * bool(traits & Trait.PERSONAL and not traits & Trait.ENDS_IN_QUESTION)


def _first_that_fit(lines: Iterable[str], costs: dict[str, int], budget: float) -> set[str]:
    kept = set()
    for line in lines:
        if costs[line] <= budget:
            kept.add(line)
            budget -= costs[line]
    return kept
