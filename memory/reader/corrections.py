"""Completes a bare correction, such as "Sorry, make that Quillon", from the statement before it."""

import re

from memory.text.english import WEEKDAYS

BARE_CORRECTION = re.compile(
    r"\W*(?:(?:sorry|no|oops|wait|actually)\W+)*"
    r"(?:correction|make that|i meant?|that should be|(?<=[ ,])(?:it|that) was(?= \W?\d))[^\w$£€]+"
    r"(?P<value>(?:(?P<preposition>at|in|on|to|for|with) )?[^\s,]+?(?: [^\s,]+?){0,2}?)"
    r"(?:,? not \S+)?[.!]*\s*",
    re.I,
)
# "Actually the petrol was £54", "it came to £54, not £45"
CORRECTS_AN_AMOUNT = re.compile(
    r"\b(?:actually|sorry|correction|oops|turns out|in fact)\b[^.!?]{0,60}\b(?:was|were|came to) \W?\d|\d,? not \W?\d",
    re.I,
)
DAY = re.compile(rf"\b(?:{'|'.join(WEEKDAYS)})s?\b", re.I)
NUMBER = re.compile(r"\S*\d[^\s,.]*(?:[,.]\d+\w*)?")
NAME = re.compile(r"(?<= )(?!I\b)[A-Z][\w'’-]*(?: [A-Z][\w'’-]*)*")


def corrected(correction: re.Match[str], statement: str) -> str:
    """The statement with the new value in place of the only one of its shape. Empty if that is not clear."""
    value, preposition = correction["value"], correction["preposition"]
    if preposition and (opening := re.match(rf"(.*) {preposition} \S", statement, re.I)):
        return f"{opening[1]} {value}"
    shape = next((shape for shape in (DAY, NUMBER, NAME) if shape.fullmatch(f" {value}", 1)), None)
    found = list(shape.finditer(statement)) if shape else []
    return statement[: found[0].start()] + value + statement[found[0].end() :] if len(found) == 1 else ""
