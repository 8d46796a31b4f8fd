"""Reads news of a home. The judge hears a change in any move, whoever made it and whenever."""

import re

from memory.text.terms import terms
from memory.text.traits import ONES_PEOPLE
from memory.text.wording import Wording

LATELY = r"(?:just|finally|officially)"
LIVES_IN = re.compile(r"(?:(?:^|, |\b(?:i|we) )live|\b(?:i['’]?m|i am|we['’]?re) (?:living|based)) in\b", re.I)
MOVED_TO = re.compile(rf"\b(?:i|we)(?:['’]?ve| have)? (?:{LATELY} )?(?:moved|relocated) to\b", re.I)
BARE_MOVE = re.compile(rf"(?:{LATELY} )?(?:moved|relocated) to\b", re.I)
WE_MOVED = re.compile(r"\bwe(?:['’]?ve| have)? (?:just |finally )?moved to\b", re.I)
OWN_HOME = re.compile(r"\b(?:i|we)(?:['’]?ve| have)? (?:just |finally |now )?(?:moved|live)\b|^(?:just )?moved\b", re.I)
ANOTHERS_HOME = re.compile(r"\W*(?:my|our) ((?:\S+ ){1,3}?)(?:lives?|is living|are living|(?:has )?moved)\b", re.I)
# A bare "I moved to England" may be the story of a life, and "to the spare room" is no new home.
NEWS = re.compile(
    rf"(?:(?:i|we)(?:['’]?ve| have|(?= {LATELY})) )?(?:{LATELY} )?(?:moved|relocated) to "
    r"(?!(?:the|an?|my|our)\b|.*\b(?:ago|when|in \d{4})\b)",
    re.I,
)
LONG_AGO = re.compile(
    r"[^.!?]*\b(?:in my (?:teens|\w+ties|\d0s)|as an? (?:kid|child|baby|teen\w*)|(?:at|aged?|when i was) \d\d?$"
    r"|(?:then|but) (?:came|moved) back)",
    re.I,
)


def moves_away(earlier: str, later: str) -> bool:
    """ "I live in Leeds", and then "I moved to Hull", but not "I moved to Leeds from Hull"."""
    home, move = LIVES_IN.search(earlier), MOVED_TO.search(later)
    return bool(home and move and terms(earlier[home.end() :])[:1] != terms(later[move.end() :])[:1])


def is_news_of_a_move(text: str) -> bool:
    return bool(NEWS.match(text))


def recalls_a_move(earlier: str, later: str) -> bool:
    """ "I live in Leeds", and then "I moved to Canada in my twenties"."""
    move = LIVES_IN.search(earlier) and MOVED_TO.match(later)
    return bool(move and LONG_AGO.fullmatch(later.rstrip(".!"), move.end()))


def are_two_households(theirs: str, own: str) -> bool:
    """ "My aunt lives in Cork" and "We moved to Ennis". A partner or a child may have come along."""
    who = ANOTHERS_HOME.match(theirs)
    if not who or ONES_PEOPLE.match(theirs) or not OWN_HOME.search(own):
        return False
    return not Wording(own).has_loosely(terms(who[1]))
