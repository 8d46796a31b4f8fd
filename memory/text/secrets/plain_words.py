"""Decides whether the plain words after "my password is" are the password, or are said about it."""

from collections.abc import Sequence
from itertools import takewhile

from memory.text.secrets import words
from memory.text.secrets.findings import Finding
from memory.text.secrets.formats import is_stand_in
from memory.text.secrets.labels import ANY_LABEL, Label, SecretSort
from memory.text.secrets.tokenizer import PUNCTUATION, Token
from memory.text.secrets.values import IDENTIFIER, Look, describes, is_passphrase, look_of, may_describe

ENGLISH_LINKS = frozenset("is was be 's ’s to : are".split())
HAS_OTHER_SENSES = frozenset(["clave", "pwd", "pw", "mnemonic", "psk", "암호", "12 words", "24 words"])
CLOSERS = words.CONJUNCTIONS | frozenset("- – — です だ 입니다 예요 이에요 है".split())
SEED_WORDS = 12


def find_plain_words(label: Label, before: Sequence[Token], told: Sequence[Token], link: str) -> Finding | None:
    """`told` is what follows the link."""
    clause = list(takewhile(lambda token: token.word not in PUNCTUATION, told))
    if label.sort in (SecretSort.PASSWORD, SecretSort.PIN, SecretSort.CODE) and (dictated := _dictated(clause)):
        return dictated
    if label.sort != SecretSort.PASSWORD or link == "from":
        return None
    run = list(takewhile(lambda token: token.word not in words.GRAMMAR and _is_word(token), clause))
    is_phrase_label = "phrase" in label.word or label.word.endswith(("words", "mnemonic"))
    if (
        is_phrase_label
        and len(clause) >= SEED_WORDS
        and sum(token.word in words.GRAMMAR for token in clause) <= len(clause) // 4
    ):
        return Finding(clause[0].start, clause[-1].end)
    if (
        link == "="
        or label.word == "passwords"
        or not _is_subject(before, link)
        or (label.word in HAS_OTHER_SENSES and len(run) < 4)
    ):
        return None
    if link in ("is", "was") and len(clause) == 1 and clause[0].word in ("password", "changeme"):
        return clause[0].finding()
    if len(run) == 1 and len(clause) == 2 and clause[1].text.isdecimal() and not describes(run[0].word):
        return Finding(run[0].start, clause[1].end)  # Tulip 88
    ends_clause = len(run) == len(clause) or clause[len(run)].word in CLOSERS
    is_english = label.word.isascii() and link in ENGLISH_LINKS
    if not is_english and not ends_clause and not is_phrase_label:
        return None
    if is_passphrase([token.word for token in run]):
        # The lists know too few words of other languages to tell a passphrase from a sentence.
        is_jumble = len(run) >= 4 and not any(describes(token.word) for token in run)
        is_sure = (is_english or is_phrase_label or is_jumble) and (ends_clause or len(run) >= 4)
        return Finding(run[0].start, run[-1].end, is_sure)
    if not run or any(describes(token.word) for token in run) or ANY_LABEL.fullmatch(run[0].word):
        reads_as_one = len(clause) >= 4 and (is_phrase_label or clause[0].word == "i")
        reads_as_one = reads_as_one and sum(map(_is_said_of_passwords, clause)) <= len(clause) // 8
        return Finding(clause[0].start, clause[-1].end, False) if reads_as_one else None
    if link in words.CHANGE_LINKS and not ends_clause:
        return None  # I changed my password to appease the bank
    first = run[0]
    if link == ":" and (len(run) < len(clause) or IDENTIFIER.fullmatch(first.text)):
        return None  # a heading, or code
    if len(run) > 1 or len(first.word) < 4:
        return Finding(first.start, run[-1].end, False)
    is_capitalised = first.text[0].isupper() and not first.text.isupper()
    stands_out = (
        (is_capitalised and link != ":") or first.word.count("-") >= 2 or (label.word[0] > "ɐ" and first.word.isascii())
    )
    is_sure = stands_out or (ends_clause and is_english and not may_describe(first.word))
    return Finding(first.start, first.start + len(first.text.rstrip("!")), is_sure)


def _dictated(clause: Sequence[Token]) -> Finding | None:
    """Digits as speech recognition writes them: "four eight one six", "bluebell seven nine"."""
    opening = 1 if clause and _is_word(clause[0]) and not describes(clause[0].word) else 0
    digits = list(takewhile(lambda token: words.DIGIT_NAMES.issuperset(token.word.split("-")), clause[opening:]))
    count = sum(len(token.word.split("-")) for token in digits)
    return Finding(clause[0].start, digits[-1].end) if count + opening >= 3 else None


def _is_word(token: Token) -> bool:
    is_spelled = token.text[0].isalpha() and token.text[0] < "\u0590"  # the lists cover Latin, Greek and Cyrillic
    return is_spelled and not token.quoted and look_of(token.text) == Look.WORDS and not is_stand_in(token.text)


def _is_said_of_passwords(token: Token) -> bool:
    return token.word not in words.GRAMMAR and (describes(token.word) or not _is_word(token))


def _is_subject(before: Sequence[Token], link: str) -> bool:
    """False for "a password is ...", "the trouble with my password is ..." and "choosing the password is ..."."""
    phrase = [token.word for token in takewhile(lambda token: token.word not in PUNCTUATION, before[:5])]
    for place, word in enumerate(phrase):
        if word in words.INDEFINITE or word in ("best", "worst", "good", "forgot"):
            return word == "a" and not link.isascii()  # Portuguese for "the"
        if word in words.POSSESSIVES or word in words.ARTICLES:
            governing = phrase[place + 1] if place + 1 < len(phrase) else ""
            is_object = governing in words.PREPOSITIONS or governing.endswith("ing")
            return not is_object or link in words.CHANGE_LINKS
    return True
