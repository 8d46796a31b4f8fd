"""What a whole turn costs, as ratios within one run: a recall, a context, a proxied request, many clients, spaces."""

import argparse
import json
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from benchmarks.harness import Server, conversations, hardware, print_table, running_server
from benchmarks.installation import eventually
from benchmarks.stub import Stub

CHAT_LENGTH, SPACES, CLIENTS, SECONDS = 10, 20, 16, 10


def timed(work: Callable[..., Any], *args: Any, **fields: Any) -> float:
    began = time.perf_counter()
    work(*args, **fields)
    return (time.perf_counter() - began) * 1000


def recalls_and_contexts(server: Server, user: str, queries: list[str]) -> dict[str, list[float]]:
    from agents.providers.embeddings import embed

    times = defaultdict(list)
    for query in queries:
        times["embedding"].append(timed(embed, [query]))
        for route in ("recall", "context"):
            times[route].append(timed(server.post, route, user=user, query=query))
    return times


def stages(server: Server, user: str, queries: list[str]) -> dict[str, float]:
    found = [
        server.post("recall", user=user, query=query, explain=True)["explain"]["milliseconds"] for query in queries
    ]
    return {name: round(statistics.median(one.get(name, 0) for one in found), 1) for name in found[0]}


def proxied(server: Server, stub: Stub, user: str, queries: list[str]) -> list[float]:
    """One chat, and each request's time until the provider has it."""
    arrivals, taken = [], []
    history: list[Any] = []

    def note_arrival(request: Any) -> str:
        arrivals.append(time.perf_counter())
        return "Noted."

    stub.chat = note_arrival
    headers = {"Authorization": f"Bearer {server.key}", "Content-Type": "application/json"}
    with closing(HTTPConnection("127.0.0.1", server.port)) as client:
        for query in queries:
            history.append({"role": "user", "content": query})
            body = json.dumps({"model": "default", "user": user, "messages": history}).encode()
            began = time.perf_counter()
            client.request("POST", "/openai/v1/chat/completions", body, headers)
            history.append(json.loads(client.getresponse().read())["choices"][0]["message"])
            taken.append((arrivals[-1] - began) * 1000)
    return taken


def proxied_and_recalls(server: Server, stub: Stub, user: str, queries: list[str]) -> tuple[float, float]:
    """Chats take turns with recalls, which wait until the worker has nothing left to learn."""
    chats, recalls = [], []
    for start in range(0, len(queries), CHAT_LENGTH):
        some = queries[start : start + CHAT_LENGTH]
        eventually(lambda: not server.request("GET", f"runs?user={user}&status=queued&status=running")["results"])
        recalls += [timed(server.post, "recall", user=user, query=query) for query in some]
        chats += proxied(server, stub, user, some)
    return statistics.median(chats), statistics.median(recalls)


def _recall_until(where: tuple[int, str, Path, int], user: str, queries: list[str], start: float) -> int:
    server, count = Server(*where), 0
    time.sleep(max(start - time.time(), 0))
    while time.time() < start + SECONDS:
        server.post("recall", user=user, query=queries[count % len(queries)])
        count += 1
    return count


def recalls_a_second(server: Server, user: str, queries: list[str], clients: int) -> float:
    where, start = (server.port, server.key, server.home, server.process_id), time.time() + 1
    with ProcessPoolExecutor(clients) as pool:
        counts = [pool.submit(_recall_until, where, user, queries[first:], start) for first in range(clients)]
        return sum(count.result() for count in counts) / SECONDS


def in_spaces(server: Server, said: list[str], queries: list[str]) -> tuple[float, float]:
    """The same messages as one user's own, and spread over spaces in which three other members wrote them."""
    server.post("agents", name="unread", consolidation="off")
    for number in range(SPACES):
        server.post("spaces", name=f"space-{number}", members=["member", "x", "y", "z"])
    size = len(said) // (3 * SPACES)
    for part in range(3 * SPACES):
        messages = [{"role": "user", "content": text} for text in said[part * size : (part + 1) * size]]
        sent = {"agent": "unread", "session": str(part), "messages": messages}
        server.post("messages", user="alone", **sent)
        server.post("messages", user="xyz"[part % 3], space=f"space-{part // 3}", **sent)
    times = [
        [timed(server.post, "recall", user=user, agent="unread", query=query) for user in ("alone", "member")]
        for query in queries
    ]
    alone, member = map(statistics.median, zip(*times, strict=True))
    return alone, member


def measure(server: Server, stub: Stub, user: str, conversation: dict[str, Any]) -> None:
    queries = [question["query"] for question in conversation["questions"]][:100]
    server.attach()
    recalls_and_contexts(server, user, queries[:10])  # not timed
    p50 = {name: statistics.median(taken) for name, taken in recalls_and_contexts(server, user, queries).items()}
    one, many = (recalls_a_second(server, user, queries, clients) for clients in (1, CLIENTS))
    by_stage = stages(server, user, queries)
    alone, member = in_spaces(server, [message["content"] for message in conversation["messages"]], queries)
    proxy, beside_proxy = proxied_and_recalls(server, stub, user, queries)
    rows: list[tuple[str, float, str, float]] = [
        ("Recall over HTTP, ms", p50["recall"], "its query's embedding", p50["embedding"]),
        ("`POST context`, ms", p50["context"], "a recall", p50["recall"]),
        ("A proxied request, until the provider has it, ms", proxy, "a recall", beside_proxy),
        (f"Recalls a second, {CLIENTS} clients", many, "one client", one),
        (f"Recall for a member of {SPACES} spaces, ms", member, "the same memories as their own", alone),
    ]
    print(f"{hardware()}; {len(conversation['messages'])} messages; {server.megabytes():.0f} MB in all\n")
    table = [[name, f"{value:.1f}", base, f"{other:.1f}", f"{value / other:.2f}"] for name, value, base, other in rows]
    print("A recall's stages, in ms:", by_stage, "\n")
    print_table(["", "Measured", "Against", "Which is", "Ratio"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="its longest conversation is used")
    conversation = max(conversations(parser.parse_args().folder).values(), key=lambda one: len(one["messages"]))
    with closing(Stub()) as stub:
        os.environ.update(OPENAI_BASE_URL=stub.url, RECALLERY_CHAT_MODEL="scripted", RECALLERY_EXTRACTOR="rules")
        os.environ["RECALLERY_MAX_REQUESTS_PER_MINUTE"] = "100000"
        with running_server() as server:
            server.store("a", conversation)
            measure(server, stub, "a", conversation)


if __name__ == "__main__":
    main()
