"""How much ordinary text masking leaves intact, and how many secrets it removes: python -m benchmarks.masking

It needs no database and no model.
"""

import argparse
import json
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table
from memory.text.secrets import MASK, doubtful_sentences, mask_secrets

CASES = Path(__file__).parent / "secrets"
Case = dict[str, Any]


@dataclass
class Totals:
    ordinary: int = 0
    intact: int = 0
    doubted: int = 0  # ordinary and intact, but kept from learning and prompts
    secret: int = 0
    masked: int = 0
    exact: int = 0  # masked, with every other character kept
    withheld: int = 0  # not masked, but kept from learning and prompts


def read_cases(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def stored(case: Case) -> str:
    return mask_secrets(case["text"], after=case.get("after") or "")


def is_right(case: Case) -> bool:
    text = stored(case)
    return not any(secret in text for secret in case["secrets"]) if case["secrets"] else text == case["text"]


def measure(cases: list[Case]) -> Totals:
    totals = Totals()
    for case in cases:
        right, doubtful = is_right(case), bool(doubtful_sentences(stored(case)))
        if case["secrets"]:
            totals.secret += 1
            totals.masked += right
            totals.exact += stored(case) == reduce(
                lambda text, one: text.replace(one, MASK), case["secrets"], case["text"]
            )
            totals.withheld += doubtful and not right
        else:
            totals.ordinary += 1
            totals.intact += right
            totals.doubted += doubtful and right
    return totals


def count_affected(folder: Path) -> list[Any]:
    """How many messages of a folder of conversations are changed, and how many have a doubtful sentence."""
    count = changed = doubtful = 0
    for path in sorted(folder.glob("*.json")):
        previous = ""
        for message in json.loads(path.read_text(encoding="utf-8"))["messages"]:
            text = mask_secrets(message["content"], after=previous)
            count += 1
            changed += text != message["content"]
            doubtful += bool(doubtful_sentences(text))
            previous = text
    return [folder.name, count, changed, doubtful]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CASES.glob("*.jsonl")))
    parser.add_argument("--failures", action="store_true", help="show each case that fails")
    parser.add_argument(
        "--conversations", nargs="+", type=Path, help="count affected messages in these folders instead"
    )
    arguments = parser.parse_args()
    if arguments.conversations:
        print_table(["folder", "messages", "changed", "doubtful"], list(map(count_affected, arguments.conversations)))
        return
    rows = []
    for path in arguments.files:
        cases = read_cases(path)
        for case in cases if arguments.failures else ():
            if not is_right(case):
                print(repr(case["text"]), "→", repr(stored(case)))
        totals = measure(cases)
        intact, masked = f"{totals.intact}/{totals.ordinary}", f"{totals.masked}/{totals.secret}"
        rows.append([path.name, intact, totals.doubted, masked, totals.exact, totals.withheld])
    header = ["cases", "ordinary intact", "of those, doubtful", "secrets masked", "exactly", "missed but doubtful"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
