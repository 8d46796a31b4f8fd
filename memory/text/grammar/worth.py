"""Whether a clause is worth learning, and as what."""

import re
from dataclasses import dataclass

from memory.text.grammar import lexicon as words
from memory.text.grammar.claims import SELF, Claim, normalise
from memory.text.grammar.clauses import Clause
from memory.text.grammar.content import content
from memory.text.grammar.lexicon import ADVERB, any_of
from memory.text.grammar.patterns import NO_SUBJECT

# Importances. The first is safely above the critical one.
ESSENTIAL, DECIDED, ORDINARY, PASSING, TRIVIAL = 0.85, 0.7, 0.6, 0.45, 0.2

FIRST_PERSON = re.compile(r"\b(i|my|we|our|me|mine|us)\b")
# Remarks on the conversation, or on the moment.
_SPEAKER = (
    rf"(?:i|we) (?:(?:{ADVERB}|am|are|was|do|did|not|can|could|will|would|have|had|never|be|feel|feeling|a bit) )*"
)
REMARK = re.compile(
    _SPEAKER
    + any_of(
        """think, thought, guess, suppose, knew, mean, meant, agree, disagree, hope, wonder\\w*, appreciate, bet,
        imagine, doubt, sure, sorry, glad, thankful, grateful, curious, confused, kidding, joking, no idea,
        apologi[sz]e, happy (?:to|for|that|you|with that),
        (?:an?|1|one|another) (?:\\w+ )?(?:question|look|sec\\w*|minute),
        (?:like|love|get|got|see|hear|try|give|keep|take|understand|know) (?:that|this|it|your?|what|why|the way),
        (?:like|love|see|understand) how,
        need (?:some |your |a )?(?:help|hand|moment|minute|break|advice), (?:want|like) to (?:know|ask|say),
        let you, get back, right back, look into, misread, owe you, \\w+ing (?:it|this|that)(?: now)?$"""
    )
    + r"\b|my (?:bad|mistake|apologies|pleasure|point|question|goodness|god)\b|let(?: me| us|'s)\b"
)
# Small talk only when little follows: "I see", but "I see a physio for my shoulder".
FLEETING = re.compile(
    _SPEAKER
    + any_of(
        """see, know, understand, believe, hear, follow, mind, care, wait, back, here, done, fine, good, ok, okay,
        ready, tired, bored, hungry, sleepy, exhausted, lost, stuck, testing, checking, check, asking, saying,
        gotta, (?:have|got) to (?:go|run), forgot, forget, remember"""
    )
    + r"\b"
)
ADDRESSEE = re.compile(r", [A-Z][a-z]+(?=[.!]*$)|^[A-Z][a-z]+, (?=I\b)|^(?:Hmm|Man|Yo),? ")
HEDGE = re.compile(r"(?:i|we) (?:think|guess|believe|know|suppose) (?:that )?(?=(?:i|we|my|our) )")
REQUEST = re.compile(
    r"(?:please )?(?:tell|give|show|help|write|make|find|explain|send|list|create|draft|generate|remind|walk"
    r"|suggest|recommend"
    r"|translate|fix|check|wish|keep me|take|bring|get me|thank|thanks|here is|look at|trust|believe|excuse|bear)\b"
)
STANDING = re.compile(
    r"\b(?:always|never|from now on|going forward|in (?:the )?future|by default|whenever|every time|when"
    r"(?:ever)? (?:i|you)"
    r"|call(?:ing)? me|address me|refer to me|answers|replies|responses|explanations|instead|anymore|stop \w+ing)\b"
    r"|^(?:please )?(?:do not|no more|only|avoid|(?:answer|reply|respond|speak|talk|write)(?: to)?(?: me)? in"
    r"|stick to)\b"
)
ABOUT_REPLIES = re.compile(
    r"\b(?:prefer|like|want|hate|rather)\b.*\b(?:answers|replies|responses|explanations|you to|when you)\b"
)
EMPTY = content(
    """thing things stuff something anything everything way time day today lot bit great good nice cool awesome
    amazing wonderful glad happy sure feel make go going keep means mean help helps well much more such even ever
    too will may thanks definitely totally super love hard best better right back see look think know want need
    try it's"""
)
DATED_OR_NAMED = re.compile(rf"\d|\b(?:{words.DAY}|{words.MONTH}|{words.NUMBER})\b")


@dataclass(frozen=True)
class Worth:
    importance: float
    rejection: str = ""
    category: str = ""
    doubtful: bool = False  # nothing but its meaning tells it from small talk


def is_instruction(claim: Claim) -> bool:
    if re.search(r"\b(?:give up|go |let |keep (?:it up|going|on|me|up)|be (?:afraid|there|yourself))", claim.text):
        return False  # encouragement
    return bool(claim.instruction and (STANDING.search(claim.text) or claim.changed)) or bool(
        ABOUT_REPLIES.search(claim.text)
    )


def weigh(clause: Clause, claim: Claim) -> Worth:
    text = HEDGE.sub("", normalise(ADDRESSEE.sub("", clause.text)).rstrip(".!? "))
    specific = bool(DATED_OR_NAMED.search(text) or re.search(r"\w [A-Z][a-z]", clause.text))
    if (clause.supposes and not claim.instruction) or re.search(r"\b(?:would|could)\b.*\bif\b", text):
        return Worth(0, "It is hypothetical.")
    if is_instruction(claim) and (not clause.asks or re.search(r"always|from now on|call me|going forward|stop", text)):
        return Worth(ESSENTIAL, category="instructions")
    if clause.asks:
        return Worth(0, "It is a question.")
    if (claim.instruction and not claim.ends) or REQUEST.match(text):
        return Worth(TRIVIAL, "It is a request for the moment.")
    implies_me = claim.subject == SELF and (re.match("as an? ", text) or _is_clipped(claim))
    if FIRST_PERSON.search(text) or claim.ends or implies_me:
        return _weigh_personal(text, claim, specific)
    # "The deadline moved to 20 June." "Down to 81 kilos."
    reports = (claim.subject and (claim.changed or claim.ends or specific)) or re.match(r"(?:up|down) to \W?\d", text)
    if reports and not re.search(r"\b(?:you|your)\b|\b(?:is|was|says)$", text):
        return Worth(PASSING)
    return Worth(0, "It is not about the speaker or their world.")


def _weigh_personal(text: str, claim: Claim, specific: bool) -> Worth:
    substance = content(text) - EMPTY
    structured = claim.single or content(claim.ends) - EMPTY or re.match(words.PERSON, text)
    if words.HEALTH.search(text) or claim.attribute == "allergy":
        return Worth(ESSENTIAL, category="health")
    text = re.sub(r"^(?!my bad)(?:\w+ ){0,2}\w+, (?=i )|^because ", "", text)
    fleeting = FLEETING.match(text)
    chatter = REMARK.match(text) or (fleeting and len(content(text[fleeting.end() :]) - EMPTY) < 2)
    if (chatter and not specific and not structured) or not (substance or structured):
        return Worth(TRIVIAL, "It is small talk.")
    if claim.attribute == "name" and claim.subject == SELF:
        return Worth(ESSENTIAL, category="identity")
    if re.search(r"\b(?:decided|chose|agreed|settled on)\b", text):
        return Worth(DECIDED, category="decisions")
    leads = claim.subject == SELF or re.match(r"(?:\S+ ){0,3}(?:i|we|my|our)\b", text)
    points_elsewhere = re.search(r"\b(?:you|your|it|that|this|them)\b", text.replace("top of that", ""))
    thin = len(substance) < 3 and (points_elsewhere or not leads)
    in_passing = not leads and not re.search(r"\b(?:i|my|our)\b", text)
    effusive = (
        words.FEELING.search(text) or re.match(r"(?:i|we) (?:will|can (?:do|make|handle|see|get))\b", text)
    ) and len(substance) < 4
    if (thin or in_passing or effusive) and not (specific or structured):
        return Worth(TRIVIAL, "It is too vague to stand alone.")
    return Worth(
        ORDINARY if leads and not claim.planned else PASSING, doubtful=not (specific or structured or claim.changed)
    )


def _is_clipped(claim: Claim) -> bool:
    """Whether the "I" is left off, as in "Been playing for years". Not so in "Sounds good" or "Love it"."""
    to_the_listener = re.search(
        r"\b(?:you|your)\b|^(?:lov|lik)\w+ (?:it|that|this|the|how)\b|^(?:is|has|not|never mind)\b", claim.text
    )
    says_enough = claim.single or claim.attribute in ("like", "allergy") or len(content(claim.text) - EMPTY) > 1
    return bool(NO_SUBJECT.match(claim.text) and says_enough and not to_the_listener)
