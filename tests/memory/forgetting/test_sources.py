"""A fact stays while any source supports it, and an import goes on through a forget."""

import pytest

from tests.support import run_jobs, tables_holding, texts


@pytest.mark.slow
@pytest.mark.parametrize("what", [{}, {"message": "m"}])
@pytest.mark.parametrize("first", ["1", "2"])
def test_a_fact_told_twice_goes_with_its_last_source(api, what, first):
    for session in "12":
        api.say({"content": "I am allergic to peanuts.", "id": "m"}, session=session)
        api.end(session)
    other = "12".replace(first, "")

    api.ok("forget", user="a", session=first, **what)

    [fact] = api.facts()
    assert (fact["sources"], api.transcript(session=other)) == ([{"session": other, "message": "m"}], [fact["text"]])
    api.ok("forget", user="a", session=other, **what)
    assert tables_holding("peanuts") == []


@pytest.mark.parametrize("is_stored_first", [True, False])
def test_a_fact_that_was_also_stored_directly_stays(api, is_stored_first):
    steps = [
        lambda: api.remember("I am allergic to peanuts.", pinned=True),
        lambda: api.say("I am allergic to peanuts."),
    ]
    for step in (*steps, api.end) if is_stored_first else (steps[1], api.end, steps[0]):
        step()

    api.delete("sessions/s", user="a")

    [fact] = api.facts()
    assert (fact["text"], fact["pinned"], fact["sources"]) == ("I am allergic to peanuts.", True, [])


def test_a_corrected_fact_keeps_the_correction_and_loses_the_sessions_words(api):
    api.say("I drive a Skoda.")
    api.end()
    api.patch(f"memories/{api.facts()[0]['id']}", text="I drive a Volvo.")

    api.delete("sessions/s", user="a")

    assert (texts(api.facts()), tables_holding("Skoda")) == (["I drive a Volvo."], [])


def test_a_fact_loses_only_the_detail_that_the_session_added(api):
    api.learn("I have a dog.")
    run = api.learn("I have a dog called Barnaby.")
    assert texts(api.facts()) == ["I have a dog called Barnaby."]

    api.delete(f"sessions/{run['session']}", user="a")

    assert (texts(api.facts()), tables_holding("Barnaby")) == (["I have a dog."], [])


@pytest.mark.slow
def test_removing_the_sample_leaves_all_that_is_the_users_own(api):
    api.ok("sample", user="a")
    chat = api.get("sessions", user="a").json()["results"][0]["id"]
    api.say("I keep bees.", session=chat)
    api.end(chat)
    api.learn("I'm allergic to walnuts.")
    api.learn({"content": "I live in Oslo.", "at": "2015-01-01T00:00:00Z"})

    api.delete("sample", user="a")

    assert set(texts(api.facts())) == {"I keep bees.", "I'm allergic to walnuts.", "I live in Oslo."}
    assert (api.transcript(session=chat), tables_holding("Graz"), tables_holding("Biscuit")) == (
        ["I keep bees."],
        [],
        [],
    )
    api.load("- I live in Porto.")
    assert "I live in Porto." in texts(api.facts())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "left_out"),
    [
        ({"query": "nothing of the kind"}, []),
        ({"query": "I keep bees"}, ["I keep bees"]),
        ({"query": "my passport number"}, ["My passport number is X1234567"]),
        ({"query": "Ines", "all_matches": True}, ["Ines owes me a letter"]),
    ],
)
def test_an_import_goes_on_and_skips_what_was_forgotten(api, body, left_out):
    facts = ["I keep bees", "My wife keeps bees", "My passport number is X1234567", "Ines owes me a letter"]
    api.remember("I keep bees")
    job = api.upload("\n".join(f"- {fact}" for fact in facts), wait=False).json()

    api.ok("forget", user="a", **body)
    run_jobs()

    assert api.get(f"imports/{job['id']}").json()["status"] == "succeeded"
    assert set(texts(api.facts())) == set(facts) - set(left_out)
    api.load("- Ines plays chess")  # a later import is the user's own choice
    assert "Ines plays chess" in texts(api.facts())


@pytest.mark.parametrize("way", ["message", "fact"])
def test_a_name_that_another_fact_borrowed_goes_with_its_source(api, way):
    api.say({"content": "My grandad Osric lives in Perth", "id": "m"}, "hes on warfarin btw")
    api.end()
    [home] = [fact["id"] for fact in api.facts() if "Perth" in fact["text"]]
    assert "My grandad Osric: hes on warfarin" in texts(api.facts())

    api.ok("forget", user="a", **{"session": "s", "message": "m"} if way == "message" else {"ids": [home]})

    assert texts(api.facts()) == ["My grandad [forgotten]: hes on warfarin"]
    assert tables_holding("osric") == []


def test_a_borrowed_name_stays_while_the_user_has_said_it_elsewhere(api):
    api.say({"content": "My grandad Osric lives in Perth", "id": "m"}, "hes on warfarin btw")
    api.end()
    api.learn("Osric turns ninety in May")

    api.ok("forget", user="a", session="s", message="m")

    assert "My grandad Osric: hes on warfarin" in texts(api.facts())
