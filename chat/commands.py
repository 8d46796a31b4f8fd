"""Requests that are about memory itself, recognised before any model sees them."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from django.conf import settings

from memory.text.sentences import sentences
from memory.text.traits import is_question

POLITE = r"\s*(?:(?:ok|okay|also|and|oh|hey|so|now|actually|please)[,!]?\s+){0,3}"
ASKING = r"(?P<asking>(?:can|could|would) you (?:please )?|i(?: want| need| would like|['’]d like) you to )?"
THANKS = re.compile(
    r"(?:,? (?:please|thanks|thank you|ok|okay|will you))?(?:(?<![.!?])[.!?]++)?"
    r"(?: (?:please|thanks|thank you)\W*+)?$",
    re.I,
)
SLASH = re.compile(r"\s*/(?P<name>forget|remember|help)(?:\s+(?P<subject>.*))?", re.I | re.S)

REMEMBER = re.compile(
    rf"{POLITE}{ASKING}(?:(?:remember|don['’]?t forget|do not forget)"
    r"(?:\s+(?:that|this)\s*[:,]|\s+(?P<that>that)\s|\s*[:,]|\s+(?=(?:i|my|we|our|to)\b))"
    r"|(?:don['’]?t|do not) forget (?:about )?(?!(?:it|that|this|me|about)\W*$))"
    r"\s*(?P<fact>\S.*)",
    re.I | re.S,
)
# "Remember that time we got lost."
REMINISCES = re.compile(
    r"(?:one )?(?!\w+ly\b|today|tomorrow|tonight|yesterday|sometimes|often|now"
    r"|when|if|since|because|after|before|once|and\b)[a-z]{3,} (?:I|i|we|you|when|where)\b"
)

WHAT = rf"{POLITE}(?:(?:tell|show) me )?what (?:(?:else|all) )?(?:do |can )?you "
OVERVIEW = re.compile(rf"{WHAT}(?:remember|know)(?: about me| so far)?[\s?.!]*|\s*/(?:memories|memory|recall)\s*", re.I)
# "What do you know about Rome?" is a question for the model.
ABOUT = re.compile(
    rf"(?:{WHAT}(?:remember|know(?= about (?:my|our) )) (?:about|of)"
    r"|\s*/(?:memories|memory|recall)) (?P<subject>[^?\n]++)[\s?!]*",
    re.I,
)

FORGET = re.compile(rf"{POLITE}{ASKING}forget:? (?P<subject>\S.*)", re.I | re.S)
# "Forget the flight" may only change the subject. These ways of putting it mean memory.
MEANS_MEMORY = re.compile(
    r"(?:about )?(?:my|our) |that \w|(?:everything|anything|all|what|where|when|who|which|the fact)\b", re.I
)
FIGURE_OF_SPEECH = re.compile(
    r"(?:all )?(?:about )?(?:it\b|(?:that|this|them|him|her|those|these)"
    r"(?: (?:then|now|for now|all|one|already|please|man))*\s*(?:$|[,;.!?—-]))"
    r"|(?:that )?i (?:ever |even )?(?:asked|said anything|mentioned it)\b|me.nots?\b",
    re.I,
)
GOES_ON = re.compile(
    r" ?[,;—] *(?=(?:and |but )?(?:just|let'?s|let us|i|it|what|how|tell|give|show|start|can you)\b)"
    r"| for (?:now|a (?:moment|second|minute))\b",
    re.I,
)
LAST_MESSAGE = re.compile(
    r"what i (?:just )?(?:said|told you|wrote)|(?:my|the) (?:last|previous) message|it|that|this", re.I
)

YES = re.compile(
    r"\W*(?:(?:yes|y|yeah|yep|sure|ok|okay|please|do it|go ahead|confirm|all|both|of them"
    r"|(?<=yes, )forget it|(?<=yes )forget it|forget (?:them|all|both))\b[\s,.!]*)+",
    re.I,
)
NO = re.compile(r"\W*(?:(?:no|n|nope|cancel|stop|thanks|don['’]?t|keep (?:it|them)|never ?mind)\b\W*)+", re.I)
ORDINALS = ["first", "second", "third", "fourth", "fifth"]
NUMBERS = re.compile(
    rf"\W*(?:(?:yes|just|only|numbers?|and|to|the|one|forget|please|{'|'.join(ORDINALS)}|\d\d?)\b[\s,.!&#–-]*)+", re.I
)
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
    is_plain: bool = True  # it cannot be a figure of speech
    goes_on: bool = False  # the message says more

    @property
    def is_about_last_message(self) -> bool:
        return bool(LAST_MESSAGE.fullmatch(self.subject))


def read_command(message: str) -> Command | None:
    if fact := fact_to_remember(message):
        return Command(Intent.REMEMBER, fact)
    if slash := SLASH.fullmatch(message):
        subject = (slash["subject"] or "").strip()
        return (
            Command(Intent.FORGET, subject) if subject and slash["name"].lower() == "forget" else Command(Intent.HELP)
        )
    if asks_for_overview(message):
        return Command(Intent.RECALL)
    if about := ABOUT.fullmatch(message):
        return Command(Intent.RECALL, about["subject"].strip())
    return _read_choice(message) or _read_forget(message)


def asks_for_overview(message: str) -> bool:
    return bool(OVERVIEW.fullmatch(message))


def fact_to_remember(message: str) -> str | None:
    slash, match = SLASH.fullmatch(message), REMEMBER.match(message)
    if slash:
        fact = (slash["subject"] or "").strip() if slash["name"].lower() == "remember" else ""
    else:
        fact = _stated(match) if match else ""
    if not any(char.isalnum() for char in fact):
        return None
    fact = f"Remember {fact}" if fact.lower().startswith("to ") else fact
    first_word = fact.split()[0]
    return fact[0].upper() + fact[1:] if first_word.isalpha() and first_word.islower() else fact


def _stated(match: re.Match[str]) -> str:
    """Up to any question or other command that follows."""
    fact = re.sub(r", (?:ok|okay|please|will you)\?$", "", match["fact"].strip(), flags=re.I)
    if match["asking"]:
        # "Can you remember my address?" asks for it.
        fact = fact.rstrip("?") if match["that"] else fact
    if match["that"] and REMINISCES.match(fact):
        return ""
    end = 0
    for span in sentences(fact):
        if is_question(span.of(fact)) or (end and FORGET.match(span.of(fact))):
            break
        end = span.end
    return fact[:end]


def _read_forget(message: str) -> Command | None:
    match = FORGET.match(message) if len(message) <= settings.MAX_QUERY_CHARS else None
    if match is None or FIGURE_OF_SPEECH.match(request := match["subject"].strip()):
        return None
    sentence = next(sentences(request)).of(request)
    if is_question(sentence) and sentence.endswith("?") and not match["asking"]:
        return None
    subject = THANKS.sub("", GOES_ON.split(sentence, maxsplit=1)[0], count=1)
    goes_on = subject != THANKS.sub("", request, count=1)
    is_plain = bool(match["asking"] or MEANS_MEMORY.match(subject) or LAST_MESSAGE.fullmatch(subject))
    if goes_on and (not is_plain or LAST_MESSAGE.fullmatch(subject)):
        return None
    return Command(Intent.FORGET, subject, is_plain=is_plain, goes_on=goes_on)


def _read_choice(message: str) -> Command | None:
    if len(message) > LONGEST_CHOICE:
        return None
    if YES.fullmatch(message):
        return Command(Intent.CHOOSE)
    if NO.fullmatch(message):
        return Command(Intent.CHOOSE, numbers=())
    if not NUMBERS.fullmatch(message):
        return None
    numbers = [place for place, word in enumerate(ORDINALS, 1) if word in message.lower()]
    for start, end in re.findall(r"(\d+)(?: ?(?:[-–]|to) ?(\d+))?", message):
        numbers += range(int(start), int(end or start) + 1)
    return Command(Intent.CHOOSE, numbers=tuple(numbers)) if numbers else None
