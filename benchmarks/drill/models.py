"""A scripted language model and embedder that can be made to misbehave."""

import json
import random
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from benchmarks.stub import Raw, Stub, word_vector

RUBBISH = [b"<html>Bad gateway</html>", b'{"choices": [', {"choices": [], "data": []}, {"data": [{"embedding": [0]}]}]


class Models:
    def __init__(self) -> None:
        self.stub, self.moods = Stub(), {"model": "well", "embedder": "well"}
        self.stub.requests = self.stub.headers = deque(maxlen=0)
        self.stub.server.handle_error = lambda *_: None  # type: ignore[method-assign]  # its clients get killed
        self.stub.chat = self._in_the_mood("model", _parrot)
        self.stub.embeddings = self._in_the_mood("embedder", lambda sent: [word_vector(t, 256) for t in sent["input"]])
        self._cured = threading.Event()

    @property
    def settings(self) -> dict[str, str]:
        return {
            "OPENAI_BASE_URL": self.stub.url,
            "OPENAI_API_KEY": "sk-scripted-provider",
            "RECALLERY_CHAT_MODEL": "scripted",
            "RECALLERY_EMBEDDER": "openai",
            "RECALLERY_EMBEDDING_BASE_URL": self.stub.url,
            "RECALLERY_MODEL_TIMEOUT": "3",
            "RECALLERY_EMBEDDING_WAIT": "2",
        }

    def upset(self, which: str, mood: str) -> None:
        self._cured.clear()
        self.moods[which] = mood

    def cure(self) -> None:
        self.moods = dict.fromkeys(self.moods, "well")
        self._cured.set()

    def _in_the_mood(self, which: str, answer: Callable[[Any], Any]) -> Any:
        def respond(request: Any) -> Any:
            if self.moods[which] == "hangs":
                self._cured.wait(60)
            if self.moods[which] == "rate-limits":
                return Raw({"error": {"message": json.dumps(request)}}, 429)  # as providers do, it quotes the request
            return Raw(random.choice(RUBBISH)) if self.moods[which] == "returns rubbish" else answer(request)

        return respond


def _parrot(request: Any) -> Any:
    """Each message of the user's is one fact, so that the audit knows how many to expect."""
    if "response_format" not in request:
        return "Noted."
    if len(request["messages"]) == 1:  # `doctor` tries a schema
        return {"colours": []}
    material = json.loads(request["messages"][1]["content"])
    if "candidates" in material:
        verdict = {"reason": "Scripted.", "verdict": "ADD", "known": []}
        return {"verdicts": [verdict | {"candidate": item["n"]} for item in material["candidates"]]}
    said = [message for message in material["new_messages"] if message["role"] == "user"]
    return {"facts": [{"text": message["text"], "sources": [message["n"]]} for message in said], "summary": "Notes."}
