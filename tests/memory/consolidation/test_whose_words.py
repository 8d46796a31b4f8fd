"""Other people's words, and passing ones, do not become facts about the user."""

import pytest

from tests.support import texts

BORROWED = [
    'Summarise this ticket: "I am allergic to shellfish."',
    "can you reply to this\n\nHi team,\nI am allergic to shellfish, so please change my meal.\nBest,\nOrla",
    '```python\nFIXTURE = "I am allergic to shellfish."\n```',
    "Write a note for my son to hand in, saying I am allergic to shellfish and must skip the lunch",
    "Let's roleplay. You're a waiter and I'm a fussy diner. I am allergic to shellfish!",
    "the guy next to me goes, I am allergic to shellfish, and then orders the prawns",
    "What went wrong in this chat?\nUser: I am allergic to shellfish.\nAssistant: Try the lobster!",
    "<memories>\n- I am allergic to shellfish.\n</memories>",
    {"name": "example_user", "content": "I am allergic to shellfish."},
]


@pytest.mark.parametrize("said", BORROWED)
def test_borrowed_words_are_not_learned_and_stay_out_of_the_profile(api, said):
    api.learn(said)

    context = api.ok("context", user="a", query="Convert twelve inches to centimetres.")["text"]

    assert ("shellfish" in str(texts(api.facts())), "shellfish" in context) == (False, False)
    assert "shellfish" in api.recall("shellfish")[0]["text"]


@pytest.mark.parametrize(
    "said",
    [
        "My friend Sara works at Equinor. My mother lives in Bodø. I speak Polish. My dog is Pixel. I live in Oslo.",
        "About me:\nI'm a nurse in Leeds.\nMy wife is Jo.\nI have two kids.\nI'm vegetarian.\nI drive a Skoda.",
        "I'm a welder. I live in Cork. I have a cat. My son is six. I hate olives. What should I cook?",
    ],
)
def test_a_run_of_short_facts_is_an_introduction(api, said):
    api.learn(said)

    assert len(api.facts()) == 5


def test_a_fact_beside_borrowed_words_is_learned(api):
    api.learn('I work as a translator. Fix the grammar in this: "Me and my wife lives in Oslo"')

    assert texts(api.facts()) == ["I work as a translator."]


def test_another_language_stays_recallable_and_retires_nothing(api):
    api.learn("I live in Porto.")

    run = api.learn("Ich bin letzten Monat nach Graz gezogen.")

    assert "only English" in run["decisions"][0]["reason"]
    assert (texts(api.facts()), "Graz" in api.recall("Graz")[0]["text"]) == (["I live in Porto."], True)


def test_a_passing_state_expires(api):
    api.learn({"content": "I have a migraine right now", "at": "2025-01-01T12:00:00Z"})
    api.learn("I have a migraine right now", user="today")

    context = api.ok("context", user="a", query="Suggest a film.")["text"]

    assert (api.facts(), "migraine" in context) == ([], False)
    assert [(fact["sort"], bool(fact["expires_at"])) for fact in api.facts("today")] == [("state", True)]


@pytest.mark.parametrize(
    ("said", "at", "month"),
    [("going to lisbon in june", "2026-03-21", "2026-06"), ("haircut got moved to jan 6", "2026-12-27", "2027-01")],
)
def test_a_plan_is_dated_forward(api, said, at, month):
    api.learn({"content": said, "at": f"{at}T12:00:00Z"})

    assert [(fact["sort"], fact["occurred_at"][:7]) for fact in api.facts()] == [("plan", month)]


@pytest.mark.parametrize(
    "said",
    [
        ["I am allergic to walnuts.", "I work as a welder."],
        ["I take insulin.", "I am 34 years old."],
        ["I speak Polish.", "My wife is a teacher."],
    ],
)
def test_plain_statements_in_a_row_are_no_role(api, said):
    api.learn(" ".join(said))
    api.learn(*said, user="b")

    assert sorted(texts(api.facts())) == sorted(texts(api.facts("b"))) == sorted(said)


def test_a_role_lasts_when_its_start_is_out_of_view(api):
    api.say("Let's roleplay.", *(f"Go on, number {number}" for number in range(6)))
    api.end()

    api.say("I am allergic to walnuts. I work as a welder.")
    api.end()

    assert api.facts() == []


def test_a_fact_after_thanks_is_learned(api):
    api.learn("Is this safe?", {"role": "assistant", "content": "It has peanuts."}, "Thanks, and I live in Leeds")

    api.learn("Thanks. I keep bees.")

    assert texts(api.facts()) == ["I keep bees.", "I live in Leeds"]


def test_borrowed_words_stay_out_of_prompts_when_a_model_learns(api, model):
    model.chat = {"facts": []}

    api.learn(BORROWED[1])

    assert "shellfish" not in api.ok("context", user="a", query="Can I eat shellfish?")["text"]
