"""Reads the numbers that people report, each with its unit and the words that say what it was for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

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
TENS = dict(zip("twenty thirty forty fifty sixty seventy eighty ninety".split(), range(20, 100, 10), strict=True))
SPELT = dict(zip(NUMBERS, range(1, 13), strict=True)) | {"fifteen": 15} | TENS
TIMES = {"k": 1_000, "grand": 1_000, "hundred": 100, "thousand": 1_000, "m": 10**6, "million": 10**6}
QUANTITY = re.compile(
    rf"""(?<![\w:/.,#-])(?:(?P<sign>{_SIGNS})\.?\ ?)?
    (?P<number>\d{{1,3}}(?:,\d\d\d?){{0,2}},\d{{3}}(?:\.\d\d?)?|\d{{1,3}}(?:\.\d{{3}}){{1,2}}(?:,\d\d)?
      |\d{{1,9}}(?:[.,]\d\d?)?|(?:(?:{"|".join(TENS)})[ -])?(?:{"|".join(SPELT)})\b
      |(?:half\ |quarter\ of\ )?an(?=\ hour\b))(?![:/.,]?\d)
    (?P<times>k\b|(?(sign)m\b|(?!))|\ (?:grand|hundred|thousand|million)\b)?(?P<half>\ and\ a\ half)?
    (?:[ -]?(?P<unit>[$£€¥₹]|[a-z]+\b))?
    (?P<rest>\ and\ a\ half\b|(?<=[hrs])\ ?(?P<minutes>[0-5]?\d)\ ?m(?:ins?)?\b)?""",
    re.I | re.X | re.A,
)
LONGEST = 1_000  # characters that are read
CLAUSE_END = re.compile(r"[,;.!] |\n| (?:and|plus|then|but|&|\+) ", re.I)
PAYS = re.compile(r"\b(?:spen[dt]|spending|paid|cost|costs|bought|came to|charged|bill)\b", re.I)
WEIGHS = re.compile(r"\b(?:weigh\w*|lost|gained|lift\w*|bench\w*|squat\w*|scales?)\b", re.I)
RUNS = re.compile(r"\b(?:ran|run|jog\w*|walk\w*|cycl\w*|rode|row\w*|hik\w*|swam)\b", re.I)
AFTER_A_PRICE = {"on", "for", "at", "in", "today", "yesterday", "this", "and"}
# A limit, a rate, an offer or a comparison is not something that happened.
NO_OCCASION = re.compile(
    r"(?:instead of|not|going to be|rather than|(?:down|up|reduced) from|(?:budget|goal|limit) (?:of|is)|quoted(?: me)?"
    r"|owes?(?: \w+)?|[,(] ?(?:was|normally|usually)|rrp) $",
    re.I,
)
RATE = re.compile(
    r"k?(?: ?\w+)?? ?(?:(?:/|\b(?:per|an?|each|every) )(?:day|night|week|month|year|hour)|daily|weekly|monthly)\b"
    r"| (?:off|discount|voucher|cheaper|budget)\b",
    re.I,
)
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
    text = text[:LONGEST]
    undated = PHRASE.sub(lambda date: " " * len(date[0]), text)
    found = [(match, read) for match in QUANTITY.finditer(undated) if (read := _read(match, text))]
    measured = [match for match, (_, unit) in found if unit in (*CURRENCIES, *MEASURES, NO_CURRENCY)]
    for match, (value, unit) in found:
        is_a_rate = RATE.match(text, match.end("number"))
        if not (is_a_rate or NO_OCCASION.search(text, max(match.start() - 20, 0), match.start())):
            yield Quantity(value, unit, _clause(text, match, measured) if match in measured else text)


def _read(match: re.Match[str], text: str) -> tuple[Decimal, str] | None:
    value, word, times = _value(match), (match["unit"] or "").lower(), (match["times"] or "").strip().lower()
    if times == "k" and not match["sign"] and word not in UNITS and RUNS.search(text):
        return value, "km"  # "ran 5k"
    value *= TIMES.get(times, 1)
    if match["sign"]:
        return value, UNITS[word] if UNITS.get(word) in CURRENCIES else UNITS[match["sign"].lower()]
    if word in ("pound", "pounds"):
        return value, "lb" if WEIGHS.search(text) or text.startswith(" of ", match.end()) else "£"
    if word in UNITS:
        return value + (Decimal(match["minutes"] or 30) / 60 if match["rest"] else 0), UNITS[word]
    if word in ("am", "pm", "st", "nd", "rd", "th"):
        return None
    before = text[: match.start()].rstrip().rpartition(" ")[2]
    has_cents = re.search(r"[.,]\d\d$", match["number"]) and before not in ("at", "by", "from", "until", "leaves")
    if has_cents or (PAYS.fullmatch(before) and (not word or word in AFTER_A_PRICE)):
        return value, NO_CURRENCY
    return (value, stem(word)) if word else None


def _value(match: re.Match[str]) -> Decimal:
    number = match["number"].lower()
    if number[0].isdigit():
        value = Decimal(re.sub(r"[.,](?=\d{3}|\d\d,\d{3}|\d\d,\d\d,)", "", number).replace(",", "."))
    elif number.endswith("an"):
        value = Decimal("0.5" if "half" in number else "0.25" if "quarter" in number else 1)
    else:
        value = Decimal(sum(SPELT[word] for word in re.split("[ -]", number)))
    return value + (Decimal("0.5") if match["half"] else 0)


def _clause(text: str, own: re.Match[str], every: list[re.Match[str]]) -> str:
    """In "£3 on coffee and £8 on lunch", and in "coffee 3.20 lunch 8.50", each has its own."""
    edges = [0]
    for one, following in pairwise(every):
        ends = list(CLAUSE_END.finditer(text, one.end("number"), following.start()))
        is_a_ledger = not one["sign"] and (one["unit"] or "").lower() not in UNITS
        edges.append(ends[-1].end() if ends else one.end("number") if is_a_ledger else -1)
    edges.append(len(text))
    place = every.index(own)
    start = next(edge for edge in edges[place::-1] if edge >= 0)
    return text[start : next(edge for edge in edges[place + 1 :] if edge >= 0)]


def written(value: Decimal, unit: str) -> str:
    number = f"{value:,.2f}"
    if unit in CURRENCIES or unit == NO_CURRENCY:
        return f"{number} {unit}" if unit.isalpha() else unit + number
    return f"{number.rstrip('0').rstrip('.')} {unit}"
