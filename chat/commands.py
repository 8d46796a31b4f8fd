"""Requests that are about memory itself, recognised before any model sees them."""

import re

from memory.text.sentences import sentences
from memory.text.traits import is_question

REMEMBER = re.compile(
    r"\s*(?:(?:ok|okay|also|and|oh|hey|please)[,!]?\s+){0,3}"
    r"(?:/remember\s|(?:remember|don['’]?t forget|do not forget)"
    r"(?:\s+(?:that|this)\s*[:,]|\s+that\s|\s*:|\s+(?=(?:i|my|we|our|to)\b)))"
    r"\s*(?P<fact>\S.*)",
    re.I | re.S,
)
OVERVIEW = re.compile(r"\s*what (?:do|can) you (?:remember|know)(?: about me| so far)?[\s?.!]*", re.I)


def fact_to_remember(message: str) -> str | None:
    match = REMEMBER.match(message)
    if match is None:
        return None
    fact = match["fact"].strip()
    if fact.lower().startswith("to "):
        fact = f"Remember {fact}"
    # "Remember that time we got lost?" reminisces.
    if is_question(next(sentences(fact)).of(fact)) or not any(char.isalnum() for char in fact):
        return None
    first_word = fact.split()[0]
    return fact[0].upper() + fact[1:] if first_word.isalpha() and first_word.islower() else fact


def asks_for_overview(message: str) -> bool:
    return bool(OVERVIEW.fullmatch(message))
