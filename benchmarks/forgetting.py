"""How long it takes to forget a fact told in 300 messages, and what another user's recall loses meanwhile."""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any

from benchmarks.harness import MANAGE, Server, ask, percentiles, print_table, running_server

MESSAGES, WRITES, ROUNDS = 300, 12, 6
FACT = "I keep a tortoise called Bartholomew."
THINGS = ["garden", "bicycle", "piano", "kitchen", "balcony", "library", "boat", "camera", "orchard", "attic"]
QUESTIONS = cycle(f"What did I say about the {thing}?" for thing in THINGS)


def fill(server: Server, user: str) -> str:
    """Returns the id of the fact that every message tells, each beside something that stays."""
    said = [{"role": "user", "content": f"{FACT} How is the {THINGS[n % 10]} on day {n}?"} for n in range(MESSAGES)]
    for start in range(0, MESSAGES, 20):
        server.post("messages", user=user, session=str(start), messages=said[start : start + 20])
    return server.post("memories", user=user, text=FACT)["id"]


def timed(server: Server, route: str, **body: Any) -> tuple[int, float]:
    began = time.perf_counter()
    status, reply = ask(server.port, server.key, "POST", f"/api/v1/{route}", body)
    assert route != "forget" or len(reply["messages"]) == MESSAGES
    return status, (time.perf_counter() - began) * 1000


def recall(server: Server) -> tuple[int, float]:
    return timed(server, "recall", user="bystander", query=next(QUESTIONS))


def measure(manage: Path) -> list[float]:
    with running_server(manage) as server, ThreadPoolExecutor(1 + WRITES) as pool:
        fill(server, "bystander")
        alone, idle, during = [], [], []
        for turn in range(ROUNDS):
            fact = fill(server, user := f"busy {turn}")
            idle += [recall(server) for _ in range(60)][10:]
            forget = pool.submit(timed, server, "forget", user=user, ids=[fact])
            time.sleep(0.1)  # for it to take the lock
            notes = [f"The {THINGS[n % 10]} has {n + 2} new shelves." for n in range(WRITES)]
            writes = [pool.submit(timed, server, "memories", user=user, text=note) for note in notes]
            while not all(request.done() for request in (forget, *writes)):
                during.append(recall(server))
            during += [(status, 0) for status, _ in (write.result() for write in writes) if status >= 300]
        for turn in range(3):  # last, so that the sweep that follows a forget does not load the rounds above
            alone.append(timed(server, "forget", user=f"alone {turn}", ids=[fill(server, f"alone {turn}")])[1])
    before, meanwhile = (percentiles([taken for _, taken in answers])[1] for answers in (idle, during))
    refused = sum(status != 200 for status, _ in during)
    return [round(statistics.median(alone)), before, meanwhile, meanwhile / before, len(during), refused]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, help="Another checkout, to measure in the same run.")
    other = parser.parse_args().beside
    rows = [["This checkout", *measure(MANAGE)]]
    if other:
        rows.append(["The other", *measure(other / "manage.py")])
    print_table(["", "Forget ms", "Recall p95, idle", "Meanwhile", "Ratio", "Recalls", "Requests refused"], rows)


if __name__ == "__main__":
    main()
