"""Messages of a few words that the tagger passes over, though a profile would be wrong without them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memory.reader.greetings import GERMAN_WHEREABOUTS, HELLO
from memory.reader.networks import vocabulary
from memory.reader.windows import Utterance
from memory.text.grammar.lexicon import DIET, any_of
from memory.text.sentences import Span
from memory.text.terse import NO_NAME, without_shorthand

LONGEST = 120  # characters
RARE = 3  # tokens
# "It's …" gives a name only after a greeting.
INTRODUCTION = re.compile(
    rf"(?P<greeting>(?:(?:{HELLO})[,.! ]{{1,3}}){{1,3}})?"
    r"(?P<words>(?:i['’]?m|myself|(?(greeting)it['’]?s|(?!))) (?P<after>[^\W\d_]+)|(?P<before>[^\W\d_]+) here)[.!]*\s*",
    re.I,
)
# All of a message, such as "coeliac n lactose intolerant btw".
INTOLERANT = r"(?:lactose|gluten|dairy|wheat|fructose)[ -]intolerant"
VITAL_CONDITION = rf"(?:asthmatic|epileptic|co?eliac|(?:type \w+ )?diabetic|{INTOLERANT}|{DIET})"
ONLY_CONDITIONS = re.compile(
    rf"(?:(?:btw|fyi|also|oh and|im) )?(?P<words>{VITAL_CONDITION}(?:(?:,| and| n| &) {VITAL_CONDITION}){{0,4}})"
    r"(?:,? (?:btw|fyi|too|here|lol|smh|sadly|unfortunately))*[^\w?]*",
    re.I,
)
# All of a message, such as "dont use bullet points" or "metric units only pls".
STYLE = any_of(
    """bullets?(?: points)?, emojis?, markdown, jargon, em[ -]?dashes, headings, tables, metric(?: units)?, celsius,
    imperial(?: units)?, fahrenheit, (?:british|american|uk|us) (?:spelling|english), plain (?:text|english)"""
)
ONLY_A_STYLE = re.compile(
    rf"(?P<words>(?:(?:please|pls|plz) )?(?:(?:don['’]?t use|do not use|stop using|no|only use) {STYLE}|{STYLE} only)"
    r"(?:,? (?:please|pls|plz))?)[^\w?]*",
    re.I,
)
IN_PASSING = re.compile(r"\b(?:btw|fyi|im)\b", re.I)


class Fragment(NamedTuple):
    span: Span
    sentence: str  # what it stands for
    sort: str


def find_fragment(text: str, before: Sequence[Utterance], *, is_kept: bool) -> Fragment | None:
    """`is_kept` says that the tagger found a statement in it. It may still have missed that it is a name."""
    if len(text) > LONGEST:
        return None
    if (told := INTRODUCTION.fullmatch(text)) and (name := _name_given(told)):
        return Fragment(Span(*told.span("words")), f"I'm {name}.", "fact")
    if is_kept or (before and not IN_PASSING.search(text)):  # it may be about a recipe, a guest or one reply
        return None
    if told := ONLY_CONDITIONS.fullmatch(text):
        return Fragment(Span(*told.span("words")), f"I'm {without_shorthand(told['words'])}.", "fact")
    if told := ONLY_A_STYLE.fullmatch(text):
        return Fragment(Span(*told.span("words")), f"From now on, {told['words']}.", "instruction")
    return None


def _name_given(introduction: re.Match[str]) -> str:
    """With its capital. The vocabulary has a name whole only with one, and a rare name not at all."""
    word = introduction["after"] or introduction["before"]
    if NO_NAME.fullmatch(word) or GERMAN_WHEREABOUTS.match(introduction["words"]):
        return ""
    if word.istitle() and introduction.start("before") != 0:  # a phone capitalises any first word
        return word
    small, capital = _tokens(word.lower()), _tokens(word.title())
    is_sure = introduction["words"].lower().startswith("myself")  # unlike "im skint"
    is_rare = small >= RARE - is_sure and bool(re.search("[aeiouy]", word))
    return word.title() if capital < small or (capital == small and is_rare) else ""


def _tokens(word: str) -> int:
    return len(vocabulary().tokenizer.encode(word, add_special_tokens=False).ids)
