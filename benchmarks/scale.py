"""Recall's latency as one user's memory grows, and as other users' memories fill the table.

Bulk memories are derived from the real ones in the folder: a blend of two real vectors with noise, and the
terms and traits of the first.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
from pgvector.psycopg import register_vector

from benchmarks.harness import Conversation, Server, conversations, hardware, print_table, running_server

SESSION = 25
STAGED = """
    CREATE TEMP TABLE staged (id bigint, template bigint, session bigint, position int, embedding vector);
"""
DERIVED = {
    "id": "s.id",
    "uuid": "gen_random_uuid()",
    "collection_id": "%(collection)s",
    "session_id": "s.session",
    "position": "s.position",
    "embedding": "s.embedding",
    "fingerprint": "s.id",
    "occurred_at": "m.occurred_at - interval '1 day' * (s.session %% 700)",
}
COPY_POSTINGS = """
    INSERT INTO memory_posting (tenant_id, collection_id, memory_id, term, count)
    SELECT p.tenant_id, %(collection)s, s.id, p.term, p.count FROM staged s JOIN templates p ON p.memory_id = s.template
    ORDER BY p.term
"""
RECOUNT = """
    UPDATE memory_collection c SET (size, total_length) =
        (SELECT count(*), sum(length) FROM memory_memory WHERE collection_id = c.id) WHERE id = %(collection)s
"""


class Loader:
    def __init__(self, server: Server, derived: dict[str, str] | None = None) -> None:
        """`derived` has SQL for further columns."""
        derived = DERIVED | (derived or {})
        self.server = server
        self.database = psycopg.connect(server.database(), autocommit=True, cursor_factory=psycopg.ClientCursor)
        register_vector(self.database)
        # The sessions of bulk memories have no rows of their own.
        self.database.execute("SET session_replication_role = replica; SET synchronous_commit = off;" + STAGED)
        self.database.execute(
            "CREATE TEMP TABLE templates AS TABLE memory_posting; CREATE INDEX ON templates (memory_id)"
        )
        real = self.database.execute(
            "SELECT id, embedding FROM memory_memory WHERE kind = 'excerpt' ORDER BY id"
        ).fetchall()
        self.ids = np.array([row[0] for row in real])
        self.vectors = np.array([row[1].to_numpy() for row in real])
        described = self.database.execute("SELECT * FROM memory_memory LIMIT 0").description or []
        columns = [column.name for column in described if column.name not in ("sketch", "packed")]
        self.insert = (
            f"INSERT INTO memory_memory ({', '.join(columns)}) "
            f"SELECT {', '.join(derived.get(column, f'm.{column}') for column in columns)} "
            "FROM staged s CROSS JOIN LATERAL (SELECT * FROM memory_memory WHERE id = s.template OFFSET 0) m"
        )
        self.random = np.random.default_rng(0)
        self.next_id = 10**9

    def fill(self, user: str, size: int) -> None:
        [(collection, present)] = self.database.execute(
            "SELECT c.id, size FROM memory_collection c JOIN agents_enduser u ON u.id = user_id WHERE external_id = %s",
            [user],
        )
        count = size - present
        starts = self.random.integers(len(self.ids), size=count // SESSION + 1)
        templates = (np.repeat(starts, SESSION)[:count] + np.arange(count) % SESSION) % len(self.ids)
        vectors = 0.6 * self.vectors[templates] + 0.4 * self.vectors[self.random.integers(len(self.ids), size=count)]
        vectors += self.random.standard_normal(vectors.shape, dtype=np.float32) * 0.015
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        self.database.execute("TRUNCATE staged")
        with self.database.cursor().copy("COPY staged FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["bigint", "bigint", "bigint", "integer", "vector"])
            for number, (template, vector) in enumerate(zip(self.ids[templates].tolist(), vectors, strict=True)):
                place = number % SESSION
                copy.write_row([self.next_id + number, template, self.next_id + number - place, place, vector])
        self.next_id += count
        for statement in (self.insert, COPY_POSTINGS, RECOUNT):
            self.database.execute(statement, {"collection": collection})

    def settle(self) -> None:
        self.database.execute("VACUUM ANALYZE")
        self.database.execute("CHECKPOINT")


def latencies(askers: dict[str, tuple[Server, str]], conversation: Conversation) -> dict[str, float]:
    """Median milliseconds. Each question goes to everyone in turn, so that all share the machine's moods."""
    times: dict[str, list[float]] = {name: [] for name in askers}
    for question in conversation["questions"] * 2:
        for name, (server, user) in askers.items():
            began = time.perf_counter()
            server.ask(user, conversation, question["query"], limit=10)
            times[name].append(time.perf_counter() - began)
    return {name: float(np.median(found[len(found) // 2 :]) * 1000) for name, found in times.items()}


def top_ten(server: Server, user: str, conversation: Conversation) -> list[list[dict[str, Any]]]:
    return [server.ask(user, conversation, question["query"], limit=10) for question in conversation["questions"]]


def share_of_exact(server: Server, user: str, conversation: Conversation, sample: int = 60) -> float:
    """Against the same ranking over every one of the user's memories, with no proposals and no sketches."""
    from datetime import datetime
    from unittest.mock import patch

    from agents.management.base import shell_actor
    from memory.recall import candidates, recall

    actor, now = shell_actor("default"), datetime.fromisoformat(conversation["messages"][-1]["at"])
    shares = []
    for question in conversation["questions"][:: max(len(conversation["questions"]) // sample, 1)]:
        with patch.object(candidates, "SCORED_WHOLE", 10**9):
            exact = recall(actor, user=user, agent="default", query=question["query"], now=now, touch=False).hits
        found = {hit["id"] for hit in server.ask(user, conversation, question["query"], limit=10)}
        shares.append(np.mean([str(hit.memory.uuid) in found for hit in exact]))
    return float(np.mean(shares))


def growing_user(server: Server, loader: Loader, conversation: Conversation, sizes: list[int]) -> None:
    for size in sizes:
        server.store(str(size), conversation, end=False)
        loader.fill(str(size), size)
    loader.settle()
    times = latencies({user: (server, user) for user in ["small", *map(str, sizes)]}, conversation)
    rows: list[list[Any]] = [[len(conversation["messages"]), times["small"], 1.0, 1.0]]
    for user in map(str, sizes):
        rows.append([user, times[user], times[user] / times["small"], share_of_exact(server, user, conversation)])
    print_table(["The user's memories", "p50 ms", "Ratio", "Share of the exact top 10"], rows)


def crowded_table(server: Server, loader: Loader, conversation: Conversation, others: int) -> None:
    before = top_ten(server, "small", conversation)
    for number in range(others // 5_000):
        server.store(f"other-{number}", {"messages": conversation["messages"][:1]}, end=False)
        loader.fill(f"other-{number}", 5_000)
    loader.settle()
    with running_server() as empty:
        empty.store("small", conversation, end=False)
        times = latencies({"alone": (empty, "small"), "crowded": (server, "small")}, conversation)
    same = before == top_ten(server, "small", conversation)
    row = [others, times["alone"], times["crowded"], times["crowded"] / times["alone"], same]
    print_table(["Other users' memories", "p50 ms alone", "p50 ms among them", "Ratio", "Same results"], [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--others", type=int, default=1_000_000)
    arguments = parser.parse_args()
    data = conversations(arguments.folder)
    conversation = min(data.values(), key=lambda found: abs(len(found["messages"]) - 700))
    print(hardware(), end="\n\n")
    with running_server() as server:
        server.attach()
        for user, found in data.items():
            server.store("small" if found is conversation else user, found, end=False)
        loader = Loader(server)
        growing_user(server, loader, conversation, arguments.sizes)
        if arguments.others:
            crowded_table(server, loader, conversation, arguments.others)


if __name__ == "__main__":
    main()
