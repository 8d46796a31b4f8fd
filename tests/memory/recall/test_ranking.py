import math

import pytest

from tests.support import texts

FACTS = ["I am allergic to peanuts", "My van is parked in bay 7", "The cello lesson is on Thursday"]


def said(content, at="2024-01-01T12:00:00Z", **fields):
    return {"content": content, "at": at, **fields}


@pytest.mark.parametrize("wanted", FACTS)
def test_the_exact_text_comes_first_and_alone_above_a_threshold(api, wanted):
    for text in FACTS:
        api.remember(text)

    assert texts(api.recall(wanted, min_score=0.5)) == [wanted]


def test_scores_are_fractions_that_never_rise(api):
    api.say(*FACTS)

    scores = [hit["score"] for hit in api.recall("peanuts on Thursday")]

    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)
    assert scores[-1] >= 0 and scores[0] <= 1


def test_meaning_finds_what_shares_no_word(api):
    for text in FACTS:
        api.remember(text)

    assert api.recall("Which foods are dangerous for me?")[0]["text"] == FACTS[0]


def test_a_keyword_alone_can_win(api, use_embedder):
    use_embedder().embeddings = lambda request: [
        [0, 1] if "cupboard" in text else [1, 0] if text == "zorblax" else [0.3, -0.95] for text in request["input"]
    ]
    for text in ("Zorblax is in the cupboard", *FACTS):
        api.remember(text)

    best = api.recall("zorblax", explain=True)[0]

    assert (best["text"], best["explain"]["blend"]["similarity"]["value"]) == ("Zorblax is in the cupboard", 0)


def test_the_named_speakers_words_come_first(api):
    api.say(said("I took up the violin.", name="Ana Ruiz"), session="1")
    api.say(said("I took up the drums.", name="Bo"), session="2")

    assert api.recall("Which instrument did ana take up?")[0]["speaker"] == "Ana Ruiz"
    assert api.recall("What is Bo's instrument?")[0]["speaker"] == "Bo"


def test_a_short_answer_is_found_through_the_question_before_it(api):
    api.say("I went to the shop.", "It rained all day.", session="1")
    api.say({"role": "assistant", "content": "What is your favourite film?"}, "Stalker, by far.", session="2")

    assert api.recall("favourite film")[0]["text"] == "Stalker, by far."


def test_the_assistants_words_yield_unless_they_are_asked_for(api):
    api.say("I usually read crime novels.", session="1")
    api.say({"role": "assistant", "content": "Read Piranesi; of all novels I recommend it most."}, session="2")

    assert "crime" in api.recall("What novels do I read?")[0]["text"]
    assert "Piranesi" in api.recall("Which novel did you recommend I read?")[0]["text"]


def test_a_fact_at_the_end_of_a_long_message_is_found(api):
    api.say("The quarterly figures were reviewed in detail. " * 150 + "By the way, my tortoise is called Humphrey.")

    best = api.recall("What is my pet reptile's name?")[0]

    assert best["text"].endswith("my tortoise is called Humphrey.")
    assert len(best["text"]) <= 600


def test_near_duplicates_become_one_result_that_cites_them_all(api):
    for session, text in enumerate(["I like coffee.", "i really like coffee!!", "I don't like coffee.", "I like tea."]):
        api.say({"content": text, "id": "m"}, session=str(session))

    hits = api.recall("I like coffee")

    assert len(hits) == 3
    assert {source["session"] for source in hits[0]["sources"]} == {"0", "1"}


def test_records_with_their_own_ids_are_not_merged(api):
    api.remember("Called the plumber", id="1")
    api.remember("Called the plumber", id="2")

    assert {hit["external_id"] for hit in api.recall("plumber")} == {"1", "2"}


def test_recency_and_importance_settle_ties_and_no_more(api):
    api.remember("Likes tea", id="old", occurred_at="2020-01-01T00:00:00Z")
    api.remember("Likes tea", id="weighty", occurred_at="2020-01-01T00:00:00Z", importance=0.7)
    api.remember("Likes tea", id="new")
    api.remember("Likes trains", id="off-topic", importance=1)

    assert [hit["external_id"] for hit in api.recall("tea")] == ["new", "weighty", "old", "off-topic"]


def test_the_classic_preset_is_the_classic_formula(api):
    api.patch("agents/default", ranking="classic")
    api.remember("Likes tea", importance=0.8, occurred_at="2024-01-01T00:00:00Z")
    api.recall("tea")
    api.recall("tea")

    [hit] = api.recall("Likes tea", now="2024-01-11T00:00:00Z")

    assert hit["score"] == pytest.approx(0.40 + 0.25 * math.exp(-0.05 * 10) + 0.25 * 0.8 + 0.10 * 2 / 20, abs=1e-4)


def test_an_agent_can_weigh_importance_more(api):
    api.remember("Drinks green tea", importance=0.1)
    api.remember("Drinks tea with milk", importance=1)
    assert api.recall("green tea")[0]["text"] == "Drinks green tea"

    api.patch("agents/default", weights={"relevance": 0.1, "importance": 0.9})

    assert api.recall("green tea")[0]["text"] == "Drinks tea with milk"


def test_explain_adds_up_to_the_score_and_times_each_stage(api):
    api.say(*FACTS)

    answer = api.ok("recall", user="a", query="peanuts", explain=True)

    assert list(answer["explain"]["milliseconds"]) == ["read", "embed", "gather", "score", "load"]
    for hit in answer["results"]:
        blend = sum(term["value"] * term["weight"] for term in hit["explain"]["blend"].values())
        assert blend == pytest.approx(hit["score"], abs=1e-4)
    assert answer["results"][0]["explain"]["signals"]["keywords"]["value"] == 1


def test_touch_counts_only_what_is_returned(api):
    for text in FACTS:
        api.remember(text)

    api.recall("peanuts", limit=1)
    api.recall("peanuts", touch=False)

    assert [memory["access_count"] for memory in api.memories()] == [0, 0, 1]
