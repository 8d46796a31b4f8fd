"""A description takes what was meant, all of it, and nothing else."""

from uuid import uuid4

import pytest

from tests.support import Api, tables_holding, texts


def store(api, *facts):
    for text in facts:
        api.remember(text, reconcile=False)


def assistant(text):
    return {"role": "assistant", "content": text}


def forget_confirming(api, query):
    """As a program would that takes every candidate."""
    answer = api.post("forget", user="a", query=query)
    if answer.status_code == 200:
        return answer.json()
    return api.ok("forget", user="a", ids=[candidate["id"] for candidate in answer.json()["candidates"]])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stored", "query", "candidates"),
    [
        (["Invoice 2041 is overdue."], "Invoice 2042 is overdue", [0]),
        (["My flight BA117 leaves at nine."], "my flight BA118 leaves at nine", [0]),
        (["I am allergic to peanuts."], "my wife is allergic to peanuts", [0]),
        (["My brother has diabetes."], "that I have diabetes", [0]),
        (["Tom's phone number is 555 0101."], "my phone number", [0]),
        (["I am allergic to peanuts.", "I am not allergic to shellfish."], "that I am not allergic", [1]),
        (["I do not smoke."], "that I smoke", [0]),
        (["I fly from Paris."], "I fly to Paris", [0]),
        (["Tom owes Anna money."], "Anna owes Tom money", [0]),
        (["I live at 12 Elm Street.", "Always address me as Dr Silva."], "my address", [0]),
        (["I work at Acme.", "My headphones don't work."], "my job", [0]),
        (["I quit Acme because Tom shouted at me."], "Acme", [0]),
        (["I see a therapist on Tuesdays.", "I play chess."], "the therapy stuff", [0]),
        (["I take sertraline.", "I was diagnosed with HIV."], "my medication", [0]),
    ],
)
def test_in_doubt_nothing_goes_and_the_candidates_are_related(api, stored, query, candidates):
    store(api, *stored)

    answer = api.post("forget", user="a", query=query)

    assert (answer.status_code, answer.json()["error"]["code"]) == (409, "in_doubt")
    assert texts(answer.json()["candidates"]) == [stored[place] for place in candidates]
    assert sorted(texts(api.facts())) == sorted(stored)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stored", "query"),
    [
        (["I am allergic to peanuts.", "My wife is allergic to peanuts."], "that I'm allergic to peanuts"),
        (["My wife is allergic to peanuts.", "I am allergic to peanuts."], "my wife is allergic to peanuts"),
        (["User is allergic to peanuts", "I am not allergic to shellfish."], "I am allergic to peanuts"),
        (["Invoice 2042 is overdue.", "Invoice 2041 is overdue."], "Invoice 2042 is overdue"),
        (["I live in Porto.", "I live with type 1 diabetes.", "I love live music."], "where I live"),
        (["My address is 12 Elm Street, Leeds.", "My email address is a@example.org"], "my address"),
        (["My phone number is 555 0100.", "My son's phone number is 555 0101."], "my phone number"),
        (["My sister is called Ines.", "My sister is a nurse."], "Ines"),
        (["Ich wohne in Graz.", "Ich arbeite in Linz."], "Ich wohne in Graz"),
    ],
)
def test_beyond_doubt_it_goes_at_once_and_alone(api, stored, query):
    store(api, *stored)

    assert texts(api.ok("forget", user="a", query=query)["memories"]) == stored[:1]
    assert sorted(texts(api.facts())) == sorted(stored[1:])


def test_nothing_alike_is_no_doubt(api):
    store(api, "I love live music.", "I live with type 1 diabetes.")

    assert api.ok("forget", user="a", query="my quarterly tax return")["memories"] == []
    api.post("forget", user="a", query="where I live")

    assert len(api.facts()) == 2


@pytest.mark.parametrize("is_learned", [True, False])
def test_where_i_live_takes_the_present_home_and_the_earlier_one(api, is_learned):
    for said in ("I live in Manchester", "I love live music.", "actually I moved to Leeds"):
        (api.learn if is_learned else api.say)(said)

    forget_confirming(api, "where I live")

    assert (tables_holding("Leeds"), tables_holding("Manchester")) == ([], [])
    assert "I love live music." in texts(api.memories())


@pytest.mark.slow
@pytest.mark.parametrize("way", ["learn", "say", "remember"])
@pytest.mark.parametrize(
    ("said", "query", "item", "rest"),
    [
        ("I am allergic to peanuts, penicillin and latex.", "that I am allergic to latex", "latex", "penicillin"),
        ("I take metformin, lisinopril and sertraline.", "metformin", "metformin", "lisinopril and sertraline"),
        ("I am allergic to peanuts and my locker is 4455", "my locker", "locker", "allergic to peanuts"),
    ],
)
def test_one_item_goes_and_the_rest_stays(api, way, said, query, item, rest):
    getattr(api, way)(said)

    forget_confirming(api, query)

    assert tables_holding(item) == []
    assert all(word in api.recall(word)[0]["text"] for word in rest.split(" and "))


def test_an_item_is_offered_by_itself_and_stays_out(api, model):
    model.chat = {"facts": [{"text": (said := "I am allergic to peanuts, penicillin and latex."), "sources": [0]}]}
    run = api.learn(said, assistant("No peanuts, then. And no latex."))
    [fact] = api.facts()
    [candidate] = api.post("forget", user="a", query="my latex allergy").json()["candidates"]
    assert (candidate["text"], candidate["id"] == fact["id"]) == ("I am allergic to latex", False)
    assert Api("rival").ok("forget", user="a", ids=[candidate["id"]])["receipt"] == {"memories": 0}

    [shortened] = api.ok("forget", user="a", ids=[candidate["id"]])["shortened"]

    assert (shortened["memory"]["id"], shortened["lost"]) == (fact["id"], ["I am allergic to latex"])
    assert texts(api.facts()) == ["I am allergic to peanuts and penicillin."]
    assert api.transcript(session=run["session"]) == [
        "I am allergic to peanuts, penicillin and [forgotten].",
        "No peanuts, then. [forgotten]",
    ]
    assert api.ok("forget", user="a", ids=[candidate["id"]])["receipt"] == {"memories": 0}
    api.load([{"role": "user", "content": "I'm allergic to latex and dust.", "at": "2020-01-01"}])
    assert (tables_holding("latex"), api.transcript(session="imported")) == (
        [],
        ["I'm allergic to [forgotten] and dust."],
    )


def test_a_candidate_from_a_longer_message_takes_only_its_sentence(api):
    api.say("The roses need water. I told Ines about the divorce. Bins go out on Monday.")

    forget_confirming(api, "the divorce")

    assert api.transcript() == ["The roses need water. [forgotten] Bins go out on Monday."]


def test_a_reply_that_only_shares_everyday_words_stays(api):
    api.say("My sister is called Ines.", assistant("Say hello to Ines."), "The sink leaks.")
    api.say(assistant("Call the plumber, not your sister."))

    forget_confirming(api, "Ines")

    assert api.transcript() == ["[forgotten]", "[forgotten]", "The sink leaks.", "Call the plumber, not your sister."]


@pytest.mark.slow
@pytest.mark.parametrize("is_learned", [True, False])
@pytest.mark.parametrize(
    ("said", "query", "value"),
    [
        ([assistant("What is your passport number?"), "X1234567"], "my passport number", "X1234567"),
        ([assistant("Thanks! Please give me your postcode."), "Sure. It's LS1 4AB"], "my postcode", "LS1 4AB"),
        ([assistant("Where do you live?"), "Kirkwall"], "where I live", "Kirkwall"),
        (["Here is my phone number. It is 07700 900123."], "my phone number", "07700 900123"),
        (["I changed my email. It's ana@example.org now."], "my email", "ana@example"),
        (["Let me give you my IBAN", assistant("Go ahead."), "GB33BUKB20201555"], "my IBAN", "GB33BUKB"),
    ],
)
def test_the_value_goes_with_its_label(api, is_learned, said, query, value):
    api.say("I keep bees.", *said, "The roses need water.")
    if is_learned:
        api.end()

    forget_confirming(api, query)

    assert tables_holding(value) == []
    assert api.transcript()[:: len(said) + 1] == ["I keep bees.", "The roses need water."]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fact", "question", "value", "kept"),
    [
        ("I have HIV.", "Can I donate blood given that I have HIV?", "HIV", "Can I donate clothes?"),
        ("I take sertraline.", "is it ok to drink with my sertraline", "sertraline", "Can I take a train?"),
        (
            "I am allergic to peanuts.",
            "What can I bake, since I'm allergic to peanuts?",
            "peanuts",
            "Am I allergic to cats?",
        ),
    ],
)
def test_later_questions_that_repeat_it_go_too(api, fact, question, value, kept):
    api.learn(fact)
    api.say(question, assistant(f"With {value}, ask a doctor."), kept)

    api.delete(f"memories/{api.facts()[0]['id']}")

    assert (api.transcript(), tables_holding(f" {value}")) == (["[forgotten]", "[forgotten]", kept], [])
    assert kept in [session["title"] for session in api.get("sessions", user="a").json()["results"]]


def test_what_is_said_of_others_or_in_other_senses_stays(api):
    kept = ["Does my brother have asthma?", "My sister has asthma.", "I have a dog allergy."]
    api.say(*kept)

    for text in ("I have asthma.", "I have a dog."):
        api.delete(f"memories/{api.remember(text)['id']}")

    assert api.transcript() == kept


def test_all_matches_takes_all_that_has_the_words_and_nothing_that_is_only_alike(api):
    store(api, "Invoice 2041 is overdue.", "Ines keeps bees.", "I owe Ines a letter.")

    api.ok("forget", user="a", query="Invoice 2042 is overdue", all_matches=True)
    api.ok("forget", user="a", query="everything about Ines", all_matches=True)

    assert texts(api.facts()) == ["Invoice 2041 is overdue."]
    assert api.post("forget", user="a", ids=[str(uuid4())], all_matches=True).status_code == 400


def test_a_key_that_cannot_read_is_shown_only_the_candidates_ids(api):
    store(api, "Ines keeps bees.", "Ines plays chess.")

    answer = Api(scopes=["erase"]).post("forget", user="a", query="Ines").json()

    assert [list(candidate) for candidate in answer["candidates"]] == [["id"], ["id"]]


def test_words_of_an_incognito_chat_are_not_offered_in_another(api):
    api.say("I owe Ines a letter.", incognito=True)

    assert api.ok("forget", user="a", query="Ines")["memories"] == []


def test_the_rest_of_a_list_is_still_learned_after_an_item_has_gone(api):
    api.say("I am allergic to kiwi, sesame and wasps.")
    [item] = api.post("forget", user="a", query="that I am allergic to sesame").json()["candidates"]
    api.ok("forget", user="a", ids=[item["id"]])

    api.end()

    learned = " ".join(texts(api.facts()))
    assert ("kiwi" in learned, "wasps" in learned, "forgotten" in learned) == (True, True, False)


@pytest.mark.parametrize(("item", "rest"), [("peanuts", "latex"), ("latex", "peanuts")])
def test_one_item_of_a_list_that_the_reader_has_split_goes_alone(api, item, rest):
    api.learn("I am allergic to peanuts and latex.")
    reply = api.post("forget", user="a", query=f"I am allergic to {item}").json()

    if "candidates" in reply:
        api.ok("forget", user="a", ids=[reply["candidates"][0]["id"]])

    assert tables_holding(item) == []
    assert [f"allergic to {rest}" in text for text in texts(api.facts())] == [True]


@pytest.mark.parametrize(
    ("fact", "answer", "stays"),
    [
        ("I am pregnant.", "Congratulations on expecting a baby!", False),
        ("I was fired last week.", "Sorry that you lost your job.", False),
        ("I am pregnant.", "Here is a pasta recipe for tonight.", True),
    ],
)
def test_an_answer_that_gives_it_back_in_other_words_goes_too(api, fact, answer, stays):
    elsewhere = "Is your cousin expecting a baby, or has she lost her job?"
    api.say(fact, assistant(answer), "Ask me about my cousin?", assistant(elsewhere))
    memory = api.remember(fact)

    api.ok("forget", user="a", ids=[memory["id"]])

    said = [message["content"] for message in api.get("messages", user="a", session="s").json()["results"]]
    assert (answer in said, elsewhere in said) == (stays, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("said", "days_left"),
    [
        ("I have had lupus since 2019.", []),
        ("My last name is Quarrington.", []),
        ("I see my psychiatrist every Monday.", []),
        ("I fainted yesterday.", ["2024-05-01"]),
    ],
)
def test_other_tellings_go_unless_they_tell_of_another_day(api, said, days_left):
    for at in ("2024-05-01T09:00:00Z", "2024-06-01T09:00:00Z", "2024-06-01T15:00:00Z"):
        api.say({"content": said, "at": at}, session=at)
    api.end("2024-06-01T09:00:00Z")
    [told] = api.facts() or [found for found in api.recall(said) if found["occurred_at"].startswith("2024-06-01T09")]

    api.ok("forget", user="a", ids=[told["id"]])

    assert [found["occurred_at"][:10] for found in api.recall(said)] == days_left
