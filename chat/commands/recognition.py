"""Requests that are about memory itself, recognised before any model sees them."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from chat.commands.forget_phrases import ASKING, POLITE, ForgetRequest, read_forget
from memory.text.sentences import sentences
from memory.text.traits import is_question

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

YES = re.compile(
    r"\W*(?:(?:yes|y|ye|yea|yeah|yep|sure|ok|okay|please|pls|plz|do it|go ahead|confirm|all|both|of them"
    r"|yup|correct|(?:(?<=yes, )|(?<=yes ))(?:forget|delete|remove|erase) (?:it|that)"
    r"|(?:forget|delete|remove|erase) (?:them|all|both)|(?:delete|remove|erase) it)\b[\s,.!]*)+"
    r"(?:(?:thanks|thank you|thx|cheers)\W*)?",
    re.I,
)
NO = re.compile(
    r"\W*(?:(?:no|n|nope|nah|leave (?:it|them)|cancel|stop|thanks|don['’]?t|keep (?:it|them)|never ?mind)\b\W*)+", re.I
)
ORDINALS = ["first", "second", "third", "fourth", "fifth"]
NUMBERS = re.compile(
    rf"\W*(?:(?:yes|but|just|only|numbers?|and|to|the|one|forget|delete|remove|please|{'|'.join(ORDINALS)}|\d\d?)\b[\s,.!&#–-]*)+",
    re.I,
)
# It answers the question, in a way that cannot be followed with certainty: "all except the second".
UNCLEAR = re.compile(r"\W*(?:yes|yeah?|yep|no|nah|all|just|only|not|keep|the)\b(?!.*\b(?:i|im|my|we)\b)[^?]*", re.I)
LONGEST_CHOICE = 60

HELP = """These work in any chat:
- /remember FACT, or “remember that …”
- /forget DESCRIPTION, or “forget …”, “delete what I said about …”
- /memories, or “what do you remember about me?”
- /memories TOPIC, or “what do you remember about …?”"""


class Intent(Enum):
    REMEMBER = auto()
    FORGET = auto()
    RECALL = auto()
    HELP = auto()
    CHOOSE = auto()  # an answer, if a question is waiting for one


@dataclass(frozen=True)
class MemoryCommand:
    intent: Intent
    subject: str = ""
    numbers: tuple[int, ...] | None = None  # of a choice: None for all, and 0 for what is unclear
    request: ForgetRequest | None = None  # of a forget: how it was put

    @property
    def is_plain(self) -> bool:
        """It cannot be a figure of speech."""
        return self.request is None or self.request.is_plain


def read_command(message: str) -> MemoryCommand | None:
    if fact := fact_to_remember(message):
        return MemoryCommand(Intent.REMEMBER, fact)
    if slash := SLASH.fullmatch(message):
        subject = (slash["subject"] or "").strip()
        if subject and slash["name"].lower() == "forget":
            return MemoryCommand(Intent.FORGET, subject, request=ForgetRequest(subject, True, False, False))
        return MemoryCommand(Intent.HELP)
    if asks_for_overview(message):
        return MemoryCommand(Intent.RECALL)
    if about := ABOUT.fullmatch(message):
        return MemoryCommand(Intent.RECALL, about["subject"].strip())
    if choice := _read_choice(message):
        return choice
    if request := read_forget(message):
        return MemoryCommand(Intent.FORGET, request.subject, request=request)
    is_unclear = len(message) <= LONGEST_CHOICE and UNCLEAR.fullmatch(message)
    return MemoryCommand(Intent.CHOOSE, numbers=(0,)) if is_unclear else None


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
        if is_question(span.of(fact)) or (end and read_forget(span.of(fact))):
            break
        end = span.end
    return fact[:end]


def _read_choice(message: str) -> MemoryCommand | None:
    if len(message) > LONGEST_CHOICE:
        return None
    if YES.fullmatch(message):
        return MemoryCommand(Intent.CHOOSE)
    if NO.fullmatch(message):
        return MemoryCommand(Intent.CHOOSE, numbers=())
    if not NUMBERS.fullmatch(message):
        return None
    numbers = [place for place, word in enumerate(ORDINALS, 1) if word in message.lower()]
    for start, end in re.findall(r"(\d+)(?: ?(?:[-–]|to) ?(\d+))?", message):
        numbers += range(int(start), int(end or start) + 1)
    return MemoryCommand(Intent.CHOOSE, numbers=tuple(numbers)) if numbers else None
