"""What people often ask to forget by a name that the fact itself lacks: "my address" for "I live at 12 Elm Street"."""

import re
from typing import NamedTuple

from memory.text.terms import terms


class Topic(NamedTuple):
    asked: re.Pattern[str]  # the whole description
    told: re.Pattern[str]  # anywhere in a sentence
    terms: frozenset[str]  # a sentence that tells it has one of these


def _topic(names: str, asked: str, told: str, words: str) -> Topic:
    return Topic(
        re.compile(rf"(?:(?:my|our) )?(?:{names})|{asked}", re.I), re.compile(told, re.I), frozenset(terms(words))
    )


TOPICS = [
    _topic(
        "(?:home )?add?ress?|location|city|town|home(?: ?town)?",
        r"where (?:i|we) (?:live|stay|am based|are based)|where i['’]?m based",
        r"\b(?:liv(?:e[sd]?|ing)|based|settled|resid\w+)(?: now| here)? (?:in|at|on|near|outside)\b"
        r"|\b(?:mov|relocat)(?:ed|ing)(?: back| house| over)? to\b|\bwhere (?:do you|are you) (?:live|based)"
        r"|\b(?:my|our|your|user['’]s|home|new|old|postal) (?:address|city|home ?town)\b|^address(?::| is)",
        "live based settled reside moved relocated address city hometown town",
    ),
    _topic(
        "job|work|employer|workplace|occupation|profession",
        r"where i work|who i work for|what i do(?: for (?:a living|work))?",
        r"\bwork(?:s|ed|ing)?(?: now)? (?:at|for|as|in)\b|\b(?:my|your|user['’]s|new|a) (?:job|employer|occupation)\b"
        r"|\b(?:employed|hired) (?:at|by|as)\b|\bwhere do you work\b",
        "work job employer occupation hired",
    ),
    _topic(
        "(?:full |real |first )?name",
        r"what i['’]?m called|who i am",
        r"\b(?:my|your|user['’]s) (?:\w+ )?name\b|^name(?::| is)|\bi(?:['’]?m| am) called\b|\bcall me (?-i:[A-Z])",
        "name called",
    ),
    _topic(
        "age|birthday|date of birth|birth ?date|dob",
        r"how old i am|when i was born",
        r"\b(?:birthday|date of birth|dob|born (?:on|in)|years old|how old are you)\b|\b(?:my|your) age\b",
        "birthday birth dob born old age",
    ),
    _topic(
        "(?:phone|mobile|cell|telephone)(?: phone)? number|mobile",
        r"how to (?:call|phone|ring) me",
        r"\b(?:phone|mobile|cell|telephone) (?:number|no)\b|\b(?:my|your) (?:number|mobile|cell|phone)\b.{0,12}\d{3}"
        r"|\b(?:call|ring|text|reach) me (?:on|at) \+?\d{3}",
        "phone mobile cell telephone number call ring text reach",
    ),
    _topic(
        "medications?|medicines?|meds|prescriptions?|pills",
        r"what (?:medications?|meds|pills) i(?: take|['’]?m on| am on)",
        r"\b(?:medications?|medicines?|meds|prescri\w+|pills?|tablets|\d+ ?mg"
        r"|(?:tak(?:e|es|ing)|on) \w+(?:ine|in|ol|pril|pam|pram|zole|artan|one))\b",
        "medication medicine meds prescribed prescription pill tablets mg take",
    ),
    _topic(
        "salary|income|pay|wages?",
        r"(?:what|how much) i (?:earn|make)",
        r"\b(?:salary|income|wages?|earn(?:s|ed|ing)?)\b|\b(?:makes?|paid) \W?\d\S* (?:a|per) (?:year|month|hour)",
        "salary income wage earn make paid",
    ),
]


def topic_of(description: str) -> Topic | None:
    return next((topic for topic in TOPICS if topic.asked.fullmatch(description)), None)
