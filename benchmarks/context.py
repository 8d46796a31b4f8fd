"""How much of the evidence lands in a context, beside the tokens that the whole history would take."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.harness import Conversation, Server, conversations, print_table, running_server
from memory.text.tokens import count_tokens

BUDGETS = [500, 1_000, 2_000]


def history_tokens(conversation: Conversation) -> int:
    """As lines of speaker and text, with no dates, counted as a context is."""
    lines = (f"{message.get('name') or message['role']}: {message['content']}" for message in conversation["messages"])
    return count_tokens("\n".join(lines))


def measure(server: Server, data: dict[str, Conversation], budget: int) -> list[float]:
    found: dict[str, list[float]] = defaultdict(list)
    for user, conversation in data.items():
        said = {message["id"]: " ".join(message["content"].split()) for message in conversation["messages"]}
        now = conversation["messages"][-1]["at"]
        for question in conversation["questions"]:
            context = server.post("context", user=user, query=question["query"], now=now, max_tokens=budget)
            cited = {source["message"] for memory in context["memories"] for source in memory["sources"]}
            evidence = set(question["evidence"])
            found["cited"].append(len(evidence & cited) / len(evidence))
            found["whole"].append(mean(said.get(key, "\0") in context["text"] for key in evidence))
            found["tokens"].append(context["tokens"])
    return [
        float(mean(found["cited"])),
        float(mean(found["whole"])),
        round(mean(found["tokens"])),
        max(found["tokens"]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=int, action="append")
    arguments = parser.parse_args()
    data = conversations(arguments.folder)
    with running_server() as server:
        for user, conversation in data.items():
            server.store(user, conversation)
        rows = [[budget, *measure(server, data, budget)] for budget in arguments.budget or BUDGETS]
    print_table(["Budget", "Evidence cited", "Evidence word for word", "Mean tokens", "Most tokens"], rows)
    asked = [history_tokens(found) for found in data.values() for _ in found["questions"]]
    print(f"The whole history: {mean(asked):,.0f} tokens for the mean question.")


if __name__ == "__main__":
    main()
