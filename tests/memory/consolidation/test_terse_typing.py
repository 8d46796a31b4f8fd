"""Messages with no subject, no capitals and no conversation around them."""

import pytest

from tests.support import texts


def tell(api, *said):
    for message in said:
        api.learn(message)


def doubts(api):
    return api.get("doubts", user="a").json()["results"]


def test_a_life_in_fragments_gives_the_profile_of_today(api):
    tell(
        api,
        "evening! Marek here",
        "chef at the Ivy",
        "we live in Swindon",
        "lactose intolerant",
        "got a beagle called Pickle",
        "no emojis pls ever",
        "quit the Ivy, started at Hawksmoor",
        "moved to Reading last wk",
    )

    sections = api.get("profile", user="a").json()["sections"]
    assert {section["name"]: texts(section["lines"]) for section in sections} == {
        "identity": ["Marek here"],
        "home": ["Moved to Reading last wk"],
        "work": ["Quit the Ivy, started at Hawksmoor"],
        "health": ["Lactose intolerant"],
        "people": ["Got a beagle called Pickle"],
        "instructions": ["No emojis pls ever"],
    }
    assert doubts(api) == []
    for question, word in [("whats my name", "Marek"), ("where do i work", "Hawksmoor")]:
        assert word in api.ok("answer", user="a", query=question)["answer"]


@pytest.mark.parametrize(
    "later",
    [
        ["my sister had a baby!", "name is Oliver"],
        ["got a new puppy", "names Biscuit"],
        ["I'm Canadian"],
        ["im autistic"],
    ],
)
def test_nothing_else_is_taken_for_their_name(api, later):
    api.learn("My name is Anna", *later)

    assert api.ok("answer", user="a", query="what's my name")["answer"] == "My name is Anna."


def test_news_of_something_else_casts_no_doubt_on_a_name(api):
    tell(api, "hi im roisin", "veggie since uni")

    assert len(api.facts()) == 2 and doubts(api) == []


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("nut allergy btw, carry an epipen", {"Nut allergy", "Carry an epipen"}),
        ("asthmatic since i was small", {"Asthmatic since i was small"}),
    ],
)
def test_no_part_of_a_condition_is_dropped(api, said, kept):
    api.learn(said)

    assert set(texts(api.facts())) == kept


def test_a_job_outlasts_the_home_that_was_told_with_it(api):
    tell(api, "icu nurse, based in tucson", "officially moved to albuquerque")

    assert set(texts(api.facts())) == {"Icu nurse", "Officially moved to albuquerque"}


@pytest.mark.parametrize(
    "later",
    [
        "moved to Leeds from Hull",
        "I moved to Canada in my twenties",
        "moved to London for uni then came back",
        "moved to Canada at 19",
        "Irving moved to Hull",
        "my dentist, based in York",
        "moved to Linux",
        "moved to the sales team",
    ],
)
def test_a_move_that_is_no_new_home_leaves_the_home(api, later):
    tell(api, "I live in Leeds", later)

    assert "I live in Leeds" in texts(api.facts())
    assert doubts(api) == []


def test_a_move_that_may_be_at_work_ends_no_home(api):
    tell(api, "I live in Leeds", "moved to postgres for work")

    assert "I live in Leeds" in texts(api.facts())


@pytest.mark.parametrize(
    ("said", "kept", "category"),
    [
        ("hi im roisin", "Im roisin", "identity"),
        ("hi im Trish", "Im Trish", "identity"),
        ("hi im tom", "Im tom", "identity"),
        ("yo its marcus", "Its marcus", "identity"),
        ("myself tanvi", "Myself tanvi", "identity"),
        ("lactose intolerant smh", "Lactose intolerant", "health"),
        ("dont use bullet points", "Dont use bullet points", "instructions"),
        ("metric units only please", "Metric units only please", "instructions"),
    ],
)
def test_a_fragment_is_kept_in_its_own_words(api, said, kept, category):
    api.learn(said)

    assert [(fact["text"], fact["category"]) for fact in api.facts()] == [(kept, category)]


@pytest.mark.parametrize(
    "said",
    [
        ["hi im hungover"],
        ["hey its raining"],
        ["hey its christmas"],
        ["anyone here"],
        ["fault-intolerant"],
        ["gluten intolerant recipes"],
        ["diabetic?"],
        ["give me a curry recipe", "lactose intolerant"],
        ["summarise this for me", {"role": "assistant", "content": "- One\n- Two"}, "dont use bullet points"],
    ],
)
def test_what_only_looks_like_one_is_not(api, said):
    api.learn(*said)

    assert api.facts() == []
