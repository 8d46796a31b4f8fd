"""Reduces a sentence to what it says, so that two can be compared: its words in order, and whom it is about."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from memory.text.common_words import COMMON, RELATIONS, VERBS
from memory.text.english import BASE_FORMS, FILLERS, STOP_WORDS
from memory.text.terms import CLITIC, TOKEN, fold, stem, terms

Key = tuple[str, ...]

ME, MY, NOT = "i", "my", "not"
# The assistant's "you" and an extractor's "the user" are the user's "I".
SPELLINGS = (
    dict.fromkeys("i im ive me we us you youre youve user".split(), ME)
    | dict.fromkeys("my our your user's users".split(), MY)
    | dict.fromkeys("not no never cannot cant dont doesnt didnt isnt arent wasnt wont havent hasnt".split(), NOT)
)
UNSAID = FILLERS | frozenset("am is are be been have has do does also btw fyi anyway".split())
OPENERS = frozenset("and but ok okay yes yeah hi hey hello that remember".split())
THIRD_PERSON = frozenset("he she they his her their".split())
NEGATION = re.compile(r"n['’]t\b|\b(?:not|no|never|cannot|cant|dont|doesnt|didnt|isnt|wasnt|wont)\b", re.I)
NAMED_SUBJECT = re.compile(r"([A-Z][^\W\d]+)(?:['’]s| (?:is|was|has|had|does|can|[a-z]+(?:s|ed)))\b")
POSSESSOR = re.compile(r"\b([^\W\d]+)['’]s\b")
SUBJECT_WORDS = 3  # "my little sister"
IRREGULAR = {form: stem(form) for form in BASE_FORMS}
AKIN = 5  # letters that two forms of a word share, at least
HINT = 4  # letters that survive an inflection


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = frozenset(terms(text))

    @cached_property
    def words(self) -> Key:
        """In order, with prepositions and negation, so that "to Paris" is not "from Paris"."""
        found = list(_words(self.text))
        start = next((place for place, word in enumerate(found) if word not in OPENERS), 0)
        return tuple(found[start:])

    @cached_property
    def key(self) -> Key:
        """Equal for "I am allergic to nuts", "User is allergic to nuts" and "Allergic to nuts"."""
        return self.words[1:] if self.words[:1] in ((ME,), (MY,)) else self.words

    @cached_property
    def values(self) -> frozenset[str]:
        """The terms that give it away."""
        return frozenset(term for term in self.terms - COMMON if len(term) > 1)

    @cached_property
    def is_negated(self) -> bool:
        return bool(NEGATION.search(self.text))

    @cached_property
    def is_personal(self) -> bool:
        return ME in self.words or MY in self.words

    @cached_property
    def others(self) -> frozenset[str]:
        """Whom it is about, if not the user: "wife" in "My wife is a nurse", "tom" in "Tom's number"."""
        opening = self.words[:SUBJECT_WORDS]
        if opening[:1] and (opening[0] == ME or opening[0] in VERBS):
            opening = ()
        found = {word for word in opening if word in RELATIONS} | (set(opening[:1]) & THIRD_PERSON)
        named = NAMED_SUBJECT.match(self.text)
        for name in POSSESSOR.findall(self.text) + ([named[1]] if named else []):
            found |= {term for term in terms(name) if term in RELATIONS or (name.istitle() and term not in COMMON)}
        return frozenset(found)

    def contains(self, statement: "Wording") -> bool:
        """Whether it says the statement in passing. "I have a dog allergy" does not say "I have a dog"."""
        wanted = statement.words if statement.is_personal or statement.others else (ME, *statement.words)
        if not (statement.values and statement.terms <= self.terms):
            return False
        return any(
            self.words[start:end] == wanted and all(map(_ends_a_phrase, self.words[end : end + 1]))
            for start in range(len(self.words))
            for end in [start + len(wanted)]
        )

    def has_loosely(self, wanted: Iterable[str]) -> frozenset[str]:
        """Those of the terms that it has in some form: "allergy" in "allergic", "therapy" in "therapist"."""
        return frozenset(term for term in wanted if any(_are_akin(term, own) for own in self.terms))


def _words(text: str) -> Iterator[str]:
    tokens = [match[0] for match in TOKEN.finditer(fold(text))]
    for place, token in enumerate(tokens, 1):
        word = SPELLINGS.get(token) or (NOT if token.endswith("n't") else CLITIC.sub("", token))
        word = SPELLINGS.get(word, word)
        # A final "a" is a value, as in "blood type A".
        if word not in UNSAID or (word == "a" and place == len(tokens)):
            yield word if word in STOP_WORDS or not word.isalpha() else stem(word)


def _ends_a_phrase(word: str) -> bool:
    return word in STOP_WORDS or (word in COMMON and word not in RELATIONS)


def _are_akin(one: str, other: str) -> bool:
    shared = max(AKIN, min(len(one), len(other)) - 1)
    return one == other or (one.isalpha() and one[:shared] == other[:shared])


def hints(wanted: Iterable[str]) -> set[str]:
    """Letters of which a folded text must have some to hold any of these terms. Testing for them is cheap."""
    wanted = set(wanted)
    # A very long term is kept as a hash, which any text may hold.
    openings = {"" if term.startswith("#") else term.rstrip("ie")[:HINT] for term in wanted}
    return openings | {form for form, term in IRREGULAR.items() if term in wanted}
