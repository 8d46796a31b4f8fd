"""The examples of docs/extending.md work as they are written."""

import re
import sys
from importlib import import_module

import pytest

from agents.providers.embeddings import get_embedder
from benchmarks.installation import ROOT
from memory.signals import memory_written
from tests.support import texts


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    files = dict(re.findall(r"```python\n# (\w+)\.py\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.S))
    for name, code in files.items():
        (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in files:
        sys.modules.pop(name, None)
    get_embedder.cache_clear()


def test_the_embedder(api, settings):
    settings.EMBEDDER = "trigrams.TrigramEmbedder"
    get_embedder.cache_clear()
    api.remember("Plays the harpsichord"), api.remember("Keeps bees")

    assert texts(api.recall("harpsicord"))[0] == "Plays the harpsichord"
    assert get_embedder().name == "trigrams-1"


def test_the_reranker(api, use_reranker):
    long = "My favourite tea is a smoky one that I first drank on a long train journey through the hills"
    api.remember(long, reconcile=False), api.remember("Drinks tea", reconcile=False)
    assert texts(api.recall("favourite tea"))[0] == long

    use_reranker("brevity.ShortestFirst")

    assert texts(api.recall("favourite tea"))[0] == "Drinks tea"


def test_the_extractor(api, settings):
    settings.EXTRACTOR = "orders.OrderExtractor"

    api.learn("I live in Porto. Where is order #5512?")

    assert texts(api.facts()) == ["Asked about order 5512."]


def test_the_buffer_strategy(api, settings):
    settings.BUFFERS = ["opening.KeepsOpening"]
    api.patch("agents/default", buffer="opening.KeepsOpening")

    api.say(*"abcdefg")

    assert [said["content"] for said in api.get("window", user="a", session="s").json()["messages"]] == list("adefg")


def test_the_signal_receiver(api):
    counting = import_module("counting")

    api.remember("Keeps bees")

    memory_written.disconnect(counting.count)
    assert counting.writes == {("Memory", "added"): 1}
