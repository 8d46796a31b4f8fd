"""Spells a person's name alike in a statement and a question. The networks take "tom" and "Tom" for two people."""

import re

from memory.text.common_words import COMMON
from memory.text.grammar.lexicon import PERSON
from memory.text.terms import terms

# Its speaker, its subject, or someone who is introduced: "tom: …", "Tom is …", "My brother tom …".
WHOM_IT_IS_ABOUT = re.compile(rf"(\w++)[\w ]{{0,40}}: |(?:my|our) {PERSON} (\w+)|(\w+) (?:is|has|was|\w+s)\b", re.I)


def with_the_name_alike(statement: str, question: str) -> tuple[str, str]:
    found = WHOM_IT_IS_ABOUT.match(statement)
    name = found[found.lastindex or 0] if found else ""
    spellings = re.compile(rf"\b{name}\b", re.I)
    if COMMON.issuperset(terms(name)) or set(spellings.findall(question)) <= {name}:
        return statement, question
    return spellings.sub(name.title(), statement), spellings.sub(name.title(), question)
