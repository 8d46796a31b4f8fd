"""Tells the sentences that say nothing worth a line in a prompt: greetings, thanks and bare questions."""

import re
from itertools import filterfalse

from memory.text.sentences import sentences
from memory.text.terms import stem, terms
from memory.text.traits import LONGEST_BARE_QUESTION, is_question

PLEASANTRIES = frozenset(
    map(
        stem,
        """hi hiya hello hey heya yo howdy morning afternoon evening night day bye goodbye cya ttyl brb later soon see
        talk speak catch take care thanks thank thx ty ta cheers appreciate much many lot bunch again help helpful
        ok okay k kk alright right sure yes yeah yep yup ya no nope nah fine good great cool nice lovely perfect
        brilliant awesome amazing wonderful excellent fantastic grand sweet super wow oh ah aw ooh hm hmm um well lol
        lmao haha hahaha hehe sounds looks makes sense got get understood noted will really all now anyway true
        exactly indeed totally absolutely definitely agree interesting welcome problem worries glad happy hear let
        know please pls sorry mate man dude x xx u ur up np one anything else congratulations congrats luck""".split(),
    )
)
LONGEST = 200  # characters
LAUGH_OR_EMOJI = re.compile(r"(?:ha|he){2,}h?|he+y+|hi+|o+k+|y+e+s+|lo+l|\W+")
ABOUT_ONESELF = re.compile(
    r"\b(?:my|i can\w*|(?:i['’]?m|i am) (?!(?:so |all )?(?:good|fine|ok|okay|great|well|glad|sorry)\b))", re.I
)


def is_small_talk(text: str) -> bool:
    """Such as "hi" or "ok thats great thanks"."""
    said = (term for word in text.split() for term in terms(word))  # mostly, the first one settles it
    if len(text) > LONGEST or not all(term in PLEASANTRIES or LAUGH_OR_EMOJI.fullmatch(term) for term in said):
        return False
    return not ABOUT_ONESELF.search(text)


def is_an_exclamation(sentence: str) -> bool:
    """A pleasantry with one more word, such as a name: "Congrats, Tim!"."""
    found = terms(sentence) if sentence.endswith("!") else []
    others = [term for term in found if term not in PLEASANTRIES]
    return len(others) == 1 < len(found) and not re.search(r"\b(?:i|im|my|we)\b", sentence, re.I)


def tells_nothing(text: str, *, by_assistant: bool = False) -> bool:
    """It is only small talk and questions. A user's long question usually tells something as well."""
    words = 0
    for sentence in filterfalse(is_small_talk, (span.of(text) for span in sentences(text))):
        if not is_question(sentence):
            return False
        words += len(sentence.split())
    return by_assistant or words <= LONGEST_BARE_QUESTION
