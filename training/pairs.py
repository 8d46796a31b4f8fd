"""Reads and checks the labelled pairs of statements. training/README.md has their format."""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

PAIRS = Path(__file__).parent / "data" / "pairs"
RELATIONS = {"|": "new", "=": "repeats", "^": "enriches", ">": "ends"}


@dataclass(frozen=True)
class Pair:
    earlier: str
    later: str
    relation: str


def read_pairs(path: Path) -> list[Pair]:
    """Raises `ValueError`, naming the first faulty line."""
    pairs, known = [], ""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        mark, _, text = line.partition(" ")
        if mark == "K" and text:
            known = text
        elif mark in RELATIONS and text and known:
            pairs.append(Pair(known, text, RELATIONS[mark]))
        elif line:
            raise ValueError(f"{path}:{number}: This line is not in the format, or is out of place.")
    return pairs


def main() -> None:
    paths = list(map(Path, sys.argv[1:])) or sorted(PAIRS.rglob("*.txt"))
    try:
        pairs = {pair for path in paths for pair in read_pairs(path)}
    except ValueError as error:
        raise SystemExit(str(error)) from None
    for relation, number in sorted(Counter(pair.relation for pair in pairs).items()):
        print(f"{number:7,} {relation}")


if __name__ == "__main__":
    main()
