import pytest

from agents.providers import calibration
from agents.providers.embeddings import LocalEmbedder, get_embedder


class Crowded:
    """The real model, with every vector pushed toward one direction, as E5's are."""

    name, seen = "crowded", []

    def __init__(self):
        self.real = LocalEmbedder()

    def embed(self, texts):
        self.seen += texts
        return [[*vector, 3.0] for vector in self.real.embed([text.partition(": ")[2] or text for text in texts])]


@pytest.fixture
def crowded(settings):
    settings.EMBEDDER = f"{__name__}.Crowded"
    get_embedder.cache_clear()
    yield Crowded
    get_embedder.cache_clear()


@pytest.mark.parametrize("for_queries", [True, False])
def test_the_usual_cosines_are_the_default_embedders(for_queries):
    assert calibration.probe(for_queries=for_queries) == pytest.approx(calibration.USUAL[for_queries], abs=0.01)


def test_scores_mean_the_same_with_an_embedder_whose_cosines_run_high(api, crowded):
    for text in ("Is allergic to peanuts", "Drives a green van", "Plays the cello"):
        api.remember(text)

    assert [hit["text"] for hit in api.recall("Which musical instrument?", min_score=0.2)] == ["Plays the cello"]
    assert api.recall("Explain how TLS certificates are revoked", min_score=0.2) == []


def test_queries_and_passages_get_their_own_prefixes(api, crowded, settings):
    settings.EMBEDDING_QUERY_PREFIX, settings.EMBEDDING_PASSAGE_PREFIX = "query:", "passage:"
    api.remember("Plays the cello")

    assert not api.ok("recall", user="a", query="Which instrument?")["degraded"]
    assert {"passage: Plays the cello", "query: Which instrument?"} <= set(crowded.seen)

    settings.EMBEDDING_PASSAGE_PREFIX = ""
    assert "reembed" in api.ok("recall", user="a", query="Which instrument?")["degraded"][0]
