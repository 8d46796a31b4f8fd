"""Decay over a million memories beside live writes, and the memory that importing a very large export takes."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import psutil

from benchmarks.harness import MANAGE, Server, hardware, print_table, running_server
from benchmarks.scale import Loader

PER_USER = 5_000
EVENTS = ["Visited a museum in", "Had dinner in", "Missed a train to", "Bought boots in"]
PLACES = "Porto Graz Oslo Lyon Cork Riga Bern Split".split()


def command(server: Server, *arguments: str) -> subprocess.Popen[str]:
    environment = os.environ | {"RECALLERY_HOME": str(server.home), "DATABASE_URL": ""}
    program = [sys.executable, str(MANAGE), *arguments]
    return subprocess.Popen(program, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def fill(server: Server, count: int) -> None:
    """A tenth episodes, a tenth facts, and the rest excerpts, as consolidation leaves them."""
    said = [{"role": "user", "content": f"{event} {place}."} for event in EVENTS for place in PLACES]
    users = [str(number) for number in range(count // PER_USER)]
    for user in users:
        server.post("messages", user=user, session="s", messages=said if user == "0" else said[:1])
    kind = "CASE s.id %% 10 WHEN 0 THEN 'episodic' WHEN 1 THEN 'semantic' ELSE 'excerpt' END"
    loader = Loader(server, {"kind": kind, "importance": "0.6"})
    for user in users:
        loader.fill(user, PER_USER)
    loader.settle()


def write_times(server: Server, users: int, goes_on: Callable[[int], bool]) -> list[float]:
    times: list[float] = []
    while goes_on(len(times)):
        message = {"role": "user", "content": "I took a walk.", "id": uuid4().hex}
        began = time.perf_counter()
        server.post("messages", user=str(random.randrange(users)), session=uuid4().hex, messages=[message])
        times.append((time.perf_counter() - began) * 1000)
        time.sleep(0.1)
    return times


def decay(server: Server, count: int) -> None:
    fill(server, count)
    users = count // PER_USER
    nights = {
        "No decay": None,
        "Nothing is due": 0,
        "All learned fade": 40,
        "Episodes are archived": 70,
        "And deleted": 101,
    }
    rows = []
    for name, days in nights.items():
        began = time.perf_counter()
        if days is None:
            times = write_times(server, users, lambda done: done < 200)
        else:
            with command(server, "decay", f"--now={(datetime.now(UTC) + timedelta(days=days)).isoformat()}") as job:
                times = write_times(server, users, lambda done: job.poll() is None)
                print(job.communicate()[0], file=sys.stderr)
        seconds = "" if days is None else round(time.perf_counter() - began)
        rows.append([name, seconds, round(statistics.median(times)), round(max(times))])
    print_table([f"{count:,} memories", "Seconds", "A write's p50 ms", "Slowest write ms"], rows)


def write_export(path: Path, megabytes: int) -> None:
    """As ChatGPT's are, mostly tool output: each conversation has two messages worth keeping and 100 kB of it."""
    generator = random.Random(1)
    with path.open("w", encoding="utf-8") as out:
        for number in range(megabytes * 10):
            texts = {
                "user": f"Plan day {number} in {generator.choice(PLACES)} 🧳",
                "tool": generator.randbytes(50_000).hex(),
            }
            mapping: dict[str, object] = {}
            parent = None
            for role, text in (texts | {"assistant": "Start at the market."}).items():
                message = {"author": {"role": role}, "create_time": 1.7e9 + number, "content": {"parts": [text]}}
                mapping[role], parent = {"parent": parent, "message": message}, role
            conversation = {"id": str(number), "current_node": parent, "mapping": mapping}
            out.write(("," if number else "[") + json.dumps(conversation, ensure_ascii=False))
        out.write("]")


def importing(server: Server, megabytes: int) -> None:
    rows = []
    for size in (1, megabytes):
        with tempfile.TemporaryDirectory() as folder:
            write_export(path := Path(folder, "conversations.json"), size)
            began, peak = time.perf_counter(), 0
            with command(server, "import_history", str(path), f"--user=importer-{size}") as job:
                process = psutil.Process(job.pid)
                while job.poll() is None:
                    peak = max(peak, process.memory_info().rss)
                    time.sleep(0.02)
                stored = job.communicate()[0].splitlines()[-1]
            rows.append([path.stat().st_size // 10**6, peak // 10**6, round(time.perf_counter() - began), stored])
    print_table(["File MB", "Peak MB of the command", "Seconds", "Result"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=1_000_000)
    parser.add_argument("--megabytes", type=int, default=500)
    arguments = parser.parse_args()
    print(hardware(), end="\n\n")
    for measure, size in ((decay, arguments.memories), (importing, arguments.megabytes)):
        if size:
            with running_server() as server:
                measure(server, size)


if __name__ == "__main__":
    main()
