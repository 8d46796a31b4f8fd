"""Filters, and each way of gathering: the whole reach, an exact search, and a search by sketch."""

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.stub import word_vector
from memory.recall import candidates, proposals
from tests.support import texts

RARE = {"kind": "episodic", "category": "home", "tags": ["x"], "importance": 0.9, "metadata": {"n": 1}, "pinned": True}


@pytest.fixture(params=["whole", "exact", "sketch"])
def gathering(request, monkeypatch):
    if request.param != "whole":
        monkeypatch.setattr(candidates, "SCORED_WHOLE", 0)
        monkeypatch.setattr(proposals, "PER_PROPOSER", 20)
    if request.param == "sketch":
        monkeypatch.setattr(proposals, "SEARCHED_EXACTLY", 0)
        monkeypatch.setattr(proposals, "SHORTLIST", 40)


@pytest.fixture
def crowd(api, use_embedder):
    use_embedder().embeddings = lambda request: [
        (np.array(word_vector(text)) - 0.05).tolist() for text in request["input"]
    ]

    def fill(count, user="a"):
        for start in range(0, count, 1_000):
            api.say(*(f"Tea note {n}" for n in range(start, min(start + 1_000, count))), user=user, session=str(start))

    return fill


@pytest.mark.slow
def test_a_filtered_search_still_fills_its_limit(api, crowd, gathering):
    crowd(300)
    rare = {f"Gutter job {n}" for n in range(5)}
    for text in rare:
        api.remember(text, **RARE, occurred_at="2020-01-01T00:00:00Z")
    api.say(*(f"Roof job {n}" for n in range(5)), session="roof")

    for filters in (
        {"kinds": ["episodic"]},
        {"category": "home"},
        {"tags": ["x"]},
        {"min_importance": 0.8},
        {"metadata": {"n": 1}},
        {"pinned": True},
        {"since": "2019-01-01T00:00:00Z", "until": "2021-01-01T00:00:00Z"},
        {"as_of": "2021-01-01T00:00:00Z"},
    ):
        assert set(texts(api.recall("tea note", limit=5, **filters))) == rare, filters
    assert sorted(texts(api.recall("tea note", limit=5, session="roof"))) == [f"Roof job {n}" for n in range(5)]


@pytest.mark.slow
def test_meaning_keywords_time_and_neighbours_each_reach_a_memory_in_a_crowd(api, crowd, gathering):
    api.say({"content": "Old words", "at": "2020-02-03T10:00:00Z"}, session="old")
    api.say({"role": "assistant", "content": "Which gutter leaks?"}, "North side", session="talk")
    crowd(300)

    assert api.recall("Tea note 123")[0]["text"] == "Tea note 123"
    assert api.recall("What did I say on 3 February 2020?")[0]["text"] == "Old words"
    assert "North side" in texts(api.recall("gutter leaks", limit=2))
    assert len(api.recall("tea", limit=200)) == 200


@pytest.mark.slow
def test_thousands_of_closer_rows_of_another_user_take_no_places(api, crowd):
    crowd(2_000)
    api.say(*(f"Gutter job {n}" for n in range(5)), user="b")

    assert sorted(texts(api.recall("tea note", "b", limit=5))) == [f"Gutter job {n}" for n in range(5)]


def test_a_recall_takes_a_fixed_number_of_statements(api, crowd):
    crowd(60)
    api.recall("tea")  # the first read in an hour is noted

    with CaptureQueriesContext(connection) as queries:
        api.recall("tea note", limit=50)

    # Scope and key; scope and owner; then BEGIN, scope, postings, candidates, results, touch, COMMIT.
    assert len(queries) == 11
