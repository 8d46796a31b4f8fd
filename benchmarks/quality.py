"""Evidence recall through the HTTP API, and how well `score` tells a fitting question from a stranger's."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.harness import Conversation, Server, conversations, print_table, running_server, unrelated_queries

LEARNED = ["semantic", "episodic", "procedural"]


def evidence_recall(server: Server, data: dict[str, Conversation], kinds: list[str] | None) -> None:
    from memory.demo.evaluation import by_kind, first_cited, judge, read_questions

    judged: dict[int, list] = {10: [], 25: []}
    for user, conversation in data.items():
        for question in read_questions(conversation):
            results = server.ask(user, conversation, question.query, **({"kinds": kinds} if kinds else {}))
            for k, found in judged.items():
                found.append((question, judge(question, first_cited(results, k), k)))
    rows = [
        [kind, count, at_10.recall, at_25.recall, at_10.reciprocal_rank]
        for (kind, count, at_10), (_, _, at_25) in zip(*map(by_kind, judged.values()), strict=True)
    ]
    print_table(["Kind", "Questions", "Recall@10", "Recall@25", "MRR@10"], rows)


def learned_share(server: Server, data: dict[str, Conversation]) -> float:
    """The characters of every learned memory, current or not, over those of the conversations."""
    learned = 0
    for user in data:
        route = f"memories?user={user}&limit=200&status=active&status=superseded&kind=" + "&kind=".join(LEARNED)
        while route:
            page = server.request("GET", route)
            learned += sum(len(memory["text"]) for memory in page["results"])
            route = (page["next"] or "").partition("/api/v1/")[2]
    return learned / sum(len(message["content"]) for found in data.values() for message in found["messages"])


def abstention(server: Server, folder: Path, data: dict[str, Conversation]) -> None:
    own: list[float] = []
    unrelated: list[float] = []
    for user, conversation in data.items():
        for scores, queries in (
            (own, [question["query"] for question in conversation["questions"]]),
            (unrelated, unrelated_queries(folder, user)),
        ):
            scores += [server.ask(user, conversation, query, limit=1)[0]["score"] for query in queries]
    fitting, foreign = np.array(own), np.array(unrelated)
    print(f"Best score, own above unrelated (area under the ROC curve): {(fitting[:, None] > foreign).mean():.3f}\n")
    rows = [[str(cut), (fitting >= cut).mean(), (foreign >= cut).mean()] for cut in (0.1, 0.2, 0.3, 0.5)]
    print_table(["min_score", "Own questions answered", "Unrelated questions answered"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    with running_server() as server:
        server.attach()
        for folder in arguments.folders:
            data = conversations(folder)
            print(f"## {folder.name}\n")
            for user, conversation in data.items():
                server.store(user, conversation, end=False)
            print("Excerpts alone, before the sessions end:\n")
            evidence_recall(server, data, ["excerpt"])
            for user, conversation in data.items():
                server.store(user, conversation)
            print(f"Learned memories alone, which hold {learned_share(server, data):.3f} of the text:\n")
            evidence_recall(server, data, LEARNED)
            print("Everything:\n")
            evidence_recall(server, data, None)
            if len(data) > 1:
                abstention(server, folder, data)


if __name__ == "__main__":
    main()
