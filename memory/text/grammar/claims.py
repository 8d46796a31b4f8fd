"""Reads a statement as a claim: whom it is about, which attribute, and what value.

Stored memories are read the same way, so "I live in Graz", "Lives in Graz" and "The user lives in Graz" agree.
"""

import re
from dataclasses import dataclass, replace

from memory.text.dates import NUMBERS, PHRASE
from memory.text.grammar import lexicon as words
from memory.text.grammar import patterns
from memory.text.grammar.lexicon import ADVERB, AUXILIARY, PAST_VERB, PERSON, PREPOSITION
from memory.text.terms import fold, stem, terms

SELF = "i"
FRAME_ATTRIBUTES = {stem(name): name for name in ("occupation", "manager", "employer")}
LONGEST = 400  # characters; a longer text is a note, not one claim


@dataclass(frozen=True)
class Claim:
    text: str  # normalised
    subject: str = ""  # SELF, a noun phrase, or "" when there is none to be found
    noun: str = ""  # the subject as it was worded, unless it is "I"
    attribute: str = ""
    value: str = ""
    single: bool = False  # one value at a time, so that another replaces it
    denied: bool = False
    ends: str = ""  # what it says is over
    changed: bool = False  # worded as news
    switched: bool = False  # names the new thing, and leaves the old one understood
    added: bool = False  # worded as one more
    current: bool = True  # about how things are, not about an event or a plan
    planned: bool = False
    instruction: bool = False
    names: frozenset[str] = frozenset()  # the words that had capitals


def normalise(text: str) -> str:
    text = " ".join(fold(text).split())
    for pattern, full in words.CONTRACTIONS:
        text = pattern.sub(full, text)
    return patterns.SPELT_NUMBER.sub(lambda number: str(NUMBERS.index(number[0]) + 1), text)


def read_claim(text: str, speaker: str = "", *, news: bool = False) -> Claim:
    """`news`: something else in its message announced a change."""
    whole = normalise(text.removeprefix(f"{speaker}: ")[: LONGEST + 1]).rstrip(".!? ")
    if len(whole) > LONGEST:
        return Claim(whole, current=False)
    claim = Claim(
        whole,
        changed=news or bool(words.CHANGED.search(whole)),
        added=bool(words.ADDED.search(whole)),
        names=frozenset(map(fold, re.findall(r"(?<= )[A-Z][a-z]+", text[:LONGEST]))),
    )
    body = patterns.REASON.sub("", patterns.LEAD_INS.sub("", whole))
    if over := re.match(r"no more (.+?)(?: for (?:me|us))?(?:,|$)", body):
        return replace(claim, subject=SELF, attribute="end", ends=over[1], denied=True)
    body = _plainly(body, speaker)
    if instead := patterns.INSTEAD.search(body):
        claim, body = replace(claim, ends=instead["old"], changed=True), body[: instead.start()]
    read = _read_subject(claim, body)
    ending = next(filter(None, (pattern.search(body) for pattern in patterns.ENDINGS)), None)
    denies_the_ending = read.denied and not read.ends and not read.instruction
    if ending and not read.planned and not denies_the_ending:
        return replace(read, ends=ending[1], changed=True)
    return read


def _plainly(body: str, speaker: str) -> str:
    """Subject first, in the first person, and without words that only say "now"."""
    for pattern, plain in patterns.SUBJECT_FIRST:
        body = pattern.sub(plain, body)
    me = rf"(?:the user|user{'|' + re.escape(fold(speaker)) if speaker else ''})"
    body = re.sub(rf"^{me}\b", "i", re.sub(rf"\b{me}'s\b", "my", body))
    return " ".join(patterns.TIME_FILLER.sub("", body).split()).strip(" ,")


def noun_key(phrase: str) -> str:
    kept = [
        patterns.SYNONYMS.get(word, word) for word in re.findall(r"[^\s']+", phrase) if word not in patterns.IDLE_WORDS
    ]
    return " ".join(terms(" ".join(kept)))


def _read_subject(claim: Claim, body: str) -> Claim:
    if match := re.match(r"(?:i|we|\S+(?: \S+)? and i) (?!(?:want|need|would like) you to)(.+)", body):
        if couple := re.match(r"(?:my )?(\S+(?: \S+)?) and i .*\b(?:broke|broken|split|divorced|separated)\b", body):
            return replace(claim, subject=SELF, attribute="partner", ends=couple[1], denied=True)
        return _read_predicate(replace(claim, subject=SELF), match[1])
    if (order := patterns.INSTRUCTION.match(body)) and not re.match(rf"\S+ {AUXILIARY}\b", body):
        denied = bool(re.search(r"\b(never|not|stop|avoid|skip|drop)\b", order[0]))
        if named := re.match(r"(?:call(?:ing)?|address|refer to) me(?: as)? (.+)", body[order.start("verb") :]):
            return replace(
                claim, subject=SELF, attribute="name", value=named[1], single=True, denied=denied, instruction=True
            )
        value = body[order.end() :].strip()
        return replace(claim, subject=SELF, attribute="instruction", value=value, denied=denied, instruction=True)
    if match := patterns.NAME_IS_MY.fullmatch(body):
        return _possession(replace(claim, denied=bool(match["denial"])), match["role"], match["name"])
    if patterns.NO_SUBJECT.match(body):
        return _read_predicate(replace(claim, subject=SELF), body)
    if match := patterns.NOUN_SUBJECT.match(body):
        return _read_noun_subject(claim, match["noun"], match["rest"], owned=match["owner"] in ("my", "our"))
    return replace(claim, value=body)


def _read_noun_subject(claim: Claim, noun: str, rest: str, *, owned: bool) -> Claim:
    first, _, others = rest.partition(" ")
    if first in claim.names and others:  # "my sister Ines works", where "ines" looks like a verb
        noun, rest = f"{noun} {first}", others
    if re.fullmatch(r"it|that|this|there|they|he|she|you|(?:his|her|their|its|your) .*", noun):
        return replace(claim, value=rest)
    if owner := re.fullmatch(r"(.+)'s name", noun):
        noun, rest = owner[1], re.sub(r"^is ", "is called ", rest)
    claim = replace(claim, noun=noun)
    if patterns.HAS_ENDED.fullmatch(_undated(rest)):
        return replace(claim, subject=SELF, attribute="end", ends=noun, denied=True)
    # "My sister Ines" and "my sister" are one subject. The text still has the name, to tell two sisters apart.
    person = re.match(rf"((?:\S+ )?{PERSON}),?(?: \S+)?$", noun)
    if person and (owned or person[1] == noun) and not re.search(rf"{PERSON} (?:{patterns.THING_OF_PERSON})$", noun):
        return _about_a_person(_read_predicate(replace(claim, subject=noun_key(person[1])), rest), noun)
    return _about_a_thing(_read_predicate(replace(claim, subject=noun_key(noun)), rest), noun, rest)


def _about_a_person(read: Claim, noun: str) -> Claim:
    """In "my manager is Odile", the subject is really the speaker."""
    names_them = read.attribute == "name" or (read.attribute == "be" and not re.match(r"an? |very |so |\d", read.value))
    if names_them and re.search(rf"\b{words.ROLE}$", noun) and len(read.value.split()) <= 3:
        return _possession(read, noun, read.value)
    return read


def _about_a_thing(read: Claim, noun: str, rest: str) -> Claim:
    if re.match(rf"(?:{ADVERB} )*(?:runs|is hosted|is running|lives) ", rest):
        return replace(read, single=not read.added)
    # A deadline that moves gets a new value; an office that moves gets a new home.
    moved = read.attribute == "home" and re.search(r"\bmoved\b", rest) and not re.search(r"team|office|company", noun)
    return _possession(read, noun, read.value) if moved or read.attribute in ("be", "become", "age") else read


def _possession(claim: Claim, noun: str, value: str) -> Claim:
    """The claim "my NOUN is VALUE", however it was put."""
    attribute = noun_key(noun)
    is_plural = re.search(r"[^s]s$", noun.replace("pronouns", ""))
    single = bool(re.search(rf"\b{words.ONE_VALUED}\b", noun)) and not is_plural
    if attribute in patterns.HOMES and re.match(r"(in|at|on|near) ", value):
        attribute, single = "home", True
    if re.search(rf"\b{words.ROLE}$", noun):
        single = claim.changed or _is_name(value)
    attribute = FRAME_ATTRIBUTES.get(attribute, attribute)
    return replace(claim, subject=SELF, attribute=attribute, value=value, single=single and not claim.added)


def _is_name(value: str) -> bool:
    return len(value.split()) <= 3 and not re.search(
        rf"^(?:{ADVERB}|{PREPOSITION}|an?)\b|(?:ing|ed|ful|ous|ive)\b", value
    )


def _undated(text: str) -> str:
    text = patterns.RESOLVED_DATE.sub("", text)
    return " ".join(re.sub(rf"\b(?:{PREPOSITION}|back|earlier) *$", "", PHRASE.sub("", text).strip()).split())


def _read_predicate(claim: Claim, rest: str) -> Claim:
    if patterns.FUTURE.search(" ".join(rest.split()[:4])) and not re.match(r"would (?:prefer|rather)", rest):
        return replace(claim, attribute="plan", value=rest, current=False, planned=True)
    head, tail = rest[:40], rest[40:]
    denial = re.match(rf"(?:(?:{AUXILIARY}|{ADVERB}|been) )*(?={patterns.NEGATION.pattern})", head)
    rest = (patterns.NEGATION.sub("", head, count=1) if denial else head) + tail
    habit = re.match(rf"(?:{ADVERB} )*used to (.+)", rest)
    rest, past = _strip_auxiliaries(habit[1] if habit else rest)
    claim = replace(claim, denied=bool(denial or habit))
    if not denial and (replacement := _read_replacement(claim, rest)):
        return replacement
    if framed := _read_frame(replace(claim, current=not past), rest):
        return framed
    if not denial and (ended := patterns.HAS_STOPPED.match(rest)):
        return replace(claim, attribute="end", value=_undated(ended[1]), ends=_undated(ended[1]), denied=True)
    rest = re.sub(r"^(?:be|started|begun|began|back to|gone back to) (?=[a-z]+ing\b)", "", rest)
    verb, _, value = rest.partition(" ")
    past = past or (bool(re.fullmatch(PAST_VERB, verb)) and not habit)
    return replace(claim, attribute=stem(verb), value=value, current=not past)


def _read_replacement(claim: Claim, rest: str) -> Claim | None:
    for pattern in patterns.REPLACEMENTS:
        if match := pattern.match(rest):
            attribute = "home" if match["verb"] == "mov" and not match["what"] and claim.subject else "use"
            return replace(claim, attribute=attribute, value=_undated(match["new"]), ends=match["old"], changed=True)
    if match := patterns.SWITCHED_TO.match(rest):
        claim = replace(claim, switched=True, changed=True)
        if match["what"]:
            return _possession(claim, match["what"], match["new"])
        return replace(claim, attribute="use", value=_undated(match["new"]))
    return None


def _read_frame(claim: Claim, rest: str) -> Claim | None:
    for attribute, pattern in patterns.FRAMES:
        if match := pattern.match(_undated(rest) if attribute in ("age", "occupation") else rest):
            if attribute == "home" and patterns.NO_HOME.match(match[1]):
                return replace(claim, attribute="use", value=match[1], switched=True)
            value = _undated(match[1]) or match[1]  # a date may be the whole value
            if attribute == "dislike":
                return replace(claim, attribute="like", value=value, denied=not claim.denied)
            single = attribute not in patterns.SEVERAL_AT_ONCE and not claim.added
            return replace(claim, attribute=attribute, value=value, single=single)
    return None


def _strip_auxiliaries(rest: str) -> tuple[str, bool]:
    """Leaves the main verb first, with every form of "to be" as "be". Also says whether it was in the past."""
    past = bool(re.match(rf"(?:{ADVERB} )*(?:did|was(?! (?:\w+ly |just )?(?:promoted|hired|moved))|were|had)\b", rest))
    rest = re.sub(rf"^(?:(?:{ADVERB}|do|does|did|can|would) )*", "", rest)
    rest = re.sub(rf"^(?:have|has|had) (?:{ADVERB} )*(?=been\b|(?!got\b(?! rid)){PAST_VERB}\b|become\b)", "", rest)
    rest = re.sub(r"^(?:has|had)\b", "have", re.sub(r"^(?:am|is|are|was|were|been)\b", "be", rest))
    rest = re.sub(rf"^(be|have) (?:{ADVERB} )*", r"\1 ", rest)
    return re.sub(r"^be (?=(?:moved|switch|chang|promoted))", "", rest), past
