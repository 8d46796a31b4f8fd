"""Asks the questions of a life story or a Memora file, and judges the answers and the prompts."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from benchmarks.harness import Conversation, Server

MEASURES = ["Answered", "Abstained", "Context right", "Ended offered as current", "Totals right", "Lean"]
SMALL_BUDGET, LEAN = 300, 500  # tokens
PLAIN_MESSAGES = ["hi", "ok thanks", "Where do I live?", "What is the capital of Peru?"]


class Outcome(NamedTuple):
    measure: str
    counts: bool
    about: str


def holds(text: str, words: list[str]) -> bool:
    return all(any(choice in text.lower() for choice in word.split("|")) for word in words)


def has_half_of(text: str, phrase: str) -> bool:
    words = phrase.lower().replace(",", "").split()
    return 2 * sum(word in text.lower().replace(",", "") for word in words) >= len(words)


def ask_all(server: Server, user: str, conversation: Conversation) -> Iterator[Outcome]:
    def post(route: str, query: str, **fields: Any) -> dict[str, Any]:
        return server.post(route, user=user, query=query, now=conversation["messages"][-1]["at"], **fields)

    for query in PLAIN_MESSAGES:
        context = post("context", query)
        yield Outcome("Lean", context["tokens"] <= LEAN, f"{query}\n{context['text']}")
    for question in conversation["questions"]:
        query = question["query"]
        if "right" in question:
            yield from _judge_story(question, post("answer", query), post("context", query, max_tokens=SMALL_BUDGET))
        if "total" in question:
            answer = post("answer", query)["answer"]
            first = re.search(r"\d[\d,.]*\d|\d", answer)
            is_right = bool(first) and Decimal(first[0].replace(",", "")) == Decimal(question["total"])  # type: ignore[index]
            yield Outcome("Totals right", is_right, f"{query} {question['total']}: {answer}")
        if question.get("stale"):
            yield from _judge_stale(question, post("context", query, max_tokens=2_000))


def _judge_story(question: dict[str, Any], reply: dict[str, Any], context: dict[str, Any]) -> Iterator[Outcome]:
    answer, right, stale = reply["answer"].lower(), question["right"].split(), question["old"].split()
    about = f"{question['query']} => {question['right']}"
    if right == ["unknown"]:
        yield Outcome("Abstained", not reply["known"], f"{about}: {answer}")
        return
    before_stale = next(
        (answer[:end] for end in range(len(answer) + 1) if stale and holds(answer[:end], stale)), answer
    )
    yield Outcome("Answered", reply["known"] and holds(before_stale, right), f"{about}: {answer}")
    unmarked = [line for line in context["text"].splitlines() if "outdated" not in line and not holds(line, right)]
    is_right = holds(context["text"], right) and not (stale and any(holds(line, stale) for line in unmarked))
    yield Outcome("Context right", is_right, f"{about}\n{context['text']}")


def _judge_stale(question: dict[str, Any], context: dict[str, Any]) -> Iterator[Outcome]:
    current = [line for line in context["text"].splitlines() if "outdated" not in line]
    for fact in question["stale"]:
        told = [
            " ".join(memory["text"].split())
            for memory in context["memories"]
            if fact["message"] in [source["message"] for source in memory["sources"]]
            if has_half_of(memory["text"], fact["phrase"])
        ]
        offered = [line for line in current if any(text[:60] in line for text in told)]
        yield Outcome("Ended offered as current", bool(offered), f"{question['query']} {fact['phrase']}: {offered}")
