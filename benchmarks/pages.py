"""How long the web pages take for a user with 100,000 memories, beside one with 1,000."""

import argparse
import http.client
import statistics
import time
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.harness import Server, conversations, print_table, running_server
from benchmarks.scale import Loader

PAGES = [
    "about/",
    "memories/",
    "memories/?page=15",
    "memories/?q=birthday+party",
    "memories/?status=pinned",
    "timeline/",
    "graph/",
]


def milliseconds(server: Server, path: str) -> float:
    client, times = http.client.HTTPConnection("127.0.0.1", server.port), []
    for _ in range(7):
        began = time.perf_counter()
        client.request("GET", path)
        response = client.getresponse()
        if response.status != 200 or not response.read():
            raise RuntimeError(f"A page answered {response.status}.")
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    conversation = next(iter(conversations(parser.parse_args().folder).values()))
    sizes = [1_000, 100_000]
    with running_server() as server:
        for size in sizes:
            server.store(str(size), conversation)
        loader = Loader(server, {"kind": "'semantic'"})
        for size in sizes:
            loader.fill(str(size), size)
        loader.settle()
        links = [server.post("portal-links", user=str(size))["url"] for size in sizes]
        roots = [urlsplit(link).path.removesuffix("about/") for link in links]
        rows = [[page, *(round(milliseconds(server, root + page)) for root in roots)] for page in PAGES]
    print_table(["Page", *(f"ms with {size:,}" for size in sizes)], rows)


if __name__ == "__main__":
    main()
