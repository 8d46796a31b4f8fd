"""Counts tokens without knowing the model, erring on the high side."""

import math
import re

# Each byte as "a" or "A" for a letter, "." for a digit, a symbol or a line's end, and otherwise a space.
SHAPES = bytes(
    ord("a" if char.islower() else "A" if char.isupper() else " " if char == " " else ".")
    for char in map(chr, range(128))
).ljust(256)
INDENT = re.compile(r"(?<= ) {1,4}")
LONG_WORD = re.compile(r"[A-Z][a-z]{15,}|(?<![a-z])[a-z]{16,}")
OTHER_SCRIPT = re.compile(r"[^\x00-\x7f]+")
LONGEST_TOKEN = 10  # characters; no text averages more
GAP = " [...] "


def count_tokens(text: str) -> int:
    """Letters go five to one, and a capital starts anew. Digits and symbols are one each, and a lone space none."""
    shape = text.encode(errors="surrogatepass").translate(SHAPES).replace(b"A", b" a")
    total = shape.count(b".") + len(shape.replace(b".", b" ").replace(b"aaaaa", b"a ").split())
    if "  " in text:
        total += len(INDENT.findall(text))
    if b"a" * 16 in shape:  # no dictionary has such words whole
        total += sum(math.ceil(len(word) / 1.5) - math.ceil(len(word) / 5) for word in LONG_WORD.findall(text))
    if not text.isascii():
        total += sum(math.ceil(len(run.encode(errors="replace")) * 3 / 4) for run in OTHER_SCRIPT.findall(text))
    return total


def shorten(text: str, budget: int) -> str:
    """Its beginning and end, within the budget. A long text tends to make its point at one or the other."""
    if len(text) <= budget * LONGEST_TOKEN and count_tokens(text) <= budget:
        return text
    best, fits, too_long = "", 0, min(len(text), budget * LONGEST_TOKEN)
    while too_long - fits > 1 + fits // 50:
        size = (fits + too_long) // 2
        shortened = text[: size - size // 3] + GAP + text[len(text) - size // 3 :]
        if count_tokens(shortened) <= budget:
            best, fits = shortened, size
        else:
            too_long = size
    return best
