"""Damages a valid input at random, so that most of it still reaches the parser's depths."""

import json
from copy import deepcopy

LONG = "".join(chr(0x4E00 + number * 7 % 20_000) for number in range(3_000))  # does not compress to fit an index
AWKWARD = [
    *(None, True, False, 0, -1, 0.5, 7, 2**31, 2**63, 10**400, 1e308, float("inf"), float("nan")),
    *("", " ", "*", "x", "1", "-1", "²", "١", "\x00", "a\ud83d", "İſ", "%s {0} \\", "a=b", LONG),
    *("user", "assistant", "tool", "excerpt", "superseded", "[forgotten]", "0" * 32),
    *("0001-01-01", "1000-01-01T00:00+23:59", "9000-12-31", "9999-12-31T23:59:59-23:00", "2024-02-30", "03/04/2024"),
    *("1 May 2024 10:00 +9999", "1e400", "2024-05-08T12:00+00:00:30"),
    *([], [[]], [None], [1], ["x"], [{}], {}, {"": ""}, {"\x00": "\ud83d"}, {"a": {"b": [1]}}),
]
PIECES = [
    *(bytes([sign]) for sign in b"\x00\xff\n\r\t \"',;|:[]{}\\#-*"),
    *(text.encode() for text in ("\ufeff", "\u2028", "\x85", "\\ud83d", "\\u0000", "```\n", "---\n", "// ", "²", "İ")),
    *(b"NaN", b"1e999", b"9" * 5_000, b"[" * 2_000, b"2024-13-45", b"[1 May] ", b"created_at: ", b"\xff\xfe"),
]


def _places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from _places(value[key])


def mutated(random, original):
    """Parsed JSON with up to three values replaced, dropped, renamed or swapped for another of its own."""
    root = [deepcopy(original)]
    for _ in range(random.randint(1, 3)):
        places = list(_places(root))
        (holder, key), (other, other_key) = random.choice(places), random.choice(places)
        change = random.random()
        if change < 0.1 and holder is not root:
            del holder[key]
        elif change < 0.2 and isinstance(holder, dict):
            name = random.choice([other_key, random.choice(AWKWARD)])
            holder[str(name)] = holder.pop(key)
        else:
            holder[key] = deepcopy(other[other_key] if change < 0.35 else random.choice(AWKWARD))
    return root[0]


def damaged(random, original):
    """Bytes with up to three stretches cut out, repeated or overwritten."""
    for _ in range(random.randint(1, 3)):
        start = random.randint(0, len(original))
        end = start + random.choice([0, 0, 1, 1, 4, 40])
        new = random.choice([b"", original[start:end] * 2, random.randbytes(end - start), *random.sample(PIECES, 4)])
        original = original[:start] + new + original[end:]
    return original


def mutated_file(random, content):
    """By its values if it is JSON or JSON Lines, and otherwise, or now and then anyway, by its bytes."""
    if not content.startswith((b"[", b"{")) or random.random() < 0.25:
        return damaged(random, content)
    try:
        return json.dumps(mutated(random, json.loads(content))).encode()
    except json.JSONDecodeError:
        lines = content.splitlines()
        place = random.randrange(len(lines))
        lines[place] = mutated_file(random, lines[place]) if len(lines) > 1 else damaged(random, content)
        return b"\n".join(lines)
