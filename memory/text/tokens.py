"""Counts tokens without knowing the model, erring on the high side."""

import math

import regex

# Letters go several to a token. Digits, symbols, odd capitals and other scripts can each be a token or more.
PIECE = regex.compile(r"(?P<word>[A-Z]?[a-z]+)|(?P<space> +)|(?P<ascii>[\x00-\x7f])|[^\x00-\x7f]+")
LONGEST_TOKEN = 10  # characters; no text averages more
GAP = " [...] "


def count_tokens(text: str) -> int:
    total = 0
    for piece in PIECE.finditer(text):
        size = piece.end() - piece.start()
        if piece["word"]:
            total += math.ceil(size / 5) if size <= 15 else math.ceil(size / 1.5)
        elif piece["space"]:
            total += math.ceil((size - 1) / 4)
        elif piece["ascii"]:
            total += 1
        else:
            total += math.ceil(len(piece[0].encode(errors="replace")) * 3 / 4)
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
