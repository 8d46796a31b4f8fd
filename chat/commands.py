"""Requests that are about memory itself, recognised before any model sees them."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from django.conf import settings

from memory.text.sentences import sentences
from memory.text.traits import is_question

POLITE = r"\s*(?:(?:ok|okay|also|and|oh|hey|so|now|actually|please)[,!]?\s+){0,3}"
REMEMBER = re.compile(
    POLITE + r"(?:/remember\s|(?:remember|don['’]?t forget|do not forget)"
    r"(?:\s+(?:that|this)\s*[:,]|\s+that\s|\s*:|\s+(?=(?:i|my|we|our|to)\b)))"
    r"\s*(?P<fact>\S.*)",
    re.I | re.S,
)
WHAT = rf"{POLITE}(?:(?:tell|show) me )?what (?:(?:else|all) )?(?:do |can )?you "
OVERVIEW = re.compile(
    rf"{WHAT}(?:remember|know)(?: about me| so far)?[\s?.!]*"
    r"|\s*/(?:memories|memory|recall)\s*",
    re.I,
)
# "What do you know about Rome?" is a question for the model.
ABOUT = re.compile(
    rf"(?:{WHAT}(?:remember|know(?= about (?:my|our) )) (?:about|of)"
    r"|\s*/(?:memories|memory|recall)) (?P<subject>[^?\n]+)[\s?!]*",
    re.I,
)
FORGET = re.compile(
    rf"{POLITE}(?:(?:can|could|would|will) you (?:please )?|i (?:want|need|'d like) you to )?"
    r"forget:? (?P<subject>\S.*)",
    re.I | re.S,
)
FIGURE_OF_SPEECH = re.compile(
    r"(?:all )?(?:about )?(?:it|that|this|them|him|her|those|these)"
    r"(?: (?:then|now|for now|all|one|already|please|man))*\W*$"
    r"|(?:about )?(?:it|that|this)\s*[,;.!—-]|(?:that )?i (?:ever |even )?(?:asked|said anything|mentioned it)\b"
    r"|(?:what|whatever) i (?:just )?(?:said|asked)\W*$|me.nots?\b|.*\bfor (?:now|a (?:moment|second|minute))\b"
    r"|.*[,;—-] *(?:just|let'?s|let us|i want|i'?d|what|how|tell|give|show|can you)\b",
    re.I | re.S,
)
SLASH = re.compile(r"\s*/(?P<name>forget|remember|help)(?:\s+(?P<subject>.*))?", re.I | re.S)
YES = re.compile(
    r"\W*(?:(?:yes|y|yeah|yep|sure|ok|okay|please|do it|go ahead|confirm|all|both|of them"
    r"|forget (?:it|them|all|both))\b\W*)+",
    re.I,
)
NO = re.compile(r"\W*(?:(?:no|n|nope|cancel|stop|thanks|don['’]?t|keep (?:it|them)|never ?mind)\b\W*)+", re.I)
NUMBERS = re.compile(r"\W*(?:(?:yes|just|only|numbers?|and|forget|please|\d{1,2})\b\W*)+", re.I)
LONGEST_CHOICE = 60
HELP = """These work in any chat:
- /remember FACT, or “remember that …”
- /forget DESCRIPTION, or “forget …”
- /memories, or “what do you remember about me?”
- /memories TOPIC, or “what do you remember about …?”"""


class Intent(Enum):
    REMEMBER = auto()
    FORGET = auto()
    RECALL = auto()
    HELP = auto()
    CHOOSE = auto()  # an answer, if a question is waiting for one


@dataclass(frozen=True)
class Command:
    intent: Intent
    subject: str = ""
    numbers: tuple[int, ...] | None = None  # of a choice: None for all


def read_command(message: str) -> Command | None:
    if fact := fact_to_remember(message):
        return Command(Intent.REMEMBER, fact)
    if slash := SLASH.fullmatch(message):
        subject = (slash["subject"] or "").strip()
        intent = {"forget": Intent.FORGET, "remember": Intent.REMEMBER}.get(slash["name"].lower())
        return Command(intent, subject) if intent and subject else Command(Intent.HELP)
    if asks_for_overview(message):
        return Command(Intent.RECALL)
    if about := ABOUT.fullmatch(message):
        return Command(Intent.RECALL, about["subject"].strip())
    return _read_choice(message) or _read_forget(message)


def _read_forget(message: str) -> Command | None:
    match = FORGET.match(message) if len(message) <= settings.MAX_QUERY_CHARS else None
    if match is None or FIGURE_OF_SPEECH.match(subject := match["subject"].strip()):
        return None
    # What follows the first sentence is a reason or thanks, and no part of the description.
    subject = next(sentences(subject)).of(subject)
    return Command(
        Intent.FORGET, re.sub(r"(?:,? (?:please|thanks|thank you))?[.!?]*$", "", subject, count=1, flags=re.I)
    )


def _read_choice(message: str) -> Command | None:
    if len(message) > LONGEST_CHOICE:
        return None
    if YES.fullmatch(message) and not re.match(r"\W*(?:(?:ok|okay|please)\W*)*forget it\b", message, re.I):
        return Command(Intent.CHOOSE)
    if NO.fullmatch(message):
        return Command(Intent.CHOOSE, numbers=())
    numbers = tuple(map(int, re.findall(r"\d+", message))) if NUMBERS.fullmatch(message) else ()
    return Command(Intent.CHOOSE, numbers=numbers) if numbers else None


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
