"""Writes out a statement as its author would have in full: "chef at the Ivy" is "I'm a chef at the Ivy".

The networks read such wording far better. It is a guess, so it is only ever shown to them, and never stored.
"""

import re

from memory.text.common_words import COMMON
from memory.text.grammar.lexicon import DIET, MARITAL_STATUS, OCCUPATION, OUT_OF_WORK, PAST_VERB, PERSON, any_of
from memory.text.terms import terms

LONGEST = 160  # characters; people who write more, write it out
SHORTHAND = {
    **{"w": "with", "n": "and", "thru": "through", "pls": "please", "plz": "please"},
    **{"hubby": "husband", "missus": "wife", "my lad": "my son", "my other half": "my partner"},
}
KIN = {"gf": "girlfriend", "bf": "boyfriend", "sis": "sister", "bro": "brother", "mam": "mum"}
# Between spaces, unlike the "n" of "rock'n'roll", and not the capital of "vitamin W".
SHORT_WORD = rf"(?<![^ ])(?![A-Z]\b)(?i:{'|'.join(SHORTHAND)})(?=[ ,.?!]|['’]s\b|$)"
# After "my" or before a verb, unlike the "gf" of "gf bread".
SHORT_KIN = rf"(?i:(?<=\bmy )(?:{'|'.join(KIN)})\b|^(?:{'|'.join(KIN)})(?=['’]s\b| (?:is|has|was|and|n|\w+ed)\b))"
SHORT = re.compile(f"{SHORT_WORD}|{SHORT_KIN}", re.A)

NAME = r"(?P<name>[^\W\d_][\w-]+(?: (?-i:[A-Z])[\w-]+)?)(?P<rest>[,.!].*)?$"
GIVES_A_NAME = re.compile(rf"(?:name(?:['’]?s| is)?|myself) {NAME}", re.I)
WHOSE = {"identity": "My", "people": "Their"}  # a name, by its category
SIGNS_ON = re.compile(r"(?:it['’]?s (?P<after>[^\W\d_]+)|(?P<before>[^\W\d_]+) here)[.!]*", re.I)

LEADING = r"(?:(?:just|finally|officially|recently|currently|now|still|also|already|always|usually|never) )*"
HABIT = any_of(
    """live, work, stay, drive, ride, own, have, love, like, hate, prefer, enjoy, play, speak, take, smoke, teach,
    study, bank, commute, cycle, shop, earn, go, am, can['’]?t (?:stand|eat|have),
    do?n['’]?t (?:eat|drink|like|touch)"""
)
CONDITION = any_of(
    f"""based, born, allergic, asthmatic, co?eliac, pregnant, (?:type \\w+ )?diabetic, \\w+ intolerant, {DIET},
    {MARITAL_STATUS}, {OUT_OF_WORK}, (?:big )?into, keen on"""
)
ONGOING = r"(?!(?:\w*thing|being|morning|evening|during|spring|wedding|meeting|hearing)\b)[a-z]{2,}ing"
DONE = rf"(?!(?:was|were|hundred|jared|\w*fred|ahmed|m[ou]ham+ed)\b){PAST_VERB}"
NO_NOUN = r"(?!(?:i|im|my|our|the|a|an|some|his|her|its|no|not|new|old)\b)"
# A word with a verb or a colon soon after it belongs to the subject: "Work is busy", "Opening hours: 8 to 6".
FINITE = any_of("is, are, was, were, has, have, will, can, makes, gives, says, said, starts, lives")
NOT_THE_SUBJECT = rf"\b(?!['’]|(?: (?!(?:and|but|so|to|i|it|that)\b)[\w-]+){{0,2}}(?::| {FINITE}\b))"
# Nor is a word that a verb follows at once: "Irving moved to Hull", "Syed works at Google".
NO_ONE = rf"(?!(?!got |getting |have )\w+ (?:{PAST_VERB}|works|plays|likes|loves|hates|drives|needs|wants)\b)"
ADJECTIVE = any_of("irish, british, english, scottish, polish, spanish, swedish, danish, turkish, jewish, peckish")
NO_NAME = re.compile(rf"{CONDITION}|{OCCUPATION}|{PERSON}|{DONE}|{ONGOING}|{ADJECTIVE}", re.I)
OPENINGS = [
    (re.compile(pattern, re.I), subject)
    for pattern, subject in [
        (rf"{LEADING}{CONDITION}{NOT_THE_SUBJECT}", "I'm"),
        (rf"{LEADING}{NO_ONE}(?:{HABIT}|{DONE}){NOT_THE_SUBJECT} ", "I"),
        (rf"{LEADING}{NO_ONE}{ONGOING}{NOT_THE_SUBJECT} |{LEADING}on \w+ \d+ ?(?:mg|mcg)\b", "I'm"),
        (rf"{LEADING}been ", "I've"),
        (rf"(?:one|two|three|four|five|\d) {PERSON}\b(?:,|$| (?:called|named|aged)\b)", "I have"),
        (rf"{NO_NOUN}\w+ (?:called|named) \w+(?:,|\.?$)", "I have a"),
        (rf"(?:{NO_NOUN}[a-z]+ )?{OCCUPATION}(?: at | in | for |,|\.?$)", "I'm a"),
        (rf"(?:(?:younger|older|little|big|new|old) )?(?![gb]f\b){PERSON}\b(?! (?:of|by)\b)", "My"),
        (r"(?:car|bike|van|rent|insurance|phone|flat|house|landlord|birthday) (?:is|now|changed|went)\b", "My"),
    ]
]


def in_full(statement: str, category: str = "") -> str:
    """For a statement that is known to be about its speaker. "Play some jazz" would become a habit."""
    text = without_shorthand(statement)
    if len(text) > LONGEST:
        return text
    if category in WHOSE and (given := GIVES_A_NAME.match(text)) and not NO_NAME.fullmatch(given["name"]):
        return f"{WHOSE[category]} name is {given['name'].title()}{given['rest'] or ''}"
    if category == "identity" and (name := name_signed(text)):
        return f"My name is {name.title()}"
    subject = next((subject for opening, subject in OPENINGS if opening.match(text)), "")
    return f"{subject} {text[0].lower() + text[1:] if text[1:2].islower() else text}" if subject else text


def name_signed(statement: str) -> str:
    """For a statement about who they are: the name in "Marek here" or "its marcus", but none in "Vegan here"."""
    signed = SIGNS_ON.fullmatch(statement)
    word = signed["after"] or signed["before"] if signed else ""
    return "" if COMMON.issuperset(terms(word)) or NO_NAME.fullmatch(word) else word


def without_shorthand(text: str) -> str:
    return SHORT.sub(lambda found: (SHORTHAND | KIN)[found[0].lower()], text)
