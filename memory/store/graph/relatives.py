"""Finds the people and pets that a statement places by their relation to someone: "my sister Ines"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory.models import EntityType
from memory.store.graph.fragments import Named
from memory.text.english import MONTHS, STOP_WORDS, WEEKDAYS
from memory.text.grammar.lexicon import ADVERB, AUXILIARY, PAST_VERB, PERSON, PREPOSITION
from memory.text.sentences import Span

NOT_NAMES = STOP_WORDS | {*MONTHS, *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS), "user", "ok", "pm"}
PETS = {"dog", "cat", "puppy", "kitten", "pet", "horse", "rabbit"}
NO_ONE_PERSON = {"family", "parent", "grandparent", "lead", "student", "client"}  # unless they are named
ENDED = {"ex", "former", "old", "previous", "last"}
BY_VERB = {"married": "spouse", "engaged": "fiance", "dating": "partner"}

_WORD = r"(?-i:[A-ZÀ-ÞĀ-ŽА-Я][^\W\d_]+(?:-[^\W\d_]+)?)"
_NAME = rf"(?:(?:Dr|Mr|Mrs|Ms|Miss)\.? )?{_WORD}(?: {_WORD})?"
_NAMES = rf"{_NAME}(?: \(\d+\))?(?:(?:,| and| &|, and) {_NAME}(?: \(\d+\))?){{0,5}}"
_ROLE = rf"(?:(?P<adjective>[\w-]+)[ -])??(?P<role>(?:step[ -]?|half[ -]|foster |god)?{PERSON}(?: in law)?+)(?![\w-])"
_CALLED = (
    rf"(?:(?:['’]s names? (?:is|are)|['’]s called|(?: is| are)? (?:called|named)) (?P<called>{_NAMES}|[a-z]{{3,}}\b)"
)
_THEN_NAMED = rf"{_CALLED}|(?:[,:]| is| are)? (?P<names>{_NAMES}))?"
_MY = r"\b(?:my|our|(?:the )?user['’]s)"
OWNED = re.compile(
    rf"(?:{_MY} (?:(?P<through>{PERSON})(?: (?P<via>{_NAME}))?['’]s )?|\b(?!user)(?P<owner>{_NAME})['’]s )"
    rf"{_ROLE}{_THEN_NAMED}",
    re.I,
)
HAD = re.compile(
    rf"^(?:i|we|(?:the )?user)(?:['’]?ve got| have got| have| has| got) (?:an?|one|two|three|four|five|\d) "
    rf"{_ROLE}{_THEN_NAMED}",
    re.I,
)
IS_MY = re.compile(rf"\b(?P<names>{_NAME})(?: is(?: now)?|['’]s|(?P<aside>,)) {_MY} {_ROLE}(?!['’]s)(?(aside),)", re.I)
WEDDED = re.compile(
    rf"^(?:i|(?:the )?user)(?: am|['’]?m| is| got)(?: happily| now)? "
    rf"(?P<verb>(?a:married|engaged)(?= to )|(?a:dating))(?: to)? (?P<names>{_NAME})",
    re.I,
)
GIVES = re.compile(r"\b(?:g[ia]ve|giving|bought|buy|got|get|taught|teach|made|sent|fed|read|show(?:ed)?) $", re.I)
IS_NO_NAME = re.compile(
    r" is (?:\w+(?:sh|ian|ese|ic|can|ch)|Greek|Thai|Swiss|German|Muslim|Hindu|Sikh|Type|\w+ [A-Z]?\d)$"
)
# After these the role is a person. After a noun it is not: "my dog walker", "my baby shower".
ENDS_THE_PHRASE = re.compile(
    rf"\s*(?:$|[^\w\s])| (?:{AUXILIARY}|{ADVERB}|{PAST_VERB}|{PREPOSITION}|and|who|[a-z]+s|\w+n['’]?t)\b", re.I
)


class Relative(NamedTuple):
    of: Named
    role: str  # such as "sister" or "former_manager"
    person: Named
    span: Span
    is_said_plainly: bool = False  # the relation is all that the statement says


def relatives_in(text: str, me: Named, my: str) -> Iterator[Relative]:
    """`my` stands before the role of someone who has no name: "my", or "Ana's"."""
    taken: list[Span] = []
    for found in (match for pattern in (WEDDED, HAD, IS_MY, OWNED) for match in pattern.finditer(text)):
        span, parts = Span(*found.span()), found.groupdict()
        if any(map(span.overlaps, taken)) or not (read := _read(found, text)):
            continue
        taken.append(span)
        role, names = read
        owner, whose = me, my
        if parts.get("through"):
            through = _singular(parts["through"].lower())
            owner = _named(parts["via"], f"{my} {through}", through)
            whose = f"{my} {through}'s"
            yield Relative(me, through, owner, Span(span.start, span.start))
        elif parts.get("owner"):
            if parts["owner"].lower() in NOT_NAMES:
                continue
            owner, whose = Named(parts["owner"], EntityType.PERSON), f"{parts['owner']}'s"
        is_plain = found.re is not OWNED or bool(parts["called"]) or bool(re.search(r" (?:is|are) ", found[0]))
        for name in names or [""]:
            yield Relative(owner, role, _named(name, f"{whose} {role.replace('_', ' ')}", role), span, is_plain)


def _read(found: re.Match[str], text: str) -> tuple[str, list[str]] | None:
    parts = found.groupdict()
    written = (parts.get("role") or BY_VERB[parts["verb"].lower()]).lower()
    role, adjective = _singular(written), (parts.get("adjective") or "").lower()
    listed = parts.get("called") or parts.get("names") or ""
    names = [name for name in re.findall(_NAME, listed) or listed.split() if name.split()[0].lower() not in NOT_NAMES]
    names = [name[0].upper() + name[1:] for name in names][: None if role != written else 1]
    if adjective in STOP_WORDS | {"future", "imaginary", "fictional", "dream"} or re.fullmatch(PERSON, adjective):
        return None
    # "My mum called Vodafone", "I gave my son Calpol"
    is_an_object = " called " in found[0] and not re.search(r"(?:is|are|['’]s) called ", found[0])
    if found.re is OWNED and (is_an_object or (listed and GIVES.search(text, 0, found.start()))):
        return None
    # "My wife is Danish" and "my son is Autistic" name nobody. Neither does "my sister is Tom's boss".
    if parts.get("names") and (text.startswith(("'s", "’s"), found.end()) or IS_NO_NAME.search(found[0])):
        return None
    if not names and (
        role != written
        or role in NO_ONE_PERSON
        or found.re is IS_MY
        or listed
        or not ENDS_THE_PHRASE.match(text, found.end())
    ):
        return None
    return ("former_" if adjective in ENDED and (adjective, role) != ("old", "friend") else "") + role.replace(
        " ", "-"
    ), names


def _singular(role: str) -> str:
    if role in ("kid", "kids", "children"):
        return "child" if role != "kid" else role
    return role[:-1] if role.endswith("s") and not role.endswith("ss") else role


def _named(name: str | None, alias: str, role: str) -> Named:
    kind = EntityType.CONCEPT if role.removeprefix("former_") in PETS else EntityType.PERSON
    return Named(name, kind, alias) if name else Named(alias, kind)
