"""Many clients on the default `up`, each sending its next request as soon as the last is answered."""

import argparse
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from itertools import repeat
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil
import psycopg

from benchmarks.harness import MANAGE, Server, ask, conversations, hardware, percentiles, print_table, running_server

MIX = {
    "recall": 45,
    "context": 10,
    "list": 10,
    "messages": 20,
    "memories": 4,
    "chat": 5,
    "sessions/end": 5,
    "forget": 1,
}
TENANTS, HISTORY = 4, 20
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'recallery'"
UNFINISHED = "SELECT count(*) FROM memory_consolidationrun WHERE status IN ('queued', 'running', 'retrying')"
SIZES = """
    SELECT (SELECT count(*) FROM memory_message), (SELECT avg(length(content))::int FROM memory_message),
           (SELECT count(*) FROM memory_memory),
           (SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables)
"""


class Load:
    def __init__(self, server: Server, folder: Path, users: int) -> None:
        self.server, self.users = server, users
        self.keys = [server.new_key(f"tenant{number}") for number in range(TENANTS)]
        data = conversations(folder).values()
        self.said = [message["content"] for conversation in data for message in conversation["messages"]]
        self.asked = [question["query"] for conversation in data for question in conversation["questions"]]
        self.times: dict[str, list[float]] = defaultdict(list)
        self.statuses: Counter[int] = Counter()

    def send(self, user: int, route: str, **body: Any) -> int:
        key = self.keys[user % TENANTS]
        if route == "list":
            return ask(self.server.port, key, "GET", f"/api/v1/memories?user=u{user}")[0]
        return ask(self.server.port, key, "POST", f"/api/v1/{route}", {"user": f"u{user}"} | body)[0]

    def give_history(self, user: int) -> None:
        start = user * HISTORY % (len(self.said) - HISTORY)
        messages = [{"role": "user", "content": text} for text in self.said[start : start + HISTORY]]
        assert self.send(user, "messages", session="s", messages=messages) == 201
        assert self.send(user, "sessions/end", session="s") == 200

    def work(self, number: int, deadline: float) -> None:
        chance = random.Random(number)
        while time.monotonic() < deadline:
            [route], query, text = (
                chance.choices(list(MIX), list(MIX.values())),
                chance.choice(self.asked),
                chance.choice(self.said),
            )
            body: dict[str, Any] = {
                "messages": {"session": "s", "messages": [{"id": uuid4().hex, "role": "user", "content": text}]},
                "memories": {"text": text},
                "chat": {"session": "s", "message": query},
                "sessions/end": {"session": "s"},
            }
            began = time.perf_counter()
            status = self.send(chance.randrange(self.users), route, **body.get(route, {"query": query}))
            self.times[route].append((time.perf_counter() - began) * 1000)
            self.statuses[status] += 1


def count(database: psycopg.Connection, sql: str) -> int:
    return next(database.execute(sql))[0]


def wait_for_learning(database: psycopg.Connection) -> None:
    while count(database, UNFINISHED):
        time.sleep(0.2)


def processor_seconds(server: Server) -> dict[str, float]:
    totals = {"Recallery": 0.0, "PostgreSQL": 0.0}
    for process in server.family():
        with suppress(psutil.NoSuchProcess):
            part = "PostgreSQL" if process.name() == "postgres" else "Recallery"
            totals[part] += sum(process.cpu_times()[:4])  # with those of its children that have ended
    return totals


def cost_since(before: dict[str, float], server: Server, items: int) -> str:
    spent = {part: (seconds - before[part]) / items * 1000 for part, seconds in processor_seconds(server).items()}
    return ", ".join(f"{ms:.1f} ms of processor time in {part}" for part, ms in spent.items())


def prepare(load: Load, database: psycopg.Connection) -> None:
    spent = processor_seconds(load.server)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(load.give_history, range(load.users)))
    wait_for_learning(database)
    [(messages, length, memories, size)] = database.execute(SIZES)
    print(f"{hardware()}. {messages:,} messages of {length} characters gave {memories:,} memories.")
    print(f"Each took {cost_since(spent, load.server, messages)}, and {size / messages:,.0f} bytes.\n")


def press(load: Load, database: psycopg.Connection, clients: int, minutes: int) -> list[list[int]]:
    """The most memory and connections in each minute."""
    began, samples = time.monotonic(), defaultdict(list)
    with ThreadPoolExecutor(clients) as pool:
        working = [pool.submit(load.work, minutes * 1_000 + n, began + minutes * 60) for n in range(clients)]
        while wait(working, 5).not_done:
            minute = min(int(time.monotonic() - began) // 60, minutes - 1)
            samples[minute].append(gauges(load.server, database))
        for client in working:
            client.result()
    return [list(map(max, zip(*taken, strict=True))) for taken in samples.values()]


def gauges(server: Server, database: psycopg.Connection) -> list[int]:
    return [round(server.megabytes()), count(database, CONNECTIONS)]


def report(load: Load, seconds: float, spent: dict[str, float]) -> None:
    total = load.statuses.total()
    print(f"{total:,} requests, {total / seconds:.1f} a second, each {cost_since(spent, load.server, total)}.")
    print(f"By status: {dict(sorted(load.statuses.items()))}\n")
    print_times(load)


def print_times(load: Load) -> None:
    times = {"all": [taken for route in MIX for taken in load.times[route]]} | dict(sorted(load.times.items()))
    rows = [[route, len(taken), *percentiles(taken)] for route, taken in times.items()]
    print_table(["Route", "Requests", "p50 ms", "p95 ms", "p99 ms"], rows)


def compare(options: argparse.Namespace) -> None:
    """Each finishes the learning that its turn has left before the other begins."""
    with ExitStack() as running:
        sides = []
        for manage in (MANAGE, options.beside / "manage.py"):
            server = running.enter_context(running_server(manage))
            database = running.enter_context(psycopg.connect(server.database(), autocommit=True))
            prepare(load := Load(server, options.folder, options.users), database)
            sides.append((load, database, list[tuple[float, float]]()))
        for turn in range(options.minutes):
            for load, database, seconds in sides:
                began = time.monotonic()
                with ThreadPoolExecutor(options.clients) as pool:
                    seeds = range(turn * options.clients, (turn + 1) * options.clients)
                    list(pool.map(load.work, seeds, repeat(began + 60)))
                answered = time.monotonic()
                wait_for_learning(database)
                seconds.append((answered - began, time.monotonic() - began))
    rows = [
        [name, *(load.statuses.total() / sum(taken) for taken in zip(*seconds, strict=True)), dict(load.statuses)]
        for name, (load, _, seconds) in zip(("This checkout", "The other"), sides, strict=True)
    ]
    print_table(["", "Requests a second", "Until all is learned", "By status"], rows)
    for load, _, _ in sides:
        print_times(load)


def measure(options: argparse.Namespace) -> None:
    with running_server() as server, psycopg.connect(server.database(), autocommit=True) as database:
        load = Load(server, options.folder, options.users)
        phases = {"Started": gauges(server, database)}
        prepare(load, database)
        time.sleep(40)  # for the pool to shrink, and the scheduler to connect
        phases["Idle"] = gauges(server, database)

        began, spent = time.monotonic(), processor_seconds(server)
        for minute, highest in enumerate(press(load, database, options.clients, options.minutes), 1):
            phases[f"Minute {minute}"] = highest
        ended = time.monotonic()
        report(load, ended - began, spent)
        print(f"{count(database, UNFINISHED)} runs were waiting at the end.")
        while count(database, CONNECTIONS) > phases["Idle"][1] and time.monotonic() < ended + 180:
            time.sleep(1)
        phases[f"{time.monotonic() - ended:.0f} s after"] = gauges(server, database)

        load.statuses.clear()
        file = [{"session": str(n // 20), "role": "user", "content": text} for n, text in enumerate(load.said * 5)]
        server.request("POST", "imports?user=u", {"messages": file})
        [phases["A minute more, with an import"]] = press(load, database, options.clients, 1)
        print(f"With the import, by status: {dict(load.statuses)}\n")
    print_table(["When", "MB in all", "Connections"], [[when, *figures] for when, figures in phases.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--users", type=int, default=1_000)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--beside", type=Path, help="another checkout, with which to take turns of a minute")
    options = parser.parse_args()
    (compare if options.beside else measure)(options)


if __name__ == "__main__":
    main()
