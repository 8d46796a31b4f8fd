"""Small cases of change, repetition and junk, through the HTTP API. Uses whichever model is configured."""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table, running_server

Request = Callable[..., Any]
FIRST_DAY = datetime(2026, 6, 1, 10, tzinfo=UTC)


def run_case(request: Request, user: str, case: dict[str, Any]) -> tuple[bool, list[str]]:
    """Each message is a session of its own. Returns whether the case passed, and the current facts."""
    for number, message in enumerate(case["messages"]):
        at = message.get("at") or (FIRST_DAY + timedelta(days=number)).isoformat()
        said = {"role": message.get("role", "user"), "content": message["content"], "at": at}
        where = {"user": user, "session": str(number)}
        request("POST", "messages", where | {"messages": [said]})
        if (run := request("POST", "sessions/end", where | {"wait": True})["run"])["status"] != "succeeded":
            return False, [run["error"]]
    facts = request("GET", f"memories?user={user}&kind=semantic&kind=episodic&kind=procedural")["results"]
    cited = {source["session"] for fact in facts for source in fact["sources"]}
    as_expected = all(
        message["expect"] == "any" or (str(number) in cited) == (message["expect"] == "current")
        for number, message in enumerate(case["messages"])
    )
    return as_expected and case.get("facts", len(facts)) == len(facts), [fact["text"] for fact in facts]


def read_cases(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--failures", action="store_true", help="show each case that fails")
    arguments = parser.parse_args()
    with running_server() as server:
        for place, path in enumerate(arguments.files):
            results: dict[str, list[bool]] = defaultdict(list)
            for number, case in enumerate(read_cases(path)):
                passed, facts = run_case(server.request, f"{place}-{number}", case)
                results[case["kind"]].append(passed)
                if arguments.failures and not passed:
                    print(case["kind"], [message["content"] for message in case["messages"]], "→", facts, flush=True)
            results["all"] = [passed for found in results.values() for passed in found]
            print_table(
                [path.name, *results], [["passed", *(f"{sum(found)}/{len(found)}" for found in results.values())]]
            )


if __name__ == "__main__":
    main()
