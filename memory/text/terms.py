"""Turns text in any script into the terms of the keyword index."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex
import Stemmer

from memory.text.english import BASE_FORMS, FILLERS, STOP_WORDS

LONGEST_TERM = 64

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]++"
TOKEN = regex.compile(
    rf"(?P<unspaced>[[{UNSPACED}]--\p{{P}}]++)|{_WORD}(?:[-_.@+/:']{_WORD})*+(?:\+\+|#)?|\p{{Emoji_Presentation}}",
    regex.V1,
)
ASCII_TOKEN = re.compile(r"[a-z0-9]++(?:[-_.@+/:'][a-z0-9]++)*+(?:\+\+|#)?")  # the same, several times faster
JOINERS = regex.compile(r"[-_.@+/:#]+")
CODE = regex.compile(r"[_.@+#]|\d.*[\p{L}/:-]|\p{L}.*\d|\d{5}")
CLITIC = regex.compile(r"'(?:s|re|ve|ll|d|m)$")
HAN = regex.compile(r"\p{Han}")
CYRILLIC = regex.compile(r"\p{Cyrillic}")
# In Thai, Japanese and Indic scripts a mark makes another letter, and so does the breve of й.
ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])(?!(?<=и)\u0306)\p{Mn}+|\ufe0f")
# Normalising sorts a run of marks in quadratic time. Unicode's stream-safe form allows 30, as no language needs more.
STACKED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "‐": "-", "\u00ad": ""}
)


def fold(text: str) -> str:
    """Without case, accents or width."""
    if text.isascii():
        return text.lower()
    text = STACKED_MARKS.sub(r"\1", text)
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", text).casefold())
    return unicodedata.normalize("NFC", ACCENTS.sub("", apart)).translate(PLAIN_LETTERS)


def terms(text: str) -> list[str]:
    found: list[str] = []
    if (text := fold(text)).isascii():
        for token in ASCII_TOKEN.findall(text):
            found += _word_terms(token) if len(token) > LONGEST_TERM else _cached_word_terms(token)
        return found
    for match in TOKEN.finditer(text):
        token = match[0]
        if match["unspaced"]:
            found += _unspaced_terms(token)
        else:
            # Only short tokens repeat enough to be worth keeping.
            found += _word_terms(token) if len(token) > LONGEST_TERM else _cached_word_terms(token)
    return found


def is_code(term: str) -> bool:
    """An address, a version or a serial number: something that is either matched exactly or not at all."""
    return len(term) > 3 and bool(CODE.search(term)) and not regex.fullmatch(r"\d+(st|nd|rd|th|s|am|pm)", term)


def _unspaced_terms(run: str) -> list[str]:
    if len(run) == 1:
        return [run]
    # Many Chinese and Japanese words are a single character.
    return [first + second for first, second in pairwise(run)] + HAN.findall(run)


def _word_terms(token: str) -> tuple[str, ...]:
    return tuple(map(_bounded, _split_word(CLITIC.sub("", token))))


_cached_word_terms = lru_cache(maxsize=20_000)(_word_terms)


def _split_word(token: str) -> Iterator[str]:
    if token.endswith("n't"):
        return
    token = regex.sub(r"^v(?=\d+\.\d)", "", token)
    parts = [part for part in JOINERS.split(token.replace("'", "")) if part]
    if parts != [token] and CODE.search(token[: 4 * LONGEST_TERM]):
        yield token
    for part in parts:
        if part not in STOP_WORDS:
            yield stem(part) if part.isalpha() else part


def stem(word: str) -> str:
    # A stemmer is not safe to share between threads, and is cheap to make.
    stemmer = Stemmer.Stemmer("russian" if CYRILLIC.match(word) else "english", 0)
    return stemmer.stemWord(BASE_FORMS.get(word, word))


def _bounded(term: str) -> str:
    if len(term) <= LONGEST_TERM:
        return term
    return "#" + hashlib.blake2b(term.encode(), digest_size=12).hexdigest()


def fingerprint(text: str, *qualifiers: str) -> int:
    """Equal for texts that differ only in case, accents, punctuation and filler words."""
    words = [word.strip(""".,!?;:"'()…。！？“”«»""") for word in fold(text).split()]
    # A lone or final "a" is a value, as in "blood type A".
    kept = [word for word in words[:-1] if word and word not in FILLERS] + words[-1:]
    digest = hashlib.blake2b("\0".join([" ".join(kept), *qualifiers]).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
