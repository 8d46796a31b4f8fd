"""Cuts the few words around a label into tokens, so that a value keeps its symbols and loses its punctuation."""

import re
from itertools import islice
from typing import NamedTuple

from memory.text.secrets.findings import Finding

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_OUTSIDE = rf"\s{UNSPACED}，。、：；！？「」（）“”«»„—،\""
TOKEN = re.compile(
    rf"""['’]s\b|\[(?:secret|forgotten)\]|\*\*|[:=](?![=>])
    |(?<![A-Za-z\d])["'`“‘«„「][ ]?(?P<quoted>[^\s"`”“»」][^\n"`”“»」]{{0,120}}?)[ ]?["'`”’»“」](?![A-Za-z\d])
    |[{UNSPACED}]+|[^{_OUTSIDE}("'`,][^{_OUTSIDE}]*(?<![.,;:?)"'`’])(?<!\*\*)(?<!\*(?=\*))|\n|\S""",
    re.X,
)
REST = re.compile(rf"[^{_OUTSIDE}]*(?<![.,;:?)\"'`’])")
SENTENCE_ENDS = frozenset(".?!\n。？！")
PUNCTUATION = SENTENCE_ENDS | frozenset(",;()，、；（）،")


class Token(NamedTuple):
    start: int
    end: int
    text: str
    word: str  # in lower case, without the "!" that may end a sentence or a password
    quoted: bool

    def finding(self, certain: bool = True) -> Finding:
        return Finding(self.start, self.end, certain)


def tokens_after(text: str, start: int, reach: int = 200, most: int = 24) -> list[Token]:
    found = [_token(match) for match in islice(TOKEN.finditer(text, start, start + reach), most)]
    if found and found[-1].end == start + reach and (rest := REST.match(text, found[-1].end, found[-1].end + 4_000)):
        last = found.pop()
        whole = text[last.start : rest.end()]
        found.append(Token(last.start, rest.end(), whole, whole.lower(), False))
    return found


def tokens_before(text: str, end: int, reach: int = 100) -> list[Token]:
    """Nearest first."""
    found = list(map(_token, TOKEN.finditer(text, max(end - reach, 0), end)))
    return found[: 0 if end > reach else None : -1]  # the furthest may be half a word


def _token(match: re.Match[str]) -> Token:
    start, end = match.span("quoted" if match["quoted"] else 0)
    text = match["quoted"] or match[0]
    return Token(start, end, text, text.lower().rstrip("!") or text, bool(match["quoted"]))
