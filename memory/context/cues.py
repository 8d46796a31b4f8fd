"""Words that show which section of a profile a fact belongs to. The reader's category alone is too often wrong."""

import re

from memory.text.grammar.lexicon import DIET, HEALTH, MARITAL_STATUS, OCCUPATION, OUT_OF_WORK, PERSON, any_of


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b{any_of(words)}\b", re.I)


# These two are also PostgreSQL's, so that a crowd of newer facts cannot hide them.
NAMES_THEM = re.compile(r"(^|\W)(my name|user's name|call me|i go by|your name\W|i['’]?m called|user is called)", re.I)
IS_HOME = re.compile(
    r"(^|\W)(live[sd]?|living|livin|reside|(moved|moving|relocated) (to|in|into)|based|my (new )?(home|address))(\W|$)",
    re.I,
)

INTRODUCES = re.compile(
    r"(?:[Ii]['’]?m|I am|[Tt]his is) [A-Z][\w-]+(?: [A-Z][\w-]+)?(?:$|[,.!])"
    r"|[Ii]['’]?m [a-z]+\.?$|[A-Z][a-z]+ [A-Z][a-z]+[.!]?$"
)
WHO = _any_word(
    f"""years? old, i['’]?m \\d\\d, i am \\d\\d, turned \\d\\d, aged?, born, birthday, grew up, originally,
    (?:am|is|i['’]?m) from, pronouns, speaks?, native, citizen\\w*, nationality, {MARITAL_STATUS}, surname, time ?zone,
    muslim, jewish, catholic, christian, hindu, buddhist, sikh, gay, lesbian, trans, non-?binary"""
)
HOME = _any_word(
    """flat, apartment, house, bungalow, cottage, condo, unit, dorm, farm, address, postcode, rent, renting, moved,
    home, place, neighbou?rhood, suburb, village, (?:i['’]?m|i am|we['’]?re|we are) in"""
)
JOB = _any_word(
    f"""(?:i|we|user) (?:\\w+ )?works?, work(?:s|ing)? (?:at|for|as|in|from), job,
    career, employ\\w+, {OUT_OF_WORK}, stud(?:y|ies|ying), {OCCUPATION}, apprentice\\w*,
    (?:i['’]?m|i am|user is) an?, (?:i|we) (?:run|own|teach|manage|lead), promoted, for a living,
    i do \\w+(?: \\w+)? (?:for|at) (?:an?|the)"""
)
WORK = _any_word(
    """company, firm, business, team, office, shifts?, role, position, projects?, clients?, school, uni, university,
    college, degree, phd, report to, manager, boss, salary, joined, started at, startup, department"""
)
NAMES_THEIR_JOB = re.compile(r"i work (?:as|at|for)\b", re.I)
# As people type it, with no "I".
NEWS_OF_WORK = re.compile(
    r"(?:(?:just|now|finally|recently|currently|officially) )*(?:started (?:at|as|with|work\w*)|joined|been (?:at|with)"
    r"|work(?:ing|s)? (?:at|for|as|in)|(?:(?:got|landed|took|accepted) (?:an?|the) )?(?:new )?(?:job|role|post)"
    r"|(?:(?:got|been) )?(?:promoted|hired)|(?:quit|left) [^,]{2,30}, (?:now at|.{0,40} now$))\b",
    re.I,
)
HOLDS_A_POST = re.compile(r"(?:i['’]?m|i am) (?:the|our|head of)\b", re.I)
OF_SOMETHING_ELSE = re.compile(r"The (?!user)|[A-Z]\w+ [A-Z]\w+(?:,| will| is)")
OF_ONESELF = re.compile(r"\b(?:i|im|ive|me|my|we|our|user)\b|\?|^(?:works?|working|retired|studying)\b", re.I)
OWN_RESOLUTION = re.compile(r"i(?:['’]?m| am) (?!.*\b(?:you|your|answers?|repl\w+)\b)", re.I)
A_CLINICIAN_SAYS = re.compile(r"(?:my|the) (?:doctor|gp|physio|therapist)\b.*\b(?:me|i|my)\b", re.I)
EATS = _any_word(f"{DIET}, halal, kosher, gluten, dairy-free, teetotal, sober")
AILS = re.compile(
    rf"{HEALTH.pattern}|\b(?:doctor|gp\b|physio|therap|hospital|clinic|tablet|pills?\b|meds\b|dose|takes?\b"
    r"|taking|upped|\d ?mcg\b|pain|injur|knee|hip\b|(?:bad|my) back\b|heart|kidney|liver|thyroid"
    r"|cholesterol|arthritis|anxiety"
    r"|depress|insomnia|\w+phobi|\w+(?:itis|osis|aemia|emia)\b|syndrome|disease|disorder|condition|hearing|blind"
    r"|glasses|smok|weigh|deficien|iron\b|eczema|ibs\b|inhaler|diet\b)",
    re.I,
)
ABOUT_ANOTHER = re.compile(rf"(?:(?:my|our|user's|an?) (?:\w+ )?{PERSON}|m[aou]m|dad|nan|gran\w*|wife|husband)\b", re.I)
HAS_PEOPLE = re.compile(
    rf"\b(?:(?:have|has|got|adopted|with|is|are) (?:\S+ ){{0,2}}?{PERSON}\b(?!['’]s)"
    rf"|^(?:one|two|three|four|five|\d) {PERSON}\b"
    r"|^(?:(?:i |we )?(?:have|got) an? )?(?:\w+ ){1,2}(?:called|named) \w+"
    r"|married|engaged|dating|baby|bf|gf)",
    re.I,
)
OPENS_WITH_A_NAME = re.compile(r"(?!User\b)([A-Z][a-z]+)(?:['’]s| (?:is|has|had|got|can\w*|(?!was)[a-z]+s)\b)")
DANGLES = re.compile(
    r"^(?:s?he|s?hes|his|her|they|their|it|its|that|thats|this|these|those|and|but|which|has)\b"
    r"|^[^:]*\b(?:s?he|they)\b[^:]*\?|\b(?:is|are|does|do|has|was|did)(?:n['’]?t)?\W*$",
    re.I,
)
