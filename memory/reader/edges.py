"""Widens a marked statement where cutting it short would change what it says, and trims its loose ends."""

import re

from memory.reader.phrasing import standing_alone
from memory.text.parts import inner_parts
from memory.text.sentences import Span
from memory.text.wording import NEGATION

LOOSE_ENDS = re.compile(
    r"^(?:[-*•–,;:)]+\s+|\d{1,2}[.)]\s+|(?:and|but|so)\s+)+|(?:[\s,;:(–-]|\s(?:and|but|so|or|n)\b)+$", re.I
)
CLAUSE_SO_FAR = re.compile(r"(?:[^\W_]+(?:['’][^\W_]+)? ){1,4}$")
NEW_CLAUSE = re.compile(r"(?:i|im|ive|we|my|our|he|she|they|it|its|the)\b", re.I)
LINKING = re.compile(r".*\b(?:and|but|so|because|since|as|though|btw|that|forget|mind)\b ", re.I)
USED_TO = re.compile(r"\bused to\b", re.I)
TURNS = re.compile(r"[,;]? (?:but|though|now) [^.!?\n]{3,160}(?=[.!?\n]|$)", re.I)
# "In repo web, …", "On Mondays, …"
SCOPE = re.compile(
    r"(?:^|(?<=[.!?\n]))\s*((?:in|on|at|for|during|until|last|every|after|before|besides)(?: [^\s,.!?]+){1,5}, )$", re.I
)
NO_SCOPE = re.compile(
    r"\b(?:fact|case|general|short|least|example|instance|context|reference|record|note|info)\b", re.I
)
# "… and latex."
LAST_ITEM = re.compile(
    r",? (?:and|&) (?!(?:i|im|we|it|its|you|that|so|all|stuff)\b)[\w'’-]+(?: [\w'’-]+)?(?:[.!]|$)", re.I
)
# Lists whose items must be able to end one by one, should the tagger leave them whole.
ITEM_BY_ITEM = re.compile(r".*\b(?:allergic to|intolerant to|speaks?) [\w'’-]+(?: [\w'’-]+)?", re.I)
# "… since i was small", should the statement stop at "since".
SINCE_WHEN = re.compile(r"(?<=\bsince) [^,;.!?\n]{1,40}(?=[,;.!?\n]|$)", re.I)
REACH = 80  # characters


def is_only_a_scope(text: str, span: Span) -> bool:
    scope = SCOPE.search(text, max(span.start - 2, 0), span.end + 1)
    return bool(scope and scope.start(1) == span.start)


def listed_items(text: str, span: Span) -> list[tuple[Span, str]]:
    """Each with its wording. The first has the characters of the list's opening."""
    items = inner_parts(text, span)
    if not items or not all(ITEM_BY_ITEM.fullmatch(item.text) for item in items):
        return []
    spans = [Span(span.start, items[0].span.end), *(item.span for item in items[1:])]
    return [(own, standing_alone(item.text)) for own, item in zip(spans, items, strict=True)]


def with_its_turn(text: str, span: Span) -> Span:
    """In "I used to love jazz, but now it's techno", neither half is the fact."""
    turn = TURNS.match(text, span.end) if USED_TO.search(span.of(text)) else None
    return Span(span.start, turn.end()) if turn else span


def completed(text: str, span: Span, room: Span) -> Span:
    """`room` is what lies between the statements on either side."""
    start, end = span
    earliest = max(room.start, start - REACH)
    if not NEW_CLAUSE.match(text, start) and (so_far := CLAUSE_SO_FAR.search(text, earliest, start)):
        clause = LINKING.sub("", so_far[0])
        start -= len(clause) if NEGATION.search(clause) and clause.lower() != "no " else 0
    if (scope := SCOPE.search(text, earliest, start)) and not NO_SCOPE.search(scope[1]):
        start = scope.start(1)
    if (rest := LAST_ITEM.match(text, end) or SINCE_WHEN.match(text, end)) and rest.end() <= room.end:
        end = rest.end()
    words = LOOSE_ENDS.sub("", text[start:end])
    if words.count(")") > words.count("("):
        words = re.sub(r"\)\W*$", "", words)
    if words.startswith("(") and ")" not in words:
        words = words[1:]
    return Span(start := text.find(words, start), start + len(words))
