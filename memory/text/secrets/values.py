"""Judges a value by its looks, whatever points at it."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto

from memory.text.secrets.words import DESCRIPTIONS, GRAMMAR

LONGEST_JUDGED = 200  # characters of a value


class Look(IntEnum):
    HARMLESS = auto()  # a placeholder, an expression, a path, a date, the name of an algorithm
    WORDS = auto()  # swordfish, blue-moon
    NUMBER = auto()
    MIXED = auto()  # hunter2, which could as well be a user's name
    RANDOM = auto()  # Hunter2!x, 9f86d081884c7d65


PLACEHOLDER = re.compile(
    r"""\[(?:secret|forgotten)\]|\$\{|\{\{|^\$\(|^<[^>]*(?:>|$)|^\{[\w.\[\]'"]*\}|^\[[\w -]*\]$|^%\(?\w+[%)]|^%\w$
    |^\$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+|\d)(?:$|[-./\[])
    |^[:@!&*][A-Za-z_.]+$|\*{3}|•{3}|\.{3}|…|^\W*$
    |(?i:(?<![a-z0-9])x{4,}(?![a-z0-9])|(?<![a-z])(?:your|insert|replace|enter|paste)[-_ ]\D*$
      |^your[a-z]+$|[-_ ]here$
      |redacted|placeholder|^(?:change[-_]?(?:me|it|this)|todo|tbd|n/a|example|dummy|sample|x+)$)""",
    re.X,
)
EXPRESSION = re.compile(
    r"""# a call or an index:
    [A-Za-z_][A-Za-z_.:>?-]*(?:\d{1,3}[A-Za-z_.]*)?(?:(?!\(\d{4}|<\d)[(\[<](?:$|[\w'"`)\]{$(\[*-])|!\()
    |(?:[a-z_]\w*\.)+[a-z_]\w*\(  # a method
    |[A-Za-z_]+\d{0,2}(?:(?:\??\.|::|->)[A-Za-z_]+\d{0,2})+!?$  # an attribute, a file or a host
    |[A-Z]+\d{0,2}(?:_[A-Z]+\d{0,2}|_\d)+$  # a constant
    |[(\[{]|--?[a-z][a-z-]*(?:=|$)|(?:[A-Za-z_]{3,}|[a-z]\w*_\w+)=(?:$|[^=])|[a-z]{1,2}=[a-z_]{3}""",
    re.X,
)
WELL_KNOWN = re.compile(
    r"""[a-z][\w+.-]*://.*|(?:arn|urn):.*|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}|(?:~|\.{1,2})?(?:/[\w.@-]{1,24})+/?
    |[a-z]:\\.*|[$€£]\d[\d,.]*[km]?(?:/\w+)?|(?-i:[a-z][a-z\d_.-]{0,23}(?:/[a-z\d_.-]{1,24})+)
    |[\w./-]+\.(?:txt|json|ya?ml|toml|env|pem|key|pub|py|js|ts|md|cfg|conf|ini|kdbx|pdf|xlsx?|csv|zip|png|jpe?g|html|log|com|org|net|io)
    |v?\d{1,4}(?:[./:,-]\d{1,4}){1,5}|\d{4}-\d\d-\d\dT[\d:.+Z-]+|[~<>$€£\#]?\d+(?:[.,]\d+)?[%+]?(?<!^\d{4})(?<!\d{5})|[a-z-]+[=@~^<>]{1,2}v?\d+(?:\.\w+)+
    |\d+(?:[.,-]\d+)?[+-]?(?:st|nd|rd|th|[ap]m|[kmg]b|[mck]m|[smhdkx]|ms|min|sec|(?:bit|byte|char|character|digit|letter|word
      |minute|hour|day|week|month|year|factor|step)s?|stellig\w*)(?:-\w+)?
    |(?:(?:hmac|sha|md|aes|rsa|des|utf|base|argon|pbkdf|oauth|wpa|fido|hs|rs|es|ed|x|pkcs|tls|ssl|ipv|iso|rfc|http
      |auth|int|uint|chacha|cve|gpio)-?\d+(?:id|i|d)?(?:-[a-z\d]{1,10}){0,2})
    |(?:win|windows|office|python|keepass)\d{1,3}|\w+-(?:only|based|encoded|encrypted|hashed|compatible|specific)
    |1password|2fa|k8s|i18n|(?-i:[A-Z]{2,6}-\d{1,6})""",
    re.I | re.X,
)
SYMBOL = re.compile(r"[!@#$%^&*?+~=|€£§]")
CODE_MARKS = re.compile(r"""[\s()\[\]{}<>"'`\\|]|=[^=]|://|^[#$€£]\d|^#[\da-fA-F]+$""")
PASSWORD_SYMBOL = re.compile(r"[!@#$%&*?]")
RUN = re.compile(r"\d+|[^\W\d_]+")
HUMP = re.compile(r"[a-z][A-Z]")
IDENTIFIER = re.compile(r"[a-z]+\d?(?:_[a-z]+\d?)+|[a-z]+(?:[A-Z][a-z]+)+|(?:[A-Z][a-z]+)+(?:Str|String|Field|Type)")
FIELD_NAME = re.compile(r"(?:[a-z]+_)*(?:password|passwd|pwd?|token|key)[12]")  # as in a form that asks twice
HEX = re.compile(r"(?:0x)?[\da-f-]+", re.I)
# Participles and adverbs, in English and then in German, Dutch and the Romance and Slavic languages.
INFLECTED = re.compile(
    r"\w{2,}(?:[^e]ed|ly|(?<![^aeiou]l)ing)"
    r"|(?:ge|ver)\w{3,}(?:t|en|d)|\w{3,}(?:iert|ad[ao]|id[ao]|at[ao]|ut[ao]|ée?|ment|mente)"
)
ADJECTIVE = re.compile(
    r"\w{2,}(?:ous|ful|less|[ai]ble|ive|ic|al|(?<!f)ish|[ae]nt|ary|ory|est|proof|like|ig|lich|isch)|un\w{4,}"
)


def look_of(value: str) -> Look:
    """Classify a value that has no spaces in it."""
    value = value[:LONGEST_JUDGED]
    if value.isdecimal():
        return Look.NUMBER
    if PLACEHOLDER.search(value) or EXPRESSION.match(value) or WELL_KNOWN.fullmatch(value):
        return Look.HARMLESS
    runs = RUN.findall(value)
    numbers = sum(run.isdecimal() for run in runs)
    if numbers == len(runs):
        return Look.MIXED if len(value) >= 6 else Look.HARMLESS
    if not numbers:
        if len(value) >= 8 and len(HUMP.findall(value)) > len(value) / 4:
            return Look.RANDOM
        return Look.MIXED if len(value) >= 5 and SYMBOL.search(value.rstrip("!?")) else Look.WORDS
    if len(value) >= 7 and SYMBOL.search(value.rstrip("!") if value.islower() else value):
        return Look.RANDOM
    if len(value) >= 8 and (numbers >= 3 or (numbers == 2 and len(runs) >= 4) or len(max(runs, key=len)) >= 20):
        return Look.RANDOM
    return Look.MIXED if len(value) >= 4 else Look.HARMLESS


def is_unmistakable(value: str) -> bool:
    """Whether it is so like a password that a label anywhere near is enough. Hashes and ids are not."""
    has_both_cases = not value.islower() and not value.isupper()
    return (
        any(map(str.isdecimal, value))
        and not CODE_MARKS.search(value)
        and look_of(value) == Look.RANDOM
        and bool(SYMBOL.search(value) or (has_both_cases and not HEX.fullmatch(value)))
    )


def is_password_shaped(value: str) -> bool:
    """Whether it has all that a sign-up form asks for, which is enough even where only logging in is mentioned."""
    if value.islower() or value.isupper() or "/" in value or not PASSWORD_SYMBOL.search(value):
        return False
    is_exclaimed_name = value[0].islower() and not PASSWORD_SYMBOL.search(value.rstrip("!"))  # iPhone15!
    return not is_exclaimed_name and is_unmistakable(value)


def describes(word: str) -> bool:
    """Whether it reads as something said about a password: "stolen", "case-sensitive", "not"."""
    word = word.lower()
    parts = re.split("[-/]", word)
    if len(parts) > 2 and not GRAMMAR.intersection(parts):
        return False  # correct-horse-battery
    return word.endswith(("'s", "’s")) or any(
        part in GRAMMAR or part in DESCRIPTIONS or INFLECTED.fullmatch(part) for part in parts
    )


def may_describe(word: str) -> bool:
    return bool(ADJECTIVE.fullmatch(word.lower()))


def is_passphrase(words: Sequence[str]) -> bool:
    """Whether these are three or more words with no grammar to them: "correct horse battery staple"."""
    if len(words) < 3 or any(word.lower() in GRAMMAR for word in words):
        return False
    described = sum(map(describes, words))
    if describes(words[0]):  # as a sentence about the password would begin
        return described <= len(words) // 4 or (described == 1 and words[0].lower() == "correct")
    return described <= (len(words) // 2 if len(words) > 3 else 1)
