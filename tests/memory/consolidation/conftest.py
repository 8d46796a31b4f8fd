import json

import pytest

from memory.consolidation import worker


@pytest.fixture(autouse=True)
def no_pause_between_attempts(monkeypatch):
    monkeypatch.setattr(worker, "BACK_OFF", [0, 0, 0])


@pytest.fixture
def parrot(model):
    """A model that reports each user message as a fact, and gives `verdict` about the first known memory."""

    def answer(request):
        material = json.loads(request["messages"][1]["content"])
        if "candidates" in material:
            return {
                "verdicts": [
                    {"candidate": item["n"], "reason": "Scripted.", **model.verdict} for item in material["candidates"]
                ]
            }
        said = [message for message in material["new_messages"] if message["role"] == "user"]
        return {
            "facts": [{"text": message["text"], "sources": [message["n"]]} for message in said],
            "summary": said[0]["text"],
        }

    model.verdict = {"verdict": "ADD", "known": []}
    model.chat = model.parrot = answer
    return model
