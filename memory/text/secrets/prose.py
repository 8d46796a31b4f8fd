"""Secrets told in sentences. The less a value looks like a secret, the more plainly the sentence must point at it."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from itertools import dropwhile, takewhile

from memory.text.secrets import words
from memory.text.secrets.findings import MASK, Finding
from memory.text.secrets.formats import is_stand_in
from memory.text.secrets.labels import ANY_LABEL, Label, SecretSort
from memory.text.secrets.pins import code_at
from memory.text.secrets.plain_words import find_plain_words
from memory.text.secrets.tokenizer import PUNCTUATION, SENTENCE_ENDS, UNSPACED, Token, tokens_after, tokens_before
from memory.text.secrets.values import (
    FIELD_NAME,
    Look,
    describes,
    is_passphrase,
    is_password_shaped,
    is_unmistakable,
    look_of,
)

LONGEST_GAP = 8  # words between a label and its link
UNSPACED_LINK = re.compile(rf"[{UNSPACED}]{{0,10}}(?:是|为|為|成|成了|は|を|が|는|은|를|คือ)")
ACCOUNT = re.compile(r"user|login|wi-?fi|admin|mail|root", re.I)
YEAR = re.compile(r"(?:19|20)\d\d")
COPULAS = frozenset("is was as be ist als es como est comme é è come är 's ’s that's that’s for de это".split())
STANDS_FOR_LABEL = frozenset("it it's it’s its one that's that’s c'est c’est".split())
LISTING = frozenset([",", "and", "or"])
OFFERS = frozenset("use using try with enter type typed puse usé".split())
NO_OWNERS = words.GRAMMAR | words.OTHER_SUBJECTS
BEFORE_COPULA = words.FILLERS | {"that", ",", "-", "—"}
CLAIMING = words.OTHER_SUBJECTS | (words.PREPOSITIONS - OFFERS)  # a value after these belongs to something else


class Tie(IntEnum):
    """How a sentence ties a token to the label."""

    NONE = auto()
    LISTED = auto()  # the codes are y and x
    ADJACENT = auto()  # password x
    LOOSE = auto()  # the password I chose is x; I changed my password, it's x
    DIRECT = auto()  # the password for the router is x


def find_told(text: str, label: Label, *, briefly: bool = False) -> Iterator[Finding]:
    """The values that a sentence gives the label. `briefly` reads only the next few words."""
    after = tokens_after(text, label.end, most=3 if briefly else 24)
    if is_modifier(text, label, after):
        if label.sort == SecretSort.PASSWORD and text.startswith(" ", label.end):
            yield from _values_near(label._replace(sort=SecretSort.LOGIN), [], after)
        return
    before = [] if briefly else tokens_before(text, label.start)
    yield from _values_after(text, label, before, after)
    if found := _value_before(text, label, before):
        yield found
    if label.sort in (SecretSort.PASSWORD, SecretSort.KEY, SecretSort.LOGIN):
        yield from _values_near(label, before, after)


def is_modifier(text: str, label: Label, after: Sequence[Token]) -> bool:
    """Whether the label only describes another thing: "password manager", "password-protected", password_file."""
    following = [token.word for token in after[:2]]
    if following[:1] in (["reset"], ["change"]):
        return following[1:] not in (["to"], [":"])
    is_joined = re.match(r"[_./-][^\W\d]|[(\[@}|]|\d", text[label.end : label.end + 2])
    return bool(is_joined and label.word.isascii()) or bool(following and following[0] in words.COMPOUND_HEADS)


def _values_after(text: str, label: Label, before: Sequence[Token], after: Sequence[Token]) -> Iterator[Finding]:
    links = _links_for(label, before, after)
    gap: list[str] = []
    last: Finding | None = None
    for place, token in enumerate(after):
        if token.word in links or token.word in words.FILLERS or token.word in PUNCTUATION:
            gap.append(token.word)
            continue
        if last and token.start < last.end:
            continue
        tie = _tie_to_another(gap, links) if last else _tie(gap, label, links)
        found = None
        if tie != Tie.NONE:
            found = token.finding() if token.text == MASK else _judge(text, label, token, tie)
        if not found and tie == Tie.DIRECT and not last:
            link = next(word for word in reversed(gap) if word in links)
            found = find_plain_words(label, before, after[place:], link)
        if found and token.text != MASK:
            yield found
        gap, last = ([], found) if found else ([*gap, token.word], last)


def _tie_to_another(gap: Sequence[str], links: frozenset[str]) -> Tie:
    """After one value, a second: "x, y and z", "from x to y", "was x, the new one is y"."""
    if gap and (LISTING.issuperset(gap) or ("to" in links and list(gap) == ["to"])):
        return Tie.LISTED
    is_linked = bool(gap) and (gap[-1] in words.LINKS or gap[-1] == "now")
    return Tie.LOOSE if is_linked and len(gap) <= 6 and STANDS_FOR_LABEL.intersection(gap[-3:]) else Tie.NONE


def _links_for(label: Label, before: Sequence[Token], after: Sequence[Token]) -> frozenset[str]:
    """The words that can lead from this label to its value."""
    opening = takewhile(lambda token: token.word not in SENTENCE_ENDS, before[:6])
    nearby = {token.word for token in (*opening, *after[:10])}
    links = words.LINKS.intersection(token.word for token in after)
    links |= {token.word for token in after if UNSPACED_LINK.fullmatch(token.word)}
    if nearby & words.ENGLISH_CHANGES:
        links |= words.ENGLISH_CHANGE_LINKS
    if nearby & words.OTHER_CHANGES:
        links |= words.OTHER_CHANGE_LINKS
    if label.word in ("hasło", "haslo") or nearby & {"mój", "moje"}:
        links |= {"to"}
    return links | {"on"} if label.word.startswith("salasana") else links


def _tie(gap: Sequence[str], label: Label, links: frozenset[str]) -> Tie:
    """`gap` is the words between the label and the token."""
    passed_over = (
        {"\n", "le", "el", "il"} if label.sort in (SecretSort.PIN, SecretSort.CODE) else {"\n"}
    )  # "est le 4821"
    backwards = list(dropwhile(lambda word: word in words.FILLERS or word in passed_over, reversed(gap)))
    if not backwards:
        return Tie.ADJACENT if "\n" not in gap else Tie.NONE
    if backwards[0] not in links:
        if backwards in ([","], ["("], ["?"], ["of"], ["no"], [".", "no"]):
            return Tie.ADJACENT
        # Russian and others have no "is".
        has_no_copula = not label.word.isascii() and len(gap) <= 3 and not PUNCTUATION.intersection(gap)
        return Tie.ADJACENT if has_no_copula and gap[-1] not in NO_OWNERS else Tie.NONE

    def is_verbal(word: str) -> bool:
        is_change = word in words.CHANGES and backwards[0] in words.CHANGE_LINKS
        return word in links or word in words.FILLERS or is_change or word == "to"

    subject = list(dropwhile(is_verbal, backwards))[::-1]
    if not subject:
        return Tie.DIRECT
    if subject[-1] in STANDS_FOR_LABEL or STANDS_FOR_LABEL.intersection(backwards[: len(backwards) - len(subject)]):
        return Tie.LOOSE
    if subject[0] == subject[-1] == "," and len(subject) <= LONGEST_GAP:
        return Tie.LOOSE  # the PIN, if you need it, is x
    is_broken = any(word in SENTENCE_ENDS or (word in words.CONJUNCTIONS and word != "that") for word in subject)
    if is_broken or len(subject) > LONGEST_GAP:
        return Tie.NONE
    is_phrase = subject[0] in words.PREPOSITIONS and not any(
        word in PUNCTUATION or word in words.PRONOUNS or word in words.LINKS for word in subject
    )
    if is_phrase:
        return Tie.DIRECT
    is_compound = len(subject) == 1 and backwards[0] in ("is", "was") and not describes(subject[0])
    return Tie.NONE if is_compound or subject[-1] in words.OTHER_SUBJECTS else Tie.LOOSE


def _judge(text: str, label: Label, token: Token, tie: Tie) -> Finding | None:
    """The token, if it is the label's value. Plain words are judged elsewhere, unless they are quoted."""
    if is_stand_in(token.text) or (tie != Tie.DIRECT and FIELD_NAME.fullmatch(token.text)):
        return None
    look = Look.WORDS if " " in token.text else look_of(token.text)
    if tie == Tie.LISTED and look < (Look.NUMBER if label.sort == SecretSort.CODE else Look.MIXED):
        return None
    if (
        label.sort in (SecretSort.PIN, SecretSort.CODE, SecretSort.PASSWORD)
        and token.text[0].isdecimal()
        and look < Look.RANDOM
    ):
        is_a_count = label.sort == SecretSort.PASSWORD and tie != Tie.DIRECT and bool(YEAR.fullmatch(token.text))
        if not is_a_count and (found := code_at(text, token.start, label, linked=tie > Tie.ADJACENT)):
            return token.finding(found.certain) if token.end > found.end and not token.text.endswith("!") else found
    if label.sort == SecretSort.PASSWORD:
        is_value = look >= Look.MIXED or (look == Look.WORDS and token.quoted and _is_quoted_password(token, tie))
    elif label.sort == SecretSort.KEY:
        is_long = len(token.text) >= 20 and token.text.isalnum() and token.text.isascii()
        is_value = look == Look.RANDOM or (
            tie == Tie.DIRECT and (is_long or (look == Look.MIXED and len(token.text) >= 6))
        )
    elif label.sort == SecretSort.VAGUE:
        is_long = len(token.text) >= (16 if label.word == "key" else 12) and look == Look.RANDOM
        is_value = (
            is_long
            or is_unmistakable(token.text)
            or (look >= Look.MIXED and _is_short_for_password(text, label, token, tie))
        )
    else:
        is_value = label.sort == SecretSort.CODE and look >= Look.MIXED and tie != Tie.LOOSE and len(token.text) >= 6
    return token.finding() if is_value else None


def _is_short_for_password(text: str, label: Label, token: Token, tie: Tie) -> bool:
    is_told = tie == Tie.DIRECT and token.text[0].isalpha() and not token.text.isupper()  # unlike a pass's number
    return label.word == "pass" and (is_told or bool(ACCOUNT.search(text, max(label.start - 40, 0), label.start)))


def _is_quoted_password(token: Token, tie: Tie) -> bool:
    parts = token.word.split()
    if len(parts) > 1:
        is_message = ANY_LABEL.search(token.word) or describes(parts[-1])
        return is_passphrase(parts) or (tie == Tie.DIRECT and not is_message)
    return tie != Tie.LOOSE and len(token.word) >= 4 and not describes(token.word)


def _value_before(text: str, label: Label, before: Sequence[Token]) -> Finding | None:
    """In "x is my password" and "I use x as the PIN"."""
    phrase = list(takewhile(lambda token: token.word not in COPULAS and token.word not in PUNCTUATION, before[:5]))
    rest = before[len(phrase) :]
    if len(rest) < 2 or rest[0].word not in COPULAS or any(token.word in words.PREPOSITIONS for token in phrase):
        return None
    candidates = dropwhile(lambda token: token.word in BEFORE_COPULA, rest[1:])
    value, leading = next(candidates, None), next(candidates, None)
    if value is None or (leading and leading.word in CLAIMING):
        return None
    if rest[0].word in ("for", "de") and not (leading and leading.word in OFFERS):
        return None
    if found := _judge(text, label, value, Tie.DIRECT):
        return found
    is_owned = bool(phrase) and phrase[-1].word in ("my", "our")
    if (
        label.sort == SecretSort.PASSWORD
        and is_owned
        and look_of(value.text) == Look.WORDS
        and not describes(value.word)
    ):
        if rest[0].word == "as" and leading and leading.word in ("use", "using", "set", "chose", "picked"):
            return value.finding()
        return value.finding(False) if not leading or leading.word in PUNCTUATION else None
    return None


def _values_near(label: Label, before: Sequence[Token], after: Sequence[Token]) -> Iterator[Finding]:
    """What can only be a secret, wherever it stands, and the second half of "ana / hunter2"."""
    around = [*reversed(before), *after]
    for place, token in enumerate(around):
        if token.text.isalpha() or len(token.text) < 6:
            continue
        leading = [earlier.word for earlier in around[max(place - 2, 0) : place] if earlier.word not in words.LINKS]
        if leading and leading[-1] in words.OTHER_SUBJECTS and leading[-1] != "login":
            continue
        is_paired = leading[-1:] == ["/"] and token.start > label.start and label.sort != SecretSort.KEY
        is_offered = label.sort == SecretSort.PASSWORD and leading[-1:] == ["try"] and token.start > label.start
        if is_paired or is_offered:
            is_value = look_of(token.text) >= Look.MIXED
        else:
            is_value = is_password_shaped(token.text) if label.sort == SecretSort.LOGIN else is_unmistakable(token.text)
        if is_value and " " not in token.text:
            yield token.finding()
