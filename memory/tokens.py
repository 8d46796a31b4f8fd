"""Counts tokens without knowing the model, erring on the high side."""

import math

import regex

# Letters go several to a token. Digits, symbols, odd capitals and other scripts can each be a token or more.
PIECE = regex.compile(r"(?P<word>[A-Z]?[a-z]+)|(?P<space> +)|(?P<ascii>[\x00-\x7f])|[^\x00-\x7f]+")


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
            total += math.ceil(len(piece[0].encode(errors="replace")) * 2 / 3)
    return total
