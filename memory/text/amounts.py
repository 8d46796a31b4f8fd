"""Reads the numbers that people report, each with its unit and the words that say what it was for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from memory.text.dates import NUMBERS, PHRASE
from memory.text.terms import stem

CURRENCIES = {
    "$": "$ usd us$ dollar dollars buck bucks",
    "£": "£ gbp quid",
    "€": "€ eur euro euros",
    "¥": "¥ jpy yen",
    "₹": "₹ inr rs rupee rupees",
    "A$": "a$ au$ aud",
    "C$": "c$ ca$ cad",
    "NZ$": "nz$ nzd",
    "R$": "r$ brl reais",
    **{code.upper(): code for code in "chf sek nok dkk kr pln czk zar mxn sgd hkd cny krw aed ngn".split()},
    **{name: name for name in "pesos rand yuan naira francs".split()},
}
MEASURES = {
    "steps": "step steps",
    "hours": "h hr hrs hour hours",
    "minutes": "min mins minute minutes",
    "km": "km kms kilometre kilometres kilometer kilometers",
    "miles": "mi mile miles",
    "kg": "kg kgs kilo kilos kilogram kilograms",
    "lb": "lb lbs",
    "calories": "cal cals kcal calorie calories",
    "litres": "l litre litres liter liters",
}
UNITS = {word: unit for unit, words in (CURRENCIES | MEASURES).items() for word in words.split()}
NO_CURRENCY = ""  # the unit of a bare price: "coffee 3.20"

_SIGNS = "|".join(sorted((re.escape(word) for word, unit in UNITS.items() if unit in CURRENCIES), key=len)[::-1])
QUANTITY = re.compile(
    rf"""(?<![\w:/.,#-])(?:(?P<sign>{_SIGNS})\ ?)?
    (?P<number>\d{{1,3}}(?:,\d{{3}}){{1,3}}(?:\.\d\d?)?|\d{{1,9}}(?:[.,]\d\d?)?|(?:{"|".join(NUMBERS)})\b
      |(?:half\ )?an(?=\ hour\b))(?![:/]?\d)
    (?P<thousands>k\b)?(?P<half>\ and\ a\ half)?(?:[ -]?(?P<unit>[$£€¥₹]|[a-z]+\b))?""",
    re.I | re.X,
)
CLAUSE_END = re.compile(r"[,;] | (?:and|plus|then|but|&|\+) ", re.I)
PAYS = re.compile(r"\b(?:spen[dt]|spending|paid|cost|costs|bought|came to|charged|bill)\b", re.I)
WEIGHS = re.compile(r"\b(?:weigh\w*|lost|gained|lift\w*|bench\w*|squat\w*|scales?)\b", re.I)
RUNS = re.compile(r"\b(?:ran|run|jog\w*|walk\w*|cycl\w*|rode|row\w*|hik\w*|swam)\b", re.I)
AFTER_A_PRICE = {"on", "for", "at", "in", "today", "yesterday", "this", "and"}
# A limit, a rate or a comparison is not something that happened.
NO_OCCASION = re.compile(r"(?:instead of|not|was going to be|rather than|down from|up from|budget of|goal of) $", re.I)
RATE = re.compile(r"k?(?: ?\w+)?? ?(?:/|\b(?:per|an?|each|every) )(?:day|night|week|month|year|hour)\b", re.I)
REPORTS = re.compile(r"\b(?:spent|paid|bought|walked|ran|cycled|swam|slept|worked|studied|logged)\b", re.I)


@dataclass(frozen=True)
class Quantity:
    value: Decimal
    unit: str  # a key of the tables above, or else the stem of the word that follows the number
    clause: str

    @property
    def is_money(self) -> bool:
        return self.unit in CURRENCIES or self.unit == NO_CURRENCY


def quantities(text: str) -> Iterator[Quantity]:
    undated = PHRASE.sub(lambda date: " " * len(date[0]), text)
    found = [(match, read) for match in QUANTITY.finditer(undated) if (read := _read(match, text))]
    for match, (value, unit) in found:
        alike = [other for other, (_, other_unit) in found if other_unit == unit]
        is_a_rate = RATE.match(text, match.end("number"))
        if not (is_a_rate or NO_OCCASION.search(text, max(match.start() - 20, 0), match.start())):
            yield Quantity(value, unit, _clause(text, match, alike))


def _read(match: re.Match[str], text: str) -> tuple[Decimal, str] | None:
    value, word = _value(match), (match["unit"] or "").casefold()
    if match["thousands"] and not match["sign"] and word not in UNITS and RUNS.search(text):
        return value, "km"  # "ran 5k"
    value *= 1000 if match["thousands"] else 1
    if match["sign"]:
        return value, UNITS.get(word) if UNITS.get(word) in CURRENCIES else UNITS[match["sign"].casefold()]  # type: ignore[return-value]
    if word in ("pound", "pounds"):
        return value, "lb" if WEIGHS.search(text) else "£"
    if word in UNITS:
        return value, UNITS[word]
    if word in ("am", "pm", "st", "nd", "rd", "th"):
        return None
    before = text[: match.start()].rstrip()
    has_cents = re.search(r"[.,]\d\d$", match["number"]) and not before.endswith(" at")
    if (has_cents or PAYS.fullmatch(before.rpartition(" ")[2])) and (not word or word in AFTER_A_PRICE):
        return value, NO_CURRENCY
    return (value, stem(word)) if word else None


def _value(match: re.Match[str]) -> Decimal:
    number = match["number"].casefold()
    if number[0].isdigit():
        value = Decimal(re.sub(r",(?=\d{3})", "", number).replace(",", "."))
    else:
        value = Decimal(NUMBERS.index(number) + 1 if number in NUMBERS else "0.5" if "half" in number else 1)
    return value + (Decimal("0.5") if match["half"] else 0)


def _clause(text: str, own: re.Match[str], alike: list[re.Match[str]]) -> str:
    """In "£3 on coffee and £8 on lunch", each has its own."""
    place = alike.index(own)
    before = list(CLAUSE_END.finditer(text, alike[place - 1].end("number"), own.start())) if place else []
    after = list(CLAUSE_END.finditer(text, own.end("number"), alike[place + 1].start())) if alike[place + 1 :] else []
    return text[before[-1].end() if before else 0 : after[-1].start() if after else len(text)]


def written(value: Decimal, unit: str) -> str:
    number = f"{value:,.2f}"
    if unit in CURRENCIES or unit == NO_CURRENCY:
        return f"{number} {unit}" if unit.isalpha() else unit + number
    return f"{number.rstrip('0').rstrip('.')} {unit}"
