"""Reads a question about a total, and tells which reported amounts count toward it."""

import re
from dataclasses import dataclass

from memory.text.amounts import CURRENCIES, UNITS, Quantity
from memory.text.dates import PHRASE
from memory.text.grammar.lexicon import PERSON
from memory.text.terms import stem, terms


def _stems(words: str) -> frozenset[str]:
    return frozenset(terms(words))


COFFEE = "coffee latte cappuccino espresso americano mocha macchiato cortado frappuccino starbucks"
MEALS = "breakfast brunch lunch dinner supper meal restaurant takeaway takeout pizza burger sandwich sushi curry kebab"
GROCERIES = "groceries supermarket tesco aldi lidl sainsbury asda walmart costco"
FUEL, FARES = "petrol diesel fuel gas", "bus train tram metro subway taxi cab uber lyft fare"
# What a word in a question covers, besides itself.
COVERS = {
    stem(name): _stems(words)
    for names, words in {
        "coffee": COFFEE,
        "groceries": GROCERIES,
        "meals eating restaurants": MEALS,
        "food": f"{COFFEE} {MEALS} {GROCERIES} snack bread pastry croissant cake salad dessert fruit tea smoothie",
        "drinks alcohol booze": "drink beer pint wine cocktail pub bar",
        "fuel petrol gas": FUEL,
        "taxis cabs": "taxi cab uber lyft",
        "transport transportation commuting": f"{FUEL} {FARES} parking toll",
        "travel": f"{FARES} flight hotel hostel airbnb",
        "clothes clothing": "shirt shoes trainers sneakers jacket coat jeans dress boots socks jumper sweater",
        "running": "jog",
        "cycling biking": "cycle bike ride",
        "sleep": "nap",
        "exercise workouts": "run jog walk swim cycle gym yoga workout train",
    }.items()
    for name in names.split()
}
ASKS = re.compile(
    r"\b(?:how (?:much|many|far|long)|what (?:did|have|has)|total\w*|add(?:s|ed)? up|sum|average|spending)\b", re.I
)
ADDS_UP = re.compile(
    r"\b(?:did|ha(?:ve|s|d) \w+(?: \w+)? (?:\w+ed|been|spent|paid|run|slept|done|taken|read|drunk|swum|made)|i['’]?ve"
    r"|spent|total\w*|add(?:s|ed)? up|sum|average|so far|altogether|in all|spending)\b",
    re.I,
)
SPENDS = re.compile(r"\b(?:spen[dt]|spending|costs?|pay|paid|expenses?|expenditure|blow|blown|money)\b", re.I)
EARNS = re.compile(
    r"\b(?:earn\w*|income|(?:got|get|been|was) paid|paid me|received?|refund\w*|sold|won(?!['’]t)|saved?"
    r"|made(?= \W?\d)|(?<=did i )make|in tips|(?:gave|lent|sent) me)\b",
    re.I,
)
TAKES_TIME = re.compile(r"\bhow (?:long|much (?:time|sleep))\b|\bhow much .*\b(?:sleep|slept|work(?:ed)?)\b", re.I)
SPENT_ON = re.compile(
    r"\b(?:on|for|at) (.+)|\b((?:\w+ ){1,2})(?:spend|spending|expenses|costs|bills?|total)\b|\bdid (.+) cost\b", re.I
)
ANOTHER = rf"(?:(?:my|our) (?:\w+ )?(?P<relation>{PERSON})|(?-i:(?!User)(?P<name>[A-Z][a-z]+))|s?he|they)"
ASKS_OF_ANOTHER = re.compile(rf"\b(?:did|has|have) {ANOTHER} (?!cost)", re.I)
# "Rent paid" names nobody.
ANOTHER_DID = re.compile(
    rf"\b{ANOTHER}(?<!ly) (?:\w+ly |just |has )?(?:spent|(?(name)(?!)|paid)|bought|walked|ran|slept|worked)\b", re.I
)
EXCEPT = re.compile(
    r"\b(?:except(?: for| on)?|excluding|apart from|other than|not (?:counting|including)|without)\b", re.I
)
# These are not what their last or first word is by itself.
COMPOUNDS = re.compile(
    r"\b(?:(?:dog|cat|pet|bird|fish) food|coffee (?:table|machine|maker|grinder|mug)s?|gas bill|training)\b", re.I
)
NO_NAME = _stems("just also actually only today yesterday finally already then oops")
IDLE = _stems(
    """how much many far long total sum add up average altogether all overall spend spending money cost pay expenses
    time get take taken make do done log logged roughly approximately exactly around please tell show give know remind
    day week month year per each daily recently lately ever now since until between past last during earn income
    will u ok hey hi out stuff things items everything anything"""
)


@dataclass(frozen=True)
class Sum:
    units: frozenset[str]  # empty for money
    subjects: tuple[frozenset[str], ...]  # any one of them, with all of its terms
    is_income: bool = False
    whose: str = ""  # a term, if not the user's
    excluded: tuple[frozenset[str], ...] = ()

    def counts(self, quantity: Quantity, statement: str, speaker: str) -> bool:
        if not (quantity.unit in self.units if self.units else quantity.is_money):
            return False
        if not self.units and bool(EARNS.search(quantity.clause)) != self.is_income:
            return False
        if self.whose not in (terms(speaker) if self.whose and speaker else [_doer(ANOTHER_DID.search(statement))]):
            return False
        if any(_is_about(quantity.clause, subject) for subject in self.excluded):
            return False
        return not self.subjects or any(_is_about(quantity.clause, subject) for subject in self.subjects)


def sum_asked_for(question: str) -> Sum | None:
    if len(question) > 300 or not (ASKS.search(question) and (ADDS_UP.search(question) or PHRASE.search(question))):
        return None
    whose = _doer(ASKS_OF_ANOTHER.search(question))
    text = re.sub(r"\btotal (?=\w)", "", PHRASE.sub(" ", question), flags=re.I)
    text, *exceptions = EXCEPT.split(text)
    named = {UNITS[word] for word in re.findall(r"[a-z]{2,}", text.lower()) if word in UNITS} - CURRENCIES.keys()
    counted = re.search(r"\bhow many (\w+)", text, re.I)
    if named & {"hours", "minutes"} or TAKES_TIME.search(text):
        units = {"hours", "minutes"}
    elif named & {"km", "miles"} or re.search(r"\bhow far\b|\bdistance\b", text, re.I):
        units = {"km", "miles"}
    elif named - {"kg", "lb"}:  # weights are not added up
        units = named
    elif SPENDS.search(text) or EARNS.search(text) or re.search(r"\bhow much (?:on|for)\b", text, re.I):
        found = next(
            (found for found in SPENT_ON.finditer(text) if _subjects(found[found.lastindex or 0], whose)), None
        )
        subjects = _subjects(found[found.lastindex or 0], whose) if found else ()
        return Sum(frozenset(), subjects, bool(EARNS.search(text)), whose, _subjects(",".join(exceptions), whose))
    elif counted and not named:
        return Sum(frozenset(terms(counted[1])), (), whose=whose) if terms(counted[1]) else None
    else:
        return None
    rest = " ".join(word for word in re.findall(r"\w+|,", text) if word.lower() not in (*UNITS, "distance"))
    return Sum(frozenset(units), () if units == {"steps"} else _subjects(rest, whose), whose=whose)


def _doer(found: re.Match[str] | None) -> str:
    named = terms(found["relation"] or found["name"] or "other") if found else []
    return named[0] if named and named[0] not in NO_NAME else ""


def _subjects(words: str, whose: str) -> tuple[frozenset[str], ...]:
    phrases = (frozenset(terms(phrase)) - IDLE - {whose} for phrase in re.split(r",| and | or |&", words))
    return tuple(filter(None, phrases))


def _is_about(clause: str, subject: frozenset[str]) -> bool:
    """A single word covers others: "food" covers lunch, and "dog food" does not."""
    if len(subject) > 1:
        return subject <= set(terms(clause))
    said = set(terms(COMPOUNDS.sub(lambda found: found[0] if subject & _stems("dog cat pet bill") else "", clause)))
    return bool((subject | COVERS.get(min(subject), frozenset())) & said)
