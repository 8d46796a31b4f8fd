"""Reads news of a job, which the networks often miss when it has no subject, or the employer no capital."""

import re

from memory.text.dates import COUNTS
from memory.text.grammar.lexicon import DAY, OCCUPATION, PAST_VERB
from memory.text.traits import is_vital

WORKS_AT = re.compile(
    r"(?:(?:i |user )?works?(?: as an? [\w -]{1,30})?|i['’]?m an? [\w -]{1,30})"
    r" (?:at|for) (?P<employer>(?:(?! and )[\w &'’-]){1,40})\.?",
    re.I,
)
QUIT = re.compile(
    r"(?:(?:i|i['’]?ve|have|just|finally|got|been|was) )*"
    r"(?:quit|resigned from|(?:fired|sacked|laid off|let go|made redundant) (?:from|by|at))"
    r" (?:(?:my job|working) (?:at|for) )?",
    re.I,
)
# So that the whole name was meant: not "quit night shifts" after "I work at night".
AFTER_THE_NAME = re.compile(
    r"(?: (?:lol|haha|btw|today|yesterday|(?:last|this) (?:week|month)|(?:on|in the week of) \d+ \w+ \d{4}))*"
    r"(?: ?[,.!;]|$| and (?:started|joined)\b)"
)
IS_A_CUSTOMER = re.compile(r"(?:i |we |user )?(?:\w+ly )?(?:shop|bank|buy|eat|order|fly)s?\b", re.I)
QUIT_LONG_AGO = re.compile(r"\b(?:years? ago|once|but|(?:went|came|am|i['’]?m) back|rejoined)\b", re.I)
NO_EMPLOYER = rf"(?:{'|'.join(COUNTS)}|{DAY}|{PAST_VERB}|noon|half|lunch\w*|today|tomorrow|tonight|my)"
# The employer's name ends the clause, unlike in "Cardiologist at St Thomas found a murmur".
POST_OR_MOVE = re.compile(
    rf"(?:(?:senior|junior|trainee|staff|head) )?{OCCUPATION} at(?: the)?"
    rf"(?: (?!{NO_EMPLOYER}\b)[^\W\d]+){{1,2}}(?:,|\.?$)"
    r"|(?:i )?(?:quit|left|resigned from) (?!\w+ing\b|.*\b(?:\w*gym|club|choir|band|class|group)\b)"
    r"[^,.!;]{2,40}[,.!;]* (?:and |i )*(?:started at (?!\d)|(?:now )?work(?:ing)? (?:at|for)\b)",
    re.I,
)
JOB_AND_HOME = re.compile(
    rf"(?P<job>(?:i['’]?m an? )?(?:(?!(?:my|our|an?|any|the|his|her|new|good)\b)\w+ )?{OCCUPATION}), "
    r"(?P<home>(?:based|living|live) in [\w '’-]{2,30}\.?)",
    re.I,
)


def tells_of_a_job(text: str) -> bool:
    """Such as "nurse at the royal free", or "quit tesco, started at aldi"."""
    return bool(POST_OR_MOVE.match(text[:300])) and not is_vital(text)


def leaves_the_employer(earlier: str, later: str) -> bool:
    """ "I work at Tesco", and then "quit tesco lol"."""
    job, left = WORKS_AT.fullmatch(earlier), QUIT.match(later)
    if not (job and left) or QUIT_LONG_AGO.search(later):
        return False
    employer, rest = job["employer"].lower().partition(" in ")[0], later[left.end() :].lower()
    return rest.startswith(employer) and bool(AFTER_THE_NAME.match(rest, len(employer)))


def stays_a_customer(earlier: str, later: str) -> bool:
    """ "I shop at Tesco", and then "Resigned from Tesco". One can "quit" a shop, too."""
    return bool(IS_A_CUSTOMER.match(earlier) and QUIT.match(later)) and "quit" not in later.lower()
