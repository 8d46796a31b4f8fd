"""Secrets with no label near them: one that is said again, and one that is a whole message."""

import re
from collections.abc import Iterator, Set

from memory.text.secrets.findings import Finding
from memory.text.secrets.values import Look, is_password_shaped, look_of

WORD = re.compile(r"""[^\s"'`*(\[“‘«]\S{5,}+""")
CLOSING = "\"'`*)]”’».,;:?"
LONGEST_ALONE = 100  # characters


def is_distinctive(secret: str) -> bool:
    """Whether it can be masked wherever it comes again. A plain word or a number may mean something else there."""
    return " " not in secret and look_of(secret) >= Look.MIXED


def find_repeats(text: str, secrets: Set[str]) -> Iterator[Finding]:
    for start, word in _words(text) if secrets else ():
        if said := next((form for form in (word, word.rstrip("!")) if form in secrets), None):
            yield Finding(start, start + len(said))


def find_password_shaped(text: str) -> Iterator[Finding]:
    """A closing "!" counts for nothing here, since it may follow any name: "Welcome to Windows11!"."""
    words = ((start, word) for start, word in _words(text) if is_password_shaped(word.rstrip("!")))
    return (Finding(start, start + len(word)) for start, word in words)


def find_alone(text: str) -> Iterator[Finding]:
    """A message that is nothing but "Hunter2!x" is doubtful, whatever came before it."""
    if len(text) <= LONGEST_ALONE and len(text.split()) == 1:
        yield from (found._replace(certain=False) for found in find_password_shaped(text))


def _words(text: str) -> Iterator[tuple[int, str]]:
    """Each with its position, and without the quotes and punctuation around it."""
    return ((match.start(), match[0].rstrip(CLOSING)) for match in WORD.finditer(text))
