"""A long conversation under each strategy, through the real server, with a scripted model that keeps its prompts."""

import argparse
import json
import os
import random
import statistics
import time

from tokenizers import Tokenizer

from benchmarks.harness import print_table, running_server
from benchmarks.stub import Stub

FACT, QUESTION, ANSWER = "My bicycle lock code is 7719.", "What is my bicycle lock code?", "7719"
TOPICS = "invoice garden roof sprint recipe holiday budget server violin thesis".split()
SHAPES = [
    "Can you look at the {topic} again? Item {number} still seems wrong to me.",
    "I worked on the {topic} today and got as far as step {number}. " * 4,
    "def {topic}_{number}(rows):\n    return {{r['id']: r['v'] ** 2 for r in rows if r['v'] > 0x1F}}\n" * 6,
    "我们明天继续讨论第{number}个问题，请先把{topic}的预算和时间表整理好。" * 5,
]


def talk(generator: random.Random) -> str:
    return generator.choice(SHAPES).format(topic=generator.choice(TOPICS), number=generator.randrange(1_000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=500)
    parser.add_argument("--window", type=int, default=8_192)
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="counts independently")
    arguments = parser.parse_args()
    tokenizer, generator, stub = Tokenizer.from_pretrained(arguments.tokenizer), random.Random(5), Stub()
    stub.chat = lambda request: talk(generator) if request["model"] == "chat" else "They discussed several projects."
    os.environ.update(OPENAI_BASE_URL=stub.url, OPENAI_API_KEY="none", RECALLERY_CHAT_MODEL="chat")
    rows = []
    with running_server() as server:
        for strategy in ("buffer", "window", "summary", "composite"):
            settings = {"buffer": strategy, "context_window": arguments.window, "reply_tokens": arguments.window // 4}
            server.post("agents", name=strategy, extractor="rules", summary_model="summary", **settings)
            stub.requests.clear()
            seconds = []
            for turn in range(1, arguments.turns + 1):
                message = FACT if turn == 3 else QUESTION if turn == arguments.turns else talk(generator)
                began = time.perf_counter()
                server.post("chat", user="a", agent=strategy, session="s", message=message)
                seconds.append(time.perf_counter() - began)
            asked = [request for request in stub.requests if request["model"] == "chat"]
            # With five tokens of chat template around each message.
            sizes = [
                sum(len(tokenizer.encode(said["content"])) + 5 for said in request["messages"])
                + len(tokenizer.encode(json.dumps(request.get("tools", ""))))
                for request in asked
            ]
            has_fact = ANSWER in json.dumps(asked[-1]["messages"])
            budget = arguments.window - arguments.window // 4
            rows.append([strategy, budget, max(sizes), has_fact, round(statistics.median(seconds) * 1000)])
    stub.close()
    print_table(["Strategy", "Budget", "Largest prompt", "Turn 3's fact at the end", "p50 ms a turn"], rows)


if __name__ == "__main__":
    main()
