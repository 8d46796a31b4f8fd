"""A memory as the rules see it, and two of them side by side."""

import re
from dataclasses import dataclass

from memory.consolidation.candidates import Meanings
from memory.models import Memory
from memory.text.grammar import lexicon as words
from memory.text.grammar.claims import SELF, Claim, noun_key, read_claim
from memory.text.grammar.content import content
from memory.text.grammar.patterns import RESOLVED_DATE

BEGINNINGS = {"buy", "get", "adopt", "start", "join", "sign", "book"}
STRONG_NEWS = re.compile(
    r"\b((?<!right )(?<!for )(?<!while )(?<!year )(?<!years )now|these days|nowadays|instead|switched|changed"
    r"|swapped|replaced|moved|upgraded|promoted"
    r"|from (now|here) on|going forward|anymore|no longer)\b"
)
SIGNS = re.compile(r"[<>=+#%$€£]|(?<=\w)-(?![\w-])|(?<!\w)-(?=\d)")
DIRECTED = re.compile(r"\b(?:to|from|than|over|not|before|after|for|me|us|instead)\b")
PLAIN_FACT = 6  # terms
SHAPES = {
    "address": r"\S+@\S+",
    "date": rf"\b(?:\d\d?(?:st|nd|rd|th)? (?:of )?)?{words.MONTH}\b(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{{4}})?"
    rf"|\b\d\d?(?:st|nd|rd|th)\b|\bq[1-4]\b",
    "day": rf"\b{words.DAY}\b",
    "number": rf"-?\d[\d.,:]*\w*|\b{words.NUMBER}\b",
    "colour": rf"\b{words.COLOUR}\b",
}


class Statement:
    def __init__(self, memory: Memory, *, news: bool = False) -> None:
        self.memory = memory
        self.news = news
        self.claim: Claim = read_claim(memory.text, memory.speaker, news=news)
        self.words = content(self.claim.text)
        self.value = content(self.claim.value)
        self.shapes, self.frame = self._take_apart()

    def _take_apart(self) -> tuple[dict[str, set[str]], set[str]]:
        """Its dates, numbers, names and the like, by sort, and the terms that are left."""
        text = self.claim.text
        if self.claim.attribute == "end" or not self.claim.current:
            text = RESOLVED_DATE.sub("", text)  # when it happened is not what it says
        found = {}
        for shape, pattern in SHAPES.items():
            found[shape] = {value.rstrip(".,") for value in re.findall(pattern, text)}
            text = re.sub(pattern, " ", text)
        rest = content(words.CHANGED.sub(" ", text))
        found["name"] = content(" ".join(re.findall(r"(?<=[a-z,] )[A-Z][\w+#]+", self.memory.text))) & rest
        return {shape: values for shape, values in found.items() if values}, rest - found["name"]

    @property
    def is_musing(self) -> bool:
        """A long account of a feeling, or a guess, neither replaces a fact nor is replaced."""
        feels = words.FEELING.search(self.claim.text) and len(self.words) > PLAIN_FACT and not self.claim.single
        return bool(feels) or self.claim.attribute in ("think", "guess", "feel", "rememb")

    @property
    def is_strong_news(self) -> bool:
        return self.news or bool(STRONG_NEWS.search(self.claim.text))

    @property
    def is_standing(self) -> bool:
        claim = self.claim
        return claim.current or claim.planned or self.is_strong_news or claim.attribute in BEGINNINGS

    @property
    def people(self) -> set[str]:
        """Whom it is about, besides the speaker. "My landlord raised our rent" is about the rent."""
        acting = (
            rf"\b{words.ROLE}(?:'s advice| (?:has |just )*{words.PAST_VERB} (?:my|our|me|us)\b)|\bthe {words.ROLE}\b"
        )
        receiving = rf"\b(?:to|from) (?:an?|my|our) {words.PERSON}" if self.claim.ends else "$^"
        found = re.findall(rf"\b({words.PERSON})\b", re.sub(f"{acting}|{receiving}", "", self.claim.text))
        return {noun_key(person) for person in found}

    @property
    def phrases(self) -> list[str]:
        """Those whose meanings the rules may ask for."""
        return [phrase for phrase in (self.claim.value, self.claim.ends) if phrase.strip()]


@dataclass
class Pair:
    new: Statement
    old: Statement
    similarity: float
    meanings: Meanings

    @property
    def same_attribute(self) -> bool:
        new, old = self.new.claim, self.old.claim
        return (
            bool(new.subject)
            and (new.subject, new.attribute) == (old.subject, old.attribute)
            and not self.other_subject
        )

    @property
    def other_subject(self) -> bool:
        """Whether it is another of the same sort: my son Teo and my son Max, or invoice 17 and invoice 18."""
        first, second = content(self.new.claim.noun), content(self.old.claim.noun)
        if first & second and first - second and second - first:
            return True
        new, old = (
            re.search(rf"(?i:\b{words.PERSON}),? ([A-Z]\w+)", side.memory.text) for side in (self.new, self.old)
        )
        return bool(new and old and new[1] != old[1] and self.new.claim.subject != SELF)

    @property
    def same_arrangement(self) -> bool:
        """Terms alone do not tell "tea to coffee" from "coffee to tea", or A+ from A-."""
        new, old = self.new.claim.text, self.old.claim.text
        if SIGNS.findall(new) != SIGNS.findall(old):
            return False
        if not (DIRECTED.search(new) or DIRECTED.search(old)):
            return True
        new_order, old_order = (re.findall(r"\w+", text) for text in (new, old))
        shared = set(new_order) & set(old_order) - {"i", "a", "an", "the", "am", "is", "my"}
        first, second = ([word for word in dict.fromkeys(order) if word in shared] for order in (new_order, old_order))
        return first == second

    @property
    def same_value(self) -> bool:
        new, old = self.new.value, self.old.value
        if self.new.claim.single:
            return bool(new and old) and (new <= old or old <= new)
        return new == old

    @property
    def are_assertions(self) -> bool:
        """Neither is a denial, and the new one is neither an addition nor a mere intention."""
        new, old = self.new.claim, self.old.claim
        return not (new.denied or old.denied or new.added or self.other_subject or (new.planned and not old.planned))

    @property
    def are_plain(self) -> bool:
        """Long statements and feelings say too much to be retired on a resemblance."""
        short = len(self.old.words) <= PLAIN_FACT and len(self.new.words) <= PLAIN_FACT + 3
        return short and not any(words.FEELING.search(side.claim.text) for side in (self.new, self.old))

    @property
    def contrasts(self) -> bool:
        """The same words around another thing: "green tea" and "black tea", "eat meat" and "eat fish"."""
        new, old = self.new, self.old
        return (
            self.same_attribute
            and new.claim.attribute != "be"
            and bool(new.value - old.value)
            and bool(old.value - new.value)
        )

    def alike(self, phrase: str) -> float:
        """How close a phrase is in meaning to the old value."""
        first, second = self.meanings.get(phrase), self.meanings.get(self.old.claim.value)
        return 0 if first is None or second is None else float(first @ second)

    def differing_shapes(self) -> set[str]:
        new, old = self.new.shapes, self.old.shapes
        return {
            shape
            for shape in new.keys() & old.keys()
            if not old[shape] <= new[shape] or (self.new.claim.ends and old[shape] != new[shape])
        }
