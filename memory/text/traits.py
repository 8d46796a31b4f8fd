"""What kind of utterance a text is, as far as ranking cares. Worked out once, when it is stored."""

import re
from enum import IntFlag

from memory.text.english import MONTHS, WEEKDAYS
from memory.text.sentences import sentences


class Trait(IntFlag):
    PERSONAL = 1
    DATED = 2
    ENDS_IN_QUESTION = 4
    ONLY_ASKS = 8
    INSTRUCTION = 16
    BY_ASSISTANT = 32
    VITAL = 64
    BORROWED = 128  # mostly someone else's words, as the reader found
    OF_ONESELF = 256  # about whoever said it, so in a space it holds for no other member


PERSONAL = re.compile(r"\b(i|im|ive|me|my|we|our)\b", re.I)
DATED = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|recently|last|next|since|weekends?|weeks?|months?|years?"
    rf"|{'|'.join(WEEKDAYS + MONTHS)}|(19|20)\d\d)\b",
    re.I,
)
SINGULAR = re.compile(r"\b(?:i|im|ive|me|my|mine|myself|(?:^|(?<=: )|(?<=^the ))user)\b", re.I)
PLURAL = re.compile(r"\b(?:we|us|our|ours|let['’]?s|the (?:repo|project))\b", re.I)
# People and programs often leave the subject out: "Lives in Leeds", "vegetarian btw", "Always answer in French".
WITHOUT_A_SUBJECT = re.compile(
    r"\W*(?:(?:also|always|never|please|just|now|still|don['’]t|doesn['’]t|does not|do not|from now on),? )*"
    r"(?:li(?:ves?|ving) |(?:dis)?likes? |loves? |prefers? |hates? |enjoys? |work(?:s|ing) (?:as|at|for|from|in) "
    r"|(?:is|was|has|am|owns|speaks|drives|eats|drinks|plays|wants|needs|uses|goes|keeps|studies) "
    r"|(?:tak(?:es|ing)|feeling|getting|learning|studying|leaving|training for|quit|got (?:an?|my)|started (?:at|as)) "
    r"|moved to |based in |born |married|veg(?:an|etarian)|name(?: is|:)|favou?rite "
    r"|(?:answer|reply|respond|explain|speak|talk) |keep (?:answers|replies|it) |be (?:brief|concise))",
    re.I,
)
I_AM = re.compile(r"\W*(?:i['’]?m|i am|my) (?!(?:moving|switching|migrating) (?:us|our)\b)", re.I)
ONES_PEOPLE = re.compile(
    r"\b(?:my|our) (?:wife|husband|partner|[gb]f|(?:girl|boy)friend|son|daughter|kids?|baby)\b", re.I
)
INSTRUCTION = re.compile(
    r"(please,? )?(always|never(?! mind| been| had| thought)|from now on|in future|going forward)\b", re.I
)
# What makes ordinary advice dangerous, whatever importance its writer gave it.
VITAL_ABROAD = re.compile(r"过敏|過敏|アレルギー|알레르기|аллерги|\bal[eé]rgi|\ballergi(?:sch|que|c[oa]\b|sk)", re.I)
# People often tell of the reaction, and never say "allergy".
REACTION = re.compile(
    r"\b(?:(?:throat|tongue|lips?|airways?) (?:swells?|closes? up)"
    r"|(?:out in|gives? me) hives|get hives (?:from|if|when))\b",
    re.I,
)
VITAL = re.compile(
    r"\b(allerg|anaphyla|intoleran|diabet|asthma|epilep|co?eliac|pregnan|insulin|wheelchair|pacemaker|epi-?pen)"
    f"|{VITAL_ABROAD.pattern}|{REACTION.pattern}",
    re.I,
)
# People often leave the question mark off.
ASKS = re.compile(
    r"(what|where|when|who|why|how|which)('s|( \w+)? (is|are|was|were|do|does|did|am|should|can))\b[^.!]*$"
    r"|((do|did|can|could|would|should) (you|i)|(is|are|does|will) (it|there|my|our)|am i)\b[^.!]*$",
    re.I,
)
LONGEST_BARE_QUESTION = 14  # words; a longer question usually tells something as well


def is_question(sentence: str) -> bool:
    return sentence.rstrip("!)\"'” ").endswith(("?", "？", "؟")) or bool(ASKS.match(sentence))


def is_vital(sentence: str) -> bool:
    return bool(VITAL.search(sentence)) and not is_question(sentence)


def is_of_oneself(text: str) -> bool:
    """ "I prefer tabs" is. "We use tabs", "I moved us to tabs" and "The repo uses tabs" are not."""
    if ONES_PEOPLE.search(text) or I_AM.match(text):
        return True
    return not PLURAL.search(text) and bool(SINGULAR.search(text) or WITHOUT_A_SUBJECT.match(text) or VITAL.match(text))


def is_of_a_group(text: str) -> bool:
    return bool(PLURAL.search(text))


def traits_of(text: str, *, by_assistant: bool = False) -> Trait:
    said = [span.of(text) for span in sentences(text)]
    found = {
        Trait.PERSONAL: PERSONAL.search(text),
        Trait.DATED: DATED.search(text),
        Trait.ENDS_IN_QUESTION: any(map(is_question, said[-2:])),
        Trait.ONLY_ASKS: all(map(is_question, said)) and len(text.split()) <= LONGEST_BARE_QUESTION,
        Trait.INSTRUCTION: not by_assistant and any(map(INSTRUCTION.match, said)),
        Trait.BY_ASSISTANT: by_assistant,
        Trait.OF_ONESELF: not by_assistant and any(map(is_of_oneself, said)),
        Trait.VITAL: not by_assistant and any(map(is_vital, said)),
    }
    return Trait(sum(trait for trait, present in found.items() if present))
