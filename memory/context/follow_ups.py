"""Gives a message such as "and her brother?" the subject that it leaves out."""

import re
from collections.abc import Sequence

from memory.buffers.window import Said
from memory.models import Role
from memory.text.sentences import gist
from memory.text.terms import terms

LEANS_BACK = re.compile(
    r"^\W*(and|but|so|also|then|what about|how about|why)\b"
    r"|\b(he|she|they|it|him|her|his|hers|them|their|its|that|this|those|these|there|then|one|else|too)\b",
    re.I,
)
NEEDS_A_SUBJECT = re.compile(r"\b(he|she|they|him|her|his|them|their)\b", re.I)
NAME = re.compile(r"(?<=[\w,:] )[A-Z][\w-]+")
MOST_TERMS, MOST_NAMES, LOOKS_BACK = 4, 3, 6
EARLIER = 300  # characters


def is_follow_up(text: str) -> bool:
    count = len(terms(text[:EARLIER]))
    return count <= 1 or (count <= MOST_TERMS and bool(LEANS_BACK.search(text)))


def with_its_subject(question: str, history: Sequence[Said]) -> str:
    """For a caller who can ask only once."""
    queries = queries_for(question, history)
    return queries[1] if queries[1:] and NEEDS_A_SUBJECT.search(question) else question


def queries_for(query: str, history: Sequence[Said]) -> list[str]:
    """The query, and for a follow-up also the query with the last names mentioned, and with the last topic."""
    if not is_follow_up(query):
        return [query]
    recent = [said for said in history if said.role != Role.TOOL and not said.listing][-LOOKS_BACK:]
    asked: list[str] = []
    for said in reversed(recent):
        if said.role == Role.USER:
            asked.insert(0, gist(said.content, EARLIER))
            if not is_follow_up(said.content) or NAME.search(said.content):
                break
    replies = [gist(said.content, EARLIER) for said in recent[-1:] if said.role == Role.ASSISTANT]
    names = list(dict.fromkeys(name for text in (*asked, *replies) for name in NAME.findall(text)))[:MOST_NAMES]
    return [query, *(f"{' '.join(words)} {query[:EARLIER]}" for words in (names, asked) if words)]
