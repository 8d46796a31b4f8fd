"""The time that the proxy adds before the first token, against asking the same scripted model directly."""

import argparse
import os
import statistics
import time
from pathlib import Path
from typing import Any

from openai import OpenAI

from benchmarks.harness import conversations, print_table, running_server
from benchmarks.stub import Stream, Stub


def first_token_ms(client: OpenAI, messages: list[Any]) -> float:
    began = time.perf_counter()
    chunks = client.chat.completions.create(model="default", user="a", messages=messages, stream=True)
    arrivals = [time.perf_counter() for _ in chunks]
    return (arrivals[0] - began) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    conversation, stub = next(iter(conversations(parser.parse_args().folder).values())), Stub()
    stub.chat = lambda request: Stream(["Noted", "."])
    os.environ.update(OPENAI_BASE_URL=stub.url, RECALLERY_CHAT_MODEL="scripted", RECALLERY_EXTRACTOR="rules")
    times: dict[str, list[float]] = {"Direct": [], "Through the proxy": []}
    with running_server() as server:
        server.store("a", conversation)
        urls, history = [stub.url, f"http://127.0.0.1:{server.port}/openai/v1"], []
        clients = [OpenAI(base_url=url, api_key=server.key) for url in urls]
        for question in conversation["questions"][:60]:
            history.append({"role": "user", "content": question["query"]})
            for taken, client in zip(times.values(), clients, strict=True):
                taken.append(first_token_ms(client, history))
            history.append({"role": "assistant", "content": "Noted."})
    stub.close()
    rows = [
        [name, round(statistics.median(taken)), round(statistics.quantiles(taken, n=20)[-1])]
        for name, taken in times.items()
    ]
    print_table(["First token", "p50 ms", "p95 ms"], rows)


if __name__ == "__main__":
    main()
