"""The parts of a text that can go while the rest stays: sentences, their clauses, and the items of a list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memory.text.common_words import VERBS
from memory.text.english import STOP_WORDS
from memory.text.sentences import Span, sentences, trimmed
from memory.text.terms import stem, terms

LONGEST_SPLIT = 600  # characters; a longer sentence is a pasted document
LONGEST_ITEM = 5  # words

_SUBJECT = (
    r"(?:i|im|ive|we|he|she|they|it)\b|(?:my|our|his|her|their|the) (?:\S+ ){1,3}(?:is|are|was|has|have|[a-z]+s) "
)
SUBJECT = re.compile(_SUBJECT, re.I)
_ASIDE = "btw|anyway|oh and"
CLAUSE_BREAK = re.compile(
    rf"; +|,? (?:{_ASIDE}),? (?=\S+ )|(?:,? (?:and|but|so)|,| [-–—]) (?={_SUBJECT})"
    r"|(?P<run_on> )(?=(?:i['’]?m|i['’]?ve|i (?:am|have|live|work|take)|my (?:\w+ ){1,2}(?:is|are|has)) )",
    re.I,
)
# People leave out full stops. But these words, and the stop words, lead on to a clause that belongs to them.
LEADS_ON = frozenset(
    "think know guess hope say says said told because cos since while although though after before until unless".split()
)
IS_OR_HAS = re.compile(r"\b(?:is|are|am|has|have|i|i['’]?m)\b", re.I)
ITEM_BREAK = re.compile(r",? (?P<joined>and|or|&|plus) |, ", re.I)
TAIL = re.compile(r" (?:are|were) .*")  # "Leo and Mia are my kids"
BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +")
WORD = re.compile(r"\S+")
HEAD_ENDS = frozenset("to in at on of for with from about am is are was were have has had i'm im called named".split())
CLOSING = ".!?… "
SEPARATOR_BEFORE = re.compile(rf"(?:[,;]? (?:{_ASIDE}|and|or|but|so|plus|&|[-–—])|[,;]) +\Z", re.I)
LAST_ITEM = re.compile(rf", (?!{_SUBJECT})([^\s,]+(?: (?!and |or )[^\s,]+){{0,2}})\Z", re.I)
SEPARATOR_AFTER = re.compile(rf"(?:[,;]? (?:{_ASIDE}|and|or|but|so|plus|&|[-–—])|[,;]) +", re.I)


class Part(NamedTuple):
    span: Span
    text: str  # as it reads alone: the item "latex" reads "I am allergic to latex"


def parts(text: str) -> Iterator[Part]:
    """Each sentence, followed by its own parts."""
    for sentence, inner in by_sentence(text):
        yield sentence
        yield from inner


def by_sentence(text: str) -> Iterator[tuple[Part, list[Part]]]:
    """Each sentence with its parts. A line of a list reads with the heading above it."""
    heading = ""
    for span in sentences(text):
        line = span.of(text)
        if heading and (bullet := BULLET.match(line)):
            yield Part(span, f"{heading} {line[bullet.end() :]}"), []
        else:
            heading = line if line.endswith(":") else ""
            yield Part(span, line), inner_parts(text, span)


def inner_parts(text: str, sentence: Span) -> list[Part]:
    if sentence.end - sentence.start > LONGEST_SPLIT:
        return []
    body = Span(sentence.start, sentence.start + len(sentence.of(text).rstrip(CLOSING)))
    clauses = _clauses(text, body)
    found = [Part(span, span.of(text)) for span in clauses] if len(clauses) > 1 else []
    return found + [item for clause in clauses for item in _items(text, clause)]


def _clauses(text: str, body: Span) -> list[Span]:
    found, start = [], body.start
    for gap in CLAUSE_BREAK.finditer(text, *body):
        if gap["run_on"] and not _is_complete(text[start : gap.start()]):
            continue
        # Fewer words are an opening, such as "Last week," or "My wife and".
        if len(text[start : gap.start()].split()) >= 3 or text[start : start + 3].lower() in ("i'm", "i’m", "im "):
            found.append(Span(start, gap.start()))
            start = gap.end()
    return [*found, Span(start, body.end)]


def _is_complete(words: str) -> bool:
    last = "".join(words.lower().split()[-1:])
    return bool(IS_OR_HAS.search(words)) and last not in STOP_WORDS and last not in LEADS_ON


def _items(text: str, clause: Span) -> list[Part]:
    gaps = list(ITEM_BREAK.finditer(text, *clause))
    edges = [clause.start, *(edge for gap in gaps for edge in gap.span()), clause.end]
    pieces = [Span(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # What opens the sentence ("Just so you know, I take …") is no item.
    first = max((place for place, piece in enumerate(pieces) if SUBJECT.match(piece.of(text))), default=0)
    opening, *rest = pieces[first:]
    if not rest or not all(piece.of(text).strip() for piece in rest):
        return []
    by_verbs = all(_is_verb(piece.of(text).split()[0]) for piece in rest)
    end = _head_end(text, opening, by_verbs=by_verbs) or opening.start
    head, tail = text[opening.start : end].strip(), ""
    if not head and (shared := TAIL.search(text, *rest[-1])):
        rest[-1], tail = Span(rest[-1].start, shared.start()), shared[0]
    is_list = head or len(gaps) > 1 or gaps[0]["joined"]
    if not is_list or not (by_verbs or all(len(piece.of(text).split()) <= LONGEST_ITEM for piece in rest)):
        return []
    spans = [trimmed(text, end, opening.end), *rest]
    return [Part(span, f"{head} {span.of(text)}{tail}".strip()) for span in spans if span]


def _head_end(text: str, piece: Span, *, by_verbs: bool) -> int | None:
    """Where the words that all items share end: "I am allergic to", or in a list of verbs only "I"."""
    words = list(WORD.finditer(text, *piece))
    if by_verbs:
        return next((word.start() for word in words[1:] if _is_verb(word[0])), None)
    shared = [word for word in words[:-1] if word[0].endswith(":") or word[0].lower() in HEAD_ENDS or _is_verb(word[0])]
    return shared[-1].end() if shared else None


def _is_verb(word: str) -> bool:
    word = word.lower()
    return word in ("am", "is", "have", "has") or (stem(word) in VERBS and not word.endswith("ing"))


def narrowest(text: str, wanted: Iterable[str]) -> list[Part]:
    """The smallest parts that hold all of these terms: some of a list's items, else a clause, else a sentence."""
    wanted = frozenset(wanted)
    holding = [pair for pair in by_sentence(text) if wanted <= set(terms(pair[0].text))]
    return [part for sentence, inner in holding for part in choose(text, inner, wanted) or [sentence]]


def choose(text: str, inner: Sequence[Part], wanted: frozenset[str]) -> list[Part]:
    """Those of a sentence's parts that hold the terms. Empty if it takes the whole sentence."""
    smallest = [part for part in inner if not any(other != part and _is_within(other, part) for other in inner)]
    # "Allergic" is no reason to take one allergy of three. The terms have to name the item itself.
    named = [part for part in smallest if wanted.intersection(terms(part.span.of(text)))]
    whole = [part for part in named if wanted <= set(terms(part.text))]
    together = named if wanted <= {term for part in named for term in terms(part.text)} else []
    chosen = whole or together or [part for part in inner if part not in smallest and wanted <= set(terms(part.text))]
    return [] if all(any(_is_within(part, taken) for taken in chosen) for part in smallest) else chosen


def _is_within(inner: Part, outer: Part) -> bool:
    return outer.span.start <= inner.span.start and inner.span.end <= outer.span.end


def without(text: str, spans: Iterable[Span]) -> str:
    """The text less these parts, and less the commas and conjunctions that joined them."""
    for start, end in reversed(_joined(text, spans)):
        before, after = text[:start], text[end:]
        if joint := SEPARATOR_BEFORE.search(before[-12:]):
            before = before[: -len(joint[0])]
            if (conjunction := joint[0].strip(", ")) in ("and", "or") and not after[:1].strip(CLOSING):
                before = LAST_ITEM.sub(rf" {conjunction} \1", before)  # "a, b and c" becomes "a and b"
        elif joint := SEPARATOR_AFTER.match(after):
            after = after[joint.end() :]
            after = after[:1].upper() + after[1:] if not before and text[0].isupper() else after
        else:
            before = before.rstrip()
        text = before + after
    return text.strip()


def _joined(text: str, spans: Iterable[Span]) -> list[Span]:
    """Neighbours become one span, so that the separator between them goes too."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and (span.start <= joined[-1].end or SEPARATOR_AFTER.fullmatch(text, joined[-1].end, span.start)):
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined
