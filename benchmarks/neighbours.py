"""What one tenant's recall, chat and consolidation lose to another's slow streams and large import."""

import argparse
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from benchmarks.harness import Conversation, Server, ask, conversations, percentiles, print_table, running_server
from benchmarks.installation import eventually
from benchmarks.stub import Stream, Stub

STREAMS, TOKENS_A_SECOND, IMPORTED = 50, 2, 20_000


def timed(call: Callable[[Any], object], inputs: list[Any]) -> list[float]:
    times = []
    for given in inputs:
        began = time.perf_counter()
        call(given)
        times.append((time.perf_counter() - began) * 1000)
    return times


def measure(server: Server, conversation: Conversation) -> list[int]:
    def learn(text: str) -> None:
        where = {"user": "b", "session": uuid4().hex}
        server.post("messages", **where, messages=[{"role": "user", "content": text}])
        run = server.post("sessions/end", **where)["run"]  # with no `wait`, so that a worker has to do it
        eventually(lambda: server.request("GET", f"runs/{run['id']}")["status"] == "succeeded")

    questions = list(islice(cycle(question["query"] for question in conversation["questions"]), 400))
    recalls = timed(lambda query: server.post("recall", user="a", query=query), questions)
    chats = timed(lambda query: server.post("chat", user="b", message=query), questions[:60])
    runs = timed(learn, [message["content"] for message in conversation["messages"][:20]])
    return [*percentiles(recalls)[:2], percentiles(chats)[1], percentiles(runs)[1], round(server.megabytes())]


@contextmanager
def streaming(server: Server, stub: Stub, key: str) -> Iterator[None]:
    opened, done = threading.Semaphore(0), threading.Event()

    def tokens() -> Iterator[str]:
        opened.release()
        while not done.wait(1 / TOKENS_A_SECOND):
            yield "word "

    stub.chat = lambda request: Stream(tokens()) if request.get("stream") else "Noted."
    with ThreadPoolExecutor(STREAMS) as pool:
        bodies = [{"user": f"u{n}", "message": "Tell me a long story.", "stream": True} for n in range(STREAMS)]
        streams = [pool.submit(ask, server.port, key, "POST", "/api/v1/chat", body) for body in bodies]
        try:
            assert all(opened.acquire(timeout=60) for _ in streams)
            yield
            assert not any(stream.done() for stream in streams)
        finally:
            done.set()
    assert all("event: done" in stream.result()[1] for stream in streams)


@contextmanager
def importing(server: Server, key: str, conversation: Conversation) -> Iterator[None]:
    said = islice(cycle(conversation["messages"]), IMPORTED)
    file = [{"session": str(n // 20), "role": "user", "content": one["content"]} for n, one in enumerate(said)]
    ask(server.port, key, "POST", "/api/v1/imports?user=u", file)
    eventually(lambda: ask(server.port, key, "GET", "/api/v1/decisions?user=u&limit=1")[1]["results"], 1_800)
    yield  # while the reader works through it
    assert ask(server.port, key, "GET", "/api/v1/runs?user=u&status=queued")[1]["results"], "It ended too soon."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    conversation, stub = next(iter(conversations(parser.parse_args().folder).values())), Stub()
    os.environ.update(OPENAI_BASE_URL=stub.url, RECALLERY_CHAT_MODEL="scripted", RECALLERY_EXTRACTOR="rules")
    with running_server() as server:
        server.store("a", conversation)
        other = server.new_key("neighbour")
        measure(server, conversation)  # to warm up
        rows = {"Nothing": measure(server, conversation)}
        with streaming(server, stub, other):
            rows[f"{STREAMS} slow streams"] = measure(server, conversation)
        rows["Nothing, again"] = measure(server, conversation)
        with importing(server, other, conversation):
            rows[f"An import of {IMPORTED:,} messages"] = measure(server, conversation)
    stub.close()
    header = ["The other tenant has", "Recall p50", "Recall p95", "Chat p95", "Learning p95", "MB in all", "p95 ratio"]
    print_table(header, [[name, *row, row[1] / rows["Nothing"][1]] for name, row in rows.items()])


if __name__ == "__main__":
    main()
