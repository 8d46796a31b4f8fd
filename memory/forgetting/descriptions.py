"""Reads a description of what to forget, such as "my passport number", and judges how well some words fit it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum

from django.conf import settings

from agents.base.validation import clean_text
from agents.errors import Invalid
from memory.forgetting.topics import Topic, topic_of
from memory.store.tombstones import says
from memory.text.common_words import VERBS
from memory.text.labels import labelled
from memory.text.parts import parts
from memory.text.wording import ME, MY, Wording

LEAD = re.compile(
    r"\s*(?:(?:(?:everything|anything|all|what|whatever)(?= (?:about|regarding|that)\b|\W*$)"
    r"|(?:all (?:of )?)?(?:the|that|any|every|all|your) (?:fact|part|bit|stuff|things?|memory|memories|mentions?"
    r"|info|information|details|messages?|references?)(?= (?:about|regarding|that|of|on|to)\b|\W*$)"
    r"|(?:everything|anything|all|what|whatever|the (?:stuff|things?))(?: that)? (?:i|you|we)(?:['’]ve| have)?"
    r"(?: just| ever)? (?:said|told you|wrote|know|remember|mentioned|discussed|have|stored|saved)"
    r"(?: earlier| before| yesterday| today)?)\b ?)?"
    r"(?P<joint>(?:about|regarding|that(?: i (?:ever )?(?:said|told you|mentioned)(?: that| about)?)?|of|on|to) )?",
    re.I,
)
VAGUE = re.compile(
    r"(?:all )?(?:the |that |this |my )?(?:whole )?(?P<subject>.+) (?:stuff|things?|business|bit|details|info)", re.I
)
VERB = re.compile(r"\b(?:am|is|are|was|were|has|have|had)\b", re.I)
WHERE = re.compile(r"where ", re.I)
PLACES = ("in", "at", "for", "near")
AND_ALSO = re.compile(r"(?:,? and(?: also)?|,) (?=(?:my|our|where|that|what|who|how|about) )", re.I)
MOST_NAMED = 8
MOST_LEFT_OVER = 2  # everyday words besides a name: "My sister is called Ines"


class Fit(IntEnum):
    NONE = 0
    DIFFERS = 1  # alike, but about another person or thing, or with the opposite sense
    MEANS = 2  # near in meaning, in other words
    HAS_WORDS = 3
    EXACT = 4  # it is what was described, and says nothing else


@dataclass(frozen=True)
class Description:
    wording: Wording
    is_broad: bool  # "everything about Ines", or only "Ines"
    topic: Topic | None

    @property
    def terms(self) -> frozenset[str]:
        return self.wording.terms

    @property
    def is_statement(self) -> bool:
        """As in "I am allergic to nuts". Otherwise it names a thing, and what is said of that thing is open."""
        words = self.wording.words
        has_verb = ME in words[:1] or VERB.search(self.wording.text) or VERBS.intersection(words[1:-1])
        return bool(has_verb or self.wording.is_negated) and not self.topic and not WHERE.match(self.wording.text)

    def marks(self, all_matches: bool) -> list[str]:
        """What a sentence must have to be meant, in the form of `marks_of`. It is for text that is yet to be read."""
        if all_matches or self.is_broad:
            return sorted(self.terms)
        return [says(self.wording.key)]

    def fit(self, sentence: str) -> Fit:
        """By words alone."""
        said = Wording(sentence)
        has_words = self.topic.told.search(sentence) if self.topic else said.has_loosely(self.terms) == self.terms
        if has_words and self.differs_from(said):
            return Fit.DIFFERS
        if self.terms <= said.terms and self._is_exactly(said):
            return Fit.EXACT
        return Fit.HAS_WORDS if has_words else Fit.NONE

    def differs_from(self, said: Wording) -> bool:
        """In whom it is about, or in its negation."""
        asked = self.wording
        if self.is_statement and asked.is_negated != said.is_negated:
            return True
        return bool(asked.others - said.terms or (asked.is_personal and said.others - asked.terms))

    def lacks_a_value_in(self, said: Wording) -> bool:
        """Such as another number or another allergy, which the meaning of a sentence hardly shows."""
        shared = said.has_loosely(self.wording.values)
        return shared != self.wording.values and bool(shared or self.is_statement)

    def _is_exactly(self, said: Wording) -> bool:
        asked = self.wording
        if asked.key == said.key:
            return not self.differs_from(said)
        if self.is_statement or said.is_negated or self.differs_from(said):
            return False
        if pair := labelled(said.text):
            return asked.key == pair.label or (asked.key == pair.value and bool(asked.values))
        if len(list(parts(said.text))) > 1:
            return False
        if WHERE.match(asked.text):
            verb = asked.words[2:]
            place = said.key[len(verb) :]
            return (
                said.key[: len(verb)] == verb
                and len(place) in (2, 3)
                and place[0] in PLACES
                and bool(said.values - asked.terms)
            )
        is_a_name = bool(asked.values) and asked.words[0] not in (ME, MY)
        return is_a_name and said.values == asked.values and len(said.terms - asked.terms) <= MOST_LEFT_OVER


def read_each(text: str) -> list[Description]:
    """The things that it names one after another, if there are several: "my number and where I work"."""
    pieces = AND_ALSO.split(text, maxsplit=MOST_NAMED - 1)
    found = []
    for piece in pieces if len(pieces) > 1 else ():
        with suppress(Invalid):
            found.append(read_description(piece))
    return found


def read_description(text: str) -> Description:
    text = " ".join(clean_text(text, "query", limit=settings.MAX_QUERY_CHARS).split())
    lead = LEAD.match(text)
    assert lead
    joint = (lead["joint"] or "").lower()
    # "To" and "on" open a description of their own, unless they follow "references" or the like.
    start = 0 if lead[0].lower() in ("of ", "on ", "to ") else lead.end()
    subject = text[start:].strip(" .!?")
    if vague := VAGUE.fullmatch(subject):
        subject = vague["subject"]
    wording = Wording(subject)
    if not wording.terms:
        raise Invalid("Describe what to forget. To delete everything about a user, erase them.", field="query")
    is_name = len(wording.words) == 1 and bool(wording.values)
    topic = topic_of(subject)
    is_broad = bool(vague) or is_name or (lead[0].lower() != joint and not joint.startswith("that"))
    # The words of "all about my address" or "all about me being ill" are found in much that is not meant.
    return Description(wording, is_broad and not topic and not wording.is_personal, topic)
