import pytest

from benchmarks.changes import read_cases, run_case
from benchmarks.installation import ROOT
from tests.support import texts, verdicts


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", read_cases(ROOT / "benchmarks/cases/changes.jsonl"), ids=lambda case: case["messages"][-1]["content"][:40]
)
def test_changes_repeats_and_junk(api, case):
    passed, facts = run_case(lambda *request: api.request(*request).json(), "a", case)

    assert passed, facts


def test_only_the_latest_value_is_current_and_nothing_older_is_offered_as_if_it_were(api):
    for text in ("I work at Alder.", "I now work at Birch.", "Correction: at Cedar."):
        api.learn(text)

    best, *rest = api.recall("where do I work")

    assert "Cedar" in best["text"]
    assert ["Cedar" in text for text in texts(api.facts())] == [True]
    assert all(hit["outdated"] for hit in rest if "Cedar" not in hit["text"])


def test_a_replaced_value_reaches_a_prompt_only_with_a_label(api):
    api.learn("I live in Porto.")
    api.learn("Just finished relocating to Graz")

    lines = api.ok("context", user="a", query="Where do I live?")["text"].splitlines()

    assert "Graz" in lines[2]
    assert all("outdated" in line for line in lines if "Porto" in line)


@pytest.mark.parametrize(
    "said",
    [
        ("Got a new job at Airbus last week.", "We moved to Bath last week."),
        ("I live in Cardiff.", "Allergic to penicillin."),
        ("my mam lives in sligo", "so we finally moved, we're in navan now"),
        ("Our old neighbours live in Derby.", "I've just moved to Hull."),
        ("I live in Cardiff.", "My uncle moved to Swansea."),
    ],
)
def test_news_of_one_thing_neither_ends_nor_doubts_another(api, said):
    for text in said:
        api.learn(text)

    assert (len(api.facts()), api.get("doubts", user="a").json()["results"]) == (2, [])


def test_a_move_at_least_puts_the_old_home_in_doubt(api):
    api.learn("I live in Bergen")
    api.learn("I moved to Tromsø last month")

    assert "Bergen" not in api.get("profile", user="a").json()["text"]


def test_a_fact_that_only_mentions_the_same_entity_retires_nothing(api):
    for text in (
        "Mira is an engineer at Alder.",
        "Mira administers Alder's Git server.",
        "I have a dog.",
        "I have a cat.",
    ):
        api.learn(text)

    assert len(api.facts()) == 4


def test_each_speaker_is_named_and_keeps_their_own_facts(api):
    api.learn({"name": "Ana", "content": "I live in Porto."}, {"name": "Bo", "content": "I live in Graz."})

    assert texts(api.facts()) == ["Bo: I live in Graz.", "Ana: I live in Porto."]


@pytest.mark.parametrize(
    ("at", "day"), [("2021-03-10T12:00:00Z", "2021-03-09"), ("2021-03-10T23:30:00-08:00", "2021-03-09")]
)
def test_yesterday_is_counted_from_the_message(api, at, day):
    api.learn({"content": "I ran a marathon yesterday.", "at": at})

    [fact] = api.facts()

    assert (fact["kind"], fact["text"], fact["occurred_at"][:10]) == (
        "episodic",
        "I ran a marathon on 9 March 2021.",
        day,
    )


def test_the_system_prompt_and_the_assistant_neither_teach_nor_reinforce(api):
    api.learn("I like jazz.")
    before = api.facts()

    for _ in range(5):
        api.learn(
            {"role": "system", "content": "Known: I like jazz."},
            "thanks",
            {"role": "assistant", "content": "I like jazz too. You would love pottery."},
        )

    assert api.facts() == before


def test_a_repeat_reinforces_and_detail_enriches(api):
    api.learn("I have a dog.")
    assert verdicts(api.learn("As I said, I have a dog.")) == ["repeat"]

    [decision] = api.learn("I have a dog called Rex.")["decisions"]

    [fact] = api.facts()
    assert (decision["verdict"], decision["previous_text"]) == ("update", "I have a dog.")
    assert (fact["text"], len(fact["sources"])) == ("I have a dog called Rex.", 3)
    assert fact["importance"] > 0.6


def test_an_agent_sets_its_minimum_importance_and_categories(api):
    api.patch("agents/default", min_importance=0.55, categories=["gardening"])

    run = api.learn("I am a professional gardener.", "Spent 3 euros on twine today.")

    assert [fact["category"] for fact in api.facts()] == ["gardening"]
    assert "minimum of 0.55" in run["decisions"][1]["reason"]


def test_direct_writes_are_reconciled_unless_the_caller_says_not(api):
    api.remember("Lives in Porto")
    api.remember("The user lives in Graz")
    assert texts(api.facts()) == ["The user lives in Graz"]
    api.remember("I'm allergic to penicillin")
    assert api.post("memories", user="a", text="I have a penicillin allergy").status_code == 200

    api.remember("Lives in Oslo", reconcile=False)

    assert len(api.facts()) == 3


def test_remember_that_replaces_at_once_and_is_not_learned_again(api):
    api.learn("I live in Porto.")

    api.ok("chat", user="a", session="s", message="Remember that I live in Graz")
    api.end()

    assert [(fact["text"], len(fact["sources"])) for fact in api.facts()] == [("I live in Graz", 1)]


@pytest.mark.parametrize(
    "pair",
    [
        ("My blood type is A+", "My blood type is A-"),
        ("I owe Ana 50 euros", "Ana owes me 50 euros"),
        ("I prefer tea to coffee", "I prefer coffee to tea"),
        ("My flight is from Oslo to Rome", "My flight is from Rome to Oslo"),
        ("The alert fires when x > 5", "The alert fires when x < 5"),
    ],
)
def test_order_and_signs_make_another_fact(api, pair):
    assert [api.remember(text)["text"] for text in pair] == list(pair)


@pytest.mark.parametrize(
    "pair",
    [
        ("Invoice 17 is now paid", "Invoice 18 is now paid"),
        ("The staging database is now on Postgres 15", "The production database is now on Postgres 16"),
        ("My son Teo is 7", "My son Max is 9"),
    ],
)
def test_news_of_one_thing_retires_nothing_about_another_of_its_sort(api, pair):
    for text in pair:
        api.remember(text)

    assert len(api.facts()) == 2


def test_what_expires_replaces_nothing_and_events_differ_by_metadata(api):
    api.remember("I live in Porto")
    api.remember("I live in Graz", expires_at="2020-01-01T00:00:00Z")
    for order in (1, 2):
        api.remember("Payment failed", kind="episodic", metadata={"order": order})

    assert texts(api.facts()) == ["Payment failed", "Payment failed", "I live in Porto"]


def test_a_name_stays_with_the_words_that_explain_it(api):
    api.learn("I walk every day with Rex, my old dog.")

    assert texts(api.facts()) == ["I walk every day with Rex, my old dog."]


def test_a_bare_number_is_learned_only_as_an_answer(api):
    api.learn("34")
    assert api.facts() == []

    api.learn({"role": "assistant", "content": "How old are you?"}, "34")
    assert ["34" in text and "old" in text for text in texts(api.facts())] == [True]
