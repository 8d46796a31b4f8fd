"""Has the configured model answer questions from recalled context. Scores token F1, and the model as judge."""

import argparse
import re
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Conversation, Server, conversations, print_table, running_server

ANSWER = "Answer the question from these memories, in as few words as you can.\n\n"
JUDGE = "Does the given answer agree with the correct answer? Reply yes or no."


def token_f1(given: str, correct: str) -> float:
    first, second = (Counter(re.findall(r"\b(?!(?:a|an|the)\b)\w+", text.lower())) for text in (given, correct))
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)


def score(server: Server, user: str, conversation: Conversation, question: dict[str, Any], budget: int) -> list[float]:
    from django.conf import settings

    from agents.providers.completions import Completion
    from agents.providers.language import complete

    def ask(system: str, text: str) -> Completion:
        return complete(settings.CHAT_MODEL, [{"role": "system", "content": system}, {"role": "user", "content": text}])

    began = time.perf_counter()
    now = conversation["messages"][-1]["at"]
    context = server.post("context", user=user, query=question["query"], now=now, max_tokens=budget)
    answer = ask(ANSWER + context["text"], question["query"])
    seconds = time.perf_counter() - began
    verdict = ask(
        JUDGE, f"Question: {question['query']}\nCorrect answer: {question['answer']}\nGiven answer: {answer.text}"
    )
    agreed = verdict.text.strip().lower().startswith("yes")
    return [
        token_f1(answer.text, str(question["answer"])),
        agreed,
        answer.prompt_tokens + answer.completion_tokens,
        seconds,
    ]


def main() -> None:
    from django.conf import settings

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="ask every Nth question")
    parser.add_argument("--max-tokens", type=int, default=2_000, help="for the context")
    arguments = parser.parse_args()
    scores = []
    with running_server() as server:
        server.attach()
        if not settings.CHAT_MODEL:
            raise SystemExit("Set RECALLERY_CHAT_MODEL, and OPENAI_API_KEY or OPENAI_BASE_URL.")
        for user, conversation in conversations(arguments.folder).items():
            server.store(user, conversation)
            questions = [question for question in conversation["questions"] if question["answer"]][:: arguments.every]
            scores += [score(server, user, conversation, question, arguments.max_tokens) for question in questions]
    header = ["Questions", "Token F1", "Judged correct", "Tokens an answer", "Seconds an answer"]
    print_table(header, [[len(scores), *np.mean(scores, axis=0).tolist()]])


if __name__ == "__main__":
    main()
