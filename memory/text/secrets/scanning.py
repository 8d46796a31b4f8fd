"""Runs every finder over a text, and masks or withholds what they find."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator

from memory.text.secrets.answers import find_answers
from memory.text.secrets.assignments import find_assigned, read_assignment
from memory.text.secrets.cards import find_cards
from memory.text.secrets.findings import MASK, Finding
from memory.text.secrets.formats import find_by_format
from memory.text.secrets.labels import Label, find_labels
from memory.text.secrets.prose import find_told
from memory.text.secrets.unlabelled import find_alone, find_repeats, is_distinctive
from memory.text.sentences import Span, sentences

WITHHELD = "[left out: it may hold a secret]"
HIDDEN = "⁎"
MOST_PASSES = 4
# After this many labels in one text, only the words right after each are read, which bounds the work.
MOST_READ_CLOSELY = 300
SHORTEST_VALUE = 5  # characters, with what leads to it


def find_secrets(text: str, *, after: str = "") -> list[Finding]:
    """Every secret and doubtful value. They are in no order, and may overlap."""
    by_format = list(find_by_format(text))
    labelled = _find_labelled(text, _spans(by_format))
    return [*by_format, *labelled, *find_cards(text, after), *find_answers(text, after), *find_alone(text)]


def mask_secrets(text: str, *, after: str = "") -> str:
    """Replace each secret with MASK, and change nothing else. `after` is the message that the text answers."""
    return _masked(text, after, set())


def mask_conversation(texts: Iterable[str], *, after: str = "") -> list[str]:
    """Mask messages in order. Each may answer the one before it, or repeat a secret from any earlier one."""
    masked, previous, known = [], after, set[str]()
    for text in texts:
        masked.append(_masked(text, previous, known))
        previous = masked[-1] if text.strip() else previous
    return masked


def _masked(text: str, after: str, known: set[str]) -> str:
    """`known` holds the secrets that have been said so far, and gains this text's."""
    # A mask is shorter than most secrets, so it can bring another value within reach of a label.
    for _ in range(MOST_PASSES):
        certain = [found for found in find_secrets(text, after=after) if found.certain]
        known.update(filter(is_distinctive, {text[found.start : found.end] for found in certain}))
        if not (spans := _spans([*certain, *find_repeats(text, known)])):
            break
        text = _replaced(text, spans, lambda _: MASK)
    return text


def could_be_secret(value: str) -> bool:
    """Whether it would be masked as the answer to a request for a password or a code."""
    return value.isdecimal() or MASK in mask_secrets(value, after="What is your password?")


def doubtful_sentences(text: str) -> list[Span]:
    """The sentences that may hold a secret, though masking leaves them as they are."""
    return sentences_holding(text, _doubts(text))


def hide_doubtful(text: str) -> str:
    """Cover each doubtful value with HIDDEN, one for each character, so that positions in the text still hold."""
    return _replaced(text, _spans(_doubts(text)), lambda span: HIDDEN * (span.end - span.start))


def safe_for_prompt(text: str) -> str:
    """Stored text as a model may see it: secrets masked, and a note in place of each doubtful sentence."""
    found = find_secrets(text)
    if any(finding.certain for finding in found):
        text = mask_secrets(text)
        found = find_secrets(text)
    hidden = [Finding(*match.span(), certain=False) for match in re.finditer(f"{HIDDEN}+", text)]
    return _replaced(text, sentences_holding(text, found + hidden), lambda _: WITHHELD)


def sentences_holding(text: str, findings: list[Finding]) -> list[Span]:
    if not findings:
        return []
    spans = _spans(findings)
    return [sentence for sentence in sentences(text) if _overlaps_any(sentence, spans)]


def _overlaps_any(span: Span, ordered: list[Span]) -> bool:
    place = bisect_right(ordered, span.start, key=lambda other: other.end)
    return place < len(ordered) and ordered[place].overlaps(span)


def _doubts(text: str) -> list[Finding]:
    found = find_secrets(text)
    certain = {finding.start for finding in found if finding.certain}
    return [finding for finding in found if finding.start not in certain]


def _find_labelled(text: str, secrets: list[Span]) -> Iterator[Finding]:
    """A secret's own letters are no label, as in Password123!. `secrets` are those found already."""
    inside = Span(0, 0)
    labels = [label for label in find_labels(text) if not _overlaps_any(Span(label.start, label.end), secrets)]
    for place, label in enumerate(labels):
        if inside.start <= label.start < inside.end:
            continue
        briefly = place >= MOST_READ_CLOSELY
        if briefly and place + 1 < len(labels) and labels[place + 1].start - label.end < SHORTEST_VALUE:
            continue
        for found in _values_of(text, label, briefly):
            if found.certain:
                inside = Span(found.start, found.end)
            yield found


def _values_of(text: str, label: Label, briefly: bool) -> Iterator[Finding]:
    assignment = read_assignment(text, label)
    if assignment and (found := find_assigned(assignment)):
        yield found
    if not assignment or assignment.could_be_prose:
        yield from find_told(text, label, briefly=briefly)


def _spans(findings: Iterable[Finding]) -> list[Span]:
    """In order, with those that touch made one."""
    merged: list[Span] = []
    for span in sorted(Span(found.start, found.end) for found in findings):
        if merged and span.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _replaced(text: str, spans: list[Span], marker: Callable[[Span], str]) -> str:
    parts, done = [], 0
    for span in spans:
        parts += [text[done : span.start], marker(span)]
        done = span.end
    return "".join(parts) + text[done:]
