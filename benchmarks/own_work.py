"""How much of what an agent promised, decided and did is found in its replies, and how much else.

python -m benchmarks.own_work [tuning|held-out] [--show]
"""

import argparse
import json
from pathlib import Path

from memory.text.own_work import deeds_in

REPLIES = Path(__file__).parent / "replies"


def measure(part: str, *, show: bool = False) -> dict[str, float]:
    wanted = found = kept = right = 0
    for line in (REPLIES / f"{part}.jsonl").read_text().splitlines():
        case = json.loads(line)
        deeds = deeds_in(case["reply"])
        says = [
            [all(word in deed.span.of(case["reply"]) for word in one["words"]) for deed in deeds]
            for one in case["keep"]
        ]
        missed = [one for one, row in zip(case["keep"], says, strict=True) if not any(row)]
        extra = [deed.text for place, deed in enumerate(deeds) if not any(row[place] for row in says)]
        wanted, found = wanted + len(says), found + len(says) - len(missed)
        kept, right = kept + len(deeds), right + len(deeds) - len(extra)
        if show and (missed or extra):
            print(f"{case['reply']!r}\n  missed {missed}, extra {extra}")
    return {"found": round(found / wanted, 2), "right": round(right / kept, 2)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    options = parser.parse_args()
    print(measure(options.part, show=options.show))
