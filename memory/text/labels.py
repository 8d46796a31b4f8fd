"""Labels and their values, within a sentence ("My phone number is …") or across two ("What is it?" / "07700 …")."""

import re
from typing import NamedTuple

from memory.text.common_words import VERBS
from memory.text.terms import terms
from memory.text.traits import is_question
from memory.text.wording import ME, Key, Wording

LONGEST_LABEL, LONGEST_VALUE, LONGEST_ANSWER = 6, 8, 6  # words

LABEL_FIRST = re.compile(
    r"(?P<label>[^:=]{1,80}?)(?: (?:is|are)(?: called| named| now)?:? |: | ?= ?)(?P<value>.+)", re.I
)
LABEL_LAST = re.compile(r"(?P<value>.{1,80}?) (?:is|are) (?P<label>(?:my|our) .+)", re.I)
GOES_ON = re.compile(
    r"\b(?:because|since|so|but|where|which|who|when|after|if|i|im|ive|my|is|are|btw|we|he|she|they|here|this|that)\b",
    re.I,
)
ASKS_FOR = re.compile(r"\b(?:give|send|enter|provide|share|tell|need|confirm|type)\b.{0,40}\byour\b", re.I)
ANNOUNCES = re.compile(r"\b(?:here(?:['’]?s| is| are)|this is|give you|as follows|below|following)\b|:$", re.I)
NAMES_A_THING = re.compile(r"\b(?:my|our|the|new) \w", re.I)
IT_IS = re.compile(r"(?:(?:sure|ok|okay|yes|oh)\W+)?(?:(?:it|that|they)(?:['’]?s|['’]re| is| are)|here it is)\b", re.I)
PARTICULAR = re.compile(r"[\d@]|(?<=\S )[A-Z]\w")
STALLS = re.compile(
    r"(?:(?:sure|ok|okay|yes|yeah|yep|of course|right|u[mh]+|h?m+|er+|wait|(?:hang|hold) on"
    r"|(?:let me|lemme) \w+(?: it)?"
    r"|(?:just |give me )?(?:a|one|1|two) (?:secs?|seconds?|mins?|minutes?|moment|mo))\b\W*)+",
    re.I,
)
NAMES_IT = re.compile(
    r"(?:his|her|their|its) names?(?: is| are|['’]s)? |(?:he|she|they|it)(?:['’]?s|['’]?re| is| are) (?:called|named) ",
    re.I,
)
CORRECTS = re.compile(
    r"(?:(?:sorry|oops|no|wait|actually|typo)\W+){0,2}(?:i meant?|make that|should be|correction)\b|\*", re.I
)


class Labelled(NamedTuple):
    label: Key
    value: Key


def labelled(sentence: str) -> Labelled | None:
    """For a sentence that gives one thing's value, and says nothing else."""
    for pattern in (LABEL_FIRST, LABEL_LAST):
        if (found := pattern.fullmatch(sentence)) and not GOES_ON.search(found["value"]):
            label, value = Wording(found["label"]), Wording(found["value"])
            is_short = len(label.key) <= LONGEST_LABEL and len(value.key) <= LONGEST_VALUE
            if is_short and ME not in label.words and (pattern is LABEL_LAST or not LABEL_LAST.fullmatch(sentence)):
                return Labelled(label.key, value.key)
    return None


def asks_for_value(sentence: str) -> bool:
    return is_question(sentence) or bool(ASKS_FOR.search(sentence))


def announces_value(sentence: str) -> bool:
    """Whether it names a thing and leaves its value to come: "Here is my number", "I changed my number"."""
    return bool(ANNOUNCES.search(sentence) or (NAMES_A_THING.search(sentence) and not PARTICULAR.search(sentence)))


def is_bare_answer(sentence: str) -> bool:
    """Whether it means nothing without the question before it: "Porto", "yes", "It's in Porto"."""
    if is_question(sentence) or len(sentence.split()) > LONGEST_ANSWER + 2 * bool(IT_IS.match(sentence)):
        return False
    return bool(IT_IS.match(sentence)) or not (Wording(sentence).is_personal or VERBS.intersection(terms(sentence)[:1]))


def is_value_of(label: str, sentence: str) -> bool:
    """Whether a sentence gives the value that the same speaker has just announced."""
    if NAMES_IT.match(sentence):
        return True
    is_particular = bool(PARTICULAR.search(sentence))
    if ANNOUNCES.search(label):
        return is_bare_answer(sentence) and (is_particular or bool(Wording(sentence).values))
    return is_bare_answer(sentence) and is_particular and (bool(IT_IS.match(sentence)) or len(terms(sentence)) <= 3)
