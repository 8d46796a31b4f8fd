"""Recallery over HTTP against Mem0 in process: one run, one PostgreSQL, one embedding model, turn by turn."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import psycopg

from benchmarks.harness import Conversation, Server, conversations, hardware, print_table, running_server

Peer = Callable[..., dict[str, Any]]
WARM_UP = {"messages": [{"session": "1", "role": "user", "content": "Loading the models is not timed."}]}


@dataclass
class Figures:
    stored: int = 0
    storing: float = 0
    searches: list[float] = field(default_factory=list)
    recalls: list[float] = field(default_factory=list)

    def row(self) -> list[float]:
        p50, p95 = np.percentile(self.searches, [50, 95]) * 1000
        return [float(np.mean(self.recalls)), p50, p95, self.stored / self.storing]


@contextmanager
def running_peer(python: str, server: Server) -> Iterator[Peer]:
    with psycopg.connect(server.database(), autocommit=True) as database:
        database.execute("CREATE DATABASE mem0")
    script = Path(__file__).with_name("peer_mem0.py")
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [python, script, server.database("mem0"), folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process,
    ):

        def ask(**request: Any) -> dict[str, Any]:
            assert process.stdin and process.stdout
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def compare(server: Server, peer: Peer, user: str, conversation: Conversation, figures: dict[str, Figures]) -> None:
    from memory.demo.evaluation import first_cited, judge, read_questions

    ours, learned, theirs = figures.values()
    cited: dict[str, tuple[str, str]] = {}
    for session, group in groupby(conversation["messages"], lambda message: message["session"]):
        messages = list(group)
        began = time.perf_counter()
        server.store(user, {"messages": messages}, end=False)
        ours.storing += time.perf_counter() - began
        reply = peer(user=user, messages=[f"{m.get('name') or m['role']}: {m['content']}" for m in messages])
        theirs.storing += reply["seconds"]
        cited |= {key: (session, message["id"]) for key, message in zip(reply["ids"], messages, strict=True)}
        ours.stored = theirs.stored = ours.stored + len(messages)
    began = time.perf_counter()
    server.store(f"{user}-learned", conversation)
    learned.stored, learned.storing = ours.stored, learned.storing + time.perf_counter() - began
    questions = read_questions(conversation)
    # In runs of ten: often enough to share the machine's moods, and not so often that the peer's
    # spinning threads are charged to us.
    for start in range(0, len(questions), 10):
        for name, measured in ((user, ours), (f"{user}-learned", learned)):
            for question in questions[start : start + 10]:
                began = time.perf_counter()
                results = server.ask(name, conversation, question.query, limit=10, touch=True)
                measured.searches.append(time.perf_counter() - began)
                measured.recalls.append(judge(question, first_cited(results, 10), 10).recall)
        for question in questions[start : start + 10]:
            reply = peer(user=user, query=question.query)
            theirs.searches.append(reply["seconds"])
            theirs.recalls.append(judge(question, [cited[key] for key in reply["ids"]], 10).recall)


def draw(path: Path, ours: list[float], theirs: list[float]) -> None:
    from matplotlib import pyplot

    panels = [
        (0, "Evidence recall@10", "%.2f"),
        (1, "Search p50, ms (less is better)", "%.1f"),
        (3, "Messages stored a second", "%.0f"),
    ]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "recallery"})
    figure, axes = pyplot.subplots(1, 3, figsize=(10, 1.9), layout="constrained", sharey=True)
    for axis, (column, title, style) in zip(axes, panels, strict=True):
        bars = axis.barh(["Mem0", "Recallery"], [theirs[column], ours[column]], color=["#a3a3b3", "#4f46c8"])
        axis.bar_label(bars, fmt=style, padding=4)
        axis.set(title=title, xticks=[], xmargin=0.18)
        axis.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="its conversations of 600 to 800 messages are used")
    parser.add_argument("--peer", required=True, help="the Python of an environment that has mem0ai")
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    data = {
        user: found for user, found in conversations(arguments.folder).items() if 600 <= len(found["messages"]) <= 800
    }
    if not data:
        raise SystemExit("No conversation there has 600 to 800 messages.")
    figures = {"Recallery": Figures(), "Recallery, also consolidating": Figures(), "Mem0": Figures()}
    ours, _, theirs = figures.values()
    with running_server() as server, running_peer(arguments.peer, server) as peer:
        server.attach()
        server.store("warm-up", WARM_UP, end=False)
        peer(user="warm-up", messages=["Loading the models is not timed."])
        peer(user="warm-up", query="Is it?")
        for user, conversation in data.items():
            compare(server, peer, user, conversation, figures)
    print(f"{hardware()}; {ours.stored} messages, {len(ours.searches)} questions\n")
    rows = [
        [name, *found.row(), found.row()[1] / theirs.row()[1], found.row()[3] / theirs.row()[3]]
        for name, found in figures.items()
    ]
    print_table(["", "Recall@10", "p50 ms", "p95 ms", "Messages a second", "p50 ratio", "Storing ratio"], rows)
    if arguments.chart:
        draw(arguments.chart, ours.row(), theirs.row())


if __name__ == "__main__":
    main()
