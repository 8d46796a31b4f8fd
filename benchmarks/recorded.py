"""Records a language model's replies to the prompts of learning, through files, so that tests can replay them.

Each prompt appears in the exchange folder as NAME.prompt. Whoever answers it writes NAME.reply beside it.
"""

import argparse
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.harness import running_server
from benchmarks.installation import ROOT
from benchmarks.keeping import learn, read_story
from benchmarks.stub import Stub

RECORDING = ROOT / "benchmarks" / "lives" / "replies.jsonl"
Material = dict[str, Any]


def material_of(request: dict[str, Any]) -> Material:
    return json.loads(request["messages"][1]["content"])


class Replay:
    """Answers as the model did. It goes by texts, since the numbers of known memories change with the embedder."""

    def __init__(self) -> None:
        self._facts: dict[str, Any] = {}
        self._verdicts: dict[tuple[str, str], Any] = {}
        for asked, reply in map(json.loads, RECORDING.read_text(encoding="utf-8").splitlines()):
            if "new_messages" in asked:
                self._facts[json.dumps(asked["new_messages"])] = reply
            for verdict in reply.get("verdicts", ()):
                candidate = asked["candidates"][verdict["candidate"]]
                about = [asked["known"][number]["text"] for number in verdict["known"]]
                self._verdicts[candidate["text"], candidate["said"]] = verdict | {"known": about}

    def __call__(self, request: dict[str, Any]) -> Any:
        asked = material_of(request)
        if "new_messages" in asked:
            return self._facts[json.dumps(asked["new_messages"])]
        numbers, verdicts = {known["text"]: known["n"] for known in asked["known"]}, []
        for candidate in asked["candidates"]:
            if verdict := self._verdicts.get((candidate["text"], candidate["said"])):
                offered = [numbers[text] for text in verdict["known"] if text in numbers]
                verdicts.append(verdict | {"candidate": candidate["n"], "known": offered})
        return {"verdicts": verdicts}


def _exchange(folder: Path, names: count, recorded: list[str], request: dict[str, Any]) -> Any:
    prompt = folder / f"{next(names)}.prompt"
    prompt.write_text("\n\n".join(message["content"] for message in request["messages"]), encoding="utf-8")
    while not (answer := prompt.with_suffix(".reply")).exists() or not answer.stat().st_size:
        time.sleep(0.5)
    reply = json.loads(answer.read_text(encoding="utf-8"))
    recorded.append(json.dumps([material_of(request), reply], ensure_ascii=False))
    prompt.unlink()
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exchange", type=Path)
    parser.add_argument("stories", nargs="+", type=Path)
    arguments, stub = parser.parse_args(), Stub()
    recorded: list[str] = []
    stub.chat = partial(_exchange, arguments.exchange, count(1), recorded)
    os.environ.update(OPENAI_BASE_URL=stub.url, RECALLERY_CHAT_MODEL="recorded", RECALLERY_MODEL_TIMEOUT="600")
    with running_server() as server, ThreadPoolExecutor(len(arguments.stories)) as pool:
        list(pool.map(lambda path: learn(replace(server), path.stem, read_story(path)), arguments.stories))
    RECORDING.write_text("\n".join(recorded) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
