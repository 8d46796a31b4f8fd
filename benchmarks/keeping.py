"""What learning keeps, retires and leaves out, and what is then answered, on life stories and on Memora."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import asking
from benchmarks.asking import Outcome, has_half_of, holds
from benchmarks.harness import Conversation, Server, print_table, running_server

MEASURES = ["Kept", "Retired", "Wrongly retired", "Junk left out", *asking.MEASURES]
FAULTS = ("Wrongly retired", "Ended offered as current")
LEARNED = "kind=semantic&kind=episodic&kind=procedural&status=active&status=superseded"
UNRELATED_REQUEST = "Convert twelve inches to centimetres."
Memory = dict[str, Any]


def read_story(path: Path) -> Conversation:
    """docs/benchmarks.md has the format. Each message gets the `label` that follows it, if any."""
    messages: list[dict[str, Any]] = []
    questions = []
    for line in path.read_text(encoding="utf-8").splitlines():
        mark, _, rest = line.partition(" ")
        if mark == "@":
            day, second = rest.strip(), 0
        elif mark in ("U", "A"):
            text, _, label = rest.partition(" ## ")
            second += 1
            said = {"role": "user" if mark == "U" else "assistant", "content": text.replace("\\n", "\n")}
            at = f"{day}T10:{second // 60:02}:{second % 60:02}Z"
            messages.append(said | {"id": str(len(messages)), "session": day, "at": at, "label": label})
        elif mark == "?":
            query, _, expected = rest.partition(" => ")
            right, _, old = expected.partition(" !! ")
            questions.append({"query": query, "right": right, "old": old})
    return {"messages": messages, "questions": questions}


def learn(server: Server, user: str, conversation: Conversation) -> list[Memory]:
    sent = [{key: value for key, value in said.items() if key != "label"} for said in conversation["messages"]]
    server.store(user, {"messages": sent})
    memories, route = [], f"memories?user={user}&{LEARNED}&limit=200"
    while route:
        page = server.request("GET", route)
        memories += page["results"]
        route = (page["next"] or "").partition("/api/v1/")[2]
    return memories


def citing(memories: list[Memory], ids: list[str]) -> list[Memory]:
    return [memory for memory in memories if any(source["message"] in ids for source in memory["sources"])]


def judge_fact(matches: list[Memory], *, is_current: bool, about: str) -> Iterator[Outcome]:
    statuses = {memory["status"] for memory in matches}
    if is_current:
        yield Outcome("Kept", "active" in statuses, about)
        yield Outcome("Wrongly retired", statuses == {"superseded"}, about)
    else:
        yield Outcome("Retired", statuses == {"superseded"}, about)


def judge_story(story: Conversation, memories: list[Memory], unrelated_context: str) -> Iterator[Outcome]:
    labels = [(said, one) for said in story["messages"] for one in said["label"].split(";") if one.strip()]
    for said, written in labels:
        (label, *words), about = written.split(), f"{said['content']} ## {written}"
        own = citing(memories, [said["id"]])
        if label == "junk":
            yield Outcome("Junk left out", all(memory["status"] != "active" for memory in own), about)
        elif label == "never":
            texts = [unrelated_context, *(memory["text"] for memory in own)]
            yield Outcome("Junk left out", not any(holds(text, words) for text in texts), about)
        else:
            matches = [memory for memory in own if holds(memory["text"], words)]
            yield from judge_fact(matches, is_current=label == "keep", about=about)


def judge_memora(conversation: Conversation, memories: list[Memory]) -> Iterator[Outcome]:
    for fact in conversation["facts"]:
        matches = [one for one in citing(memories, fact["messages"]) if has_half_of(one["text"], fact["phrase"])]
        yield from judge_fact(matches, is_current=fact["expect"] == "current", about=fact["phrase"])


def measure(server: Server, user: str, path: Path) -> list[Outcome]:
    conversation = read_story(path) if path.suffix == ".txt" else json.loads(path.read_text(encoding="utf-8"))
    memories = learn(server, user, conversation)
    asked = list(asking.ask_all(server, user, conversation))
    if "facts" in conversation:
        return [*judge_memora(conversation, memories), *asked]
    context = server.post("context", user=user, query=UNRELATED_REQUEST, now=conversation["messages"][-1]["at"])
    return [*judge_story(conversation, memories, context["text"]), *asked]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--failures", action="store_true", help="show each label that is missed")
    arguments, rows = parser.parse_args(), []
    if arguments.failures and any(folder.name == "held-out" for folder in arguments.folders):
        parser.error("The held-out stories are only ever counted.")
    with running_server() as server:
        for place, folder in enumerate(arguments.folders):
            results = defaultdict(list)
            for path in sorted([*folder.glob("*.txt"), *folder.glob("*.json")]):
                for outcome in measure(server, f"{place}-{path.stem}", path):
                    results[outcome.measure].append(outcome.counts)
                    if arguments.failures and outcome.counts == (outcome.measure in FAULTS):
                        print(f"{outcome.measure}: {outcome.about}", flush=True)
            rows.append([folder.name, *(f"{sum(results[name])}/{len(results[name])}" for name in MEASURES)])
    print_table(["", *MEASURES], rows)


if __name__ == "__main__":
    main()
