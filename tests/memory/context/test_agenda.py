from datetime import UTC, datetime

import pytest

from memory.text.schedule import closes_something, day_for
from tests.support import texts

MONDAY = "2026-03-02T09:00:00Z"


def tell(api, *said, at=MONDAY):
    for words in said:
        api.learn({"content": words, "at": at})


def agenda(api, now=MONDAY):
    found = api.get("agenda", user="a", now=now).json()
    return texts(found["tasks"]), [(plan["due_from"][:10], plan["text"].split()[0]) for plan in found["upcoming"]]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("dentist thursday 3pm", "2026-03-05"),
        ("vet tmrw", "2026-03-03"),
        ("haircut on the 1st", "2026-04-01"),
        ("scan in two weeks", "2026-03-16"),
        ("going to lisbon in june", "2026-06-01"),
        ("party on Friday 20 March", "2026-03-20"),
        ("tuesday next week I see the bank", "2026-03-10"),
        ("moved the MOT from Tuesday to Friday", "2026-03-06"),
        ("today I booked the ferry for the 20th", "2026-03-20"),
        ("interview on Friday the 27th", "2026-03-27"),
        ("a week on Friday", "2026-03-13"),
        ("camping this weekend", "2026-03-07"),
        ("in Crete 3 to 10 April", "2026-04-03"),
        ("away from the 16th to the 20th", "2026-03-16"),
        ("cant do thursday so its friday now", "2026-03-06"),
        ("booked it on Tuesday for Friday", "2026-03-06"),
        ("rent is due on the 99th", None),
        ("choir is every thursday", None),
        ("the office is on the 3rd floor", None),
    ],
)
def test_a_day_is_read_forward(text, day):
    period = day_for(text, datetime(2026, 3, 2, 9, tzinfo=UTC))

    assert (period and period.start.date().isoformat()) == day


@pytest.mark.parametrize(
    ("text", "closes"),
    [
        ("wedding is now cancelled", True),
        ("no need to call the bank", True),
        ("I'll get the taxes done tomorrow", False),
        ("almost done with the report", False),
        ("not going to miss the wedding", False),
        ("concert might be cancelled", False),
    ],
)
def test_only_what_is_over_closes(text, closes):
    assert closes_something(text) == closes


def test_the_items_of_a_document_are_no_tasks(api):
    api.learn(
        {"role": "assistant", "content": "What resources does the proposal call for?"},
        "We will need two data engineers, a staging cluster and load testing tools.",
        "Right, I have to go now.",
    )

    assert agenda(api)[0] == []


def test_a_price_is_no_tickets_number(api):
    tell(api, "Remind me to transfer £500 to Sam")
    tell(api, "Got refunded £500 for the flights", at="2026-03-03T09:00:00Z")

    assert len(agenda(api)[0]) == 1


def test_an_agents_episode_is_no_plan(api):
    api.ok("episodes", user="a", request="Book a table for tomorrow", action="Phoned", outcome="Full", success=False)

    assert api.get("agenda", user="a").json() == {"tasks": [], "upcoming": []}


def test_plans_come_in_order_of_date_until_they_are_past(api):
    tell(api, "going to lisbon in june", "dentist thursday 3pm", "haircut tomorrow at 10")

    assert agenda(api)[1] == [("2026-03-03", "Haircut"), ("2026-03-05", "Dentist"), ("2026-06-01", "Going")]
    assert agenda(api, "2026-06-20T09:00:00Z")[1] == [("2026-06-01", "Going")]
    assert agenda(api, "2026-07-01T09:00:00Z")[1] == []


def test_a_plan_that_is_moved_or_called_off_is_no_longer_upcoming(api):
    tell(api, "going to lisbon in june", "dentist thursday 3pm", "haircut tomorrow at 10")

    tell(api, "so lisbon is off", "haircut got moved to march 12", "dentist got cancelled", at="2026-03-02T15:00:00Z")

    assert agenda(api)[1] == [("2026-03-12", "Haircut")]


def test_a_task_is_open_until_it_is_done_or_dropped(api):
    tell(api, "remind me to renew my passport", "need to call the plumber", "add batteries to my list")
    assert len(agenda(api)[0]) == 3

    tell(api, "called the plumber, done", "I renewed my passport this morning", at="2026-03-03T09:00:00Z")

    assert agenda(api)[0] == ["Add batteries to my list"]


def test_only_the_open_ticket_is_offered(api):
    tell(api, "I opened ticket 4471 about the broken login", "I raised ticket 5820 because the export fails")
    tell(api, "4471 got resolved", at="2026-03-04T09:00:00Z")
    asked = {"query": "Any update on my open tickets?", "now": "2026-05-01T09:00:00Z"}

    assert "5820" in api.recall(**asked)[0]["text"]
    for told in (api.ok("context", user="a", **asked)["text"], api.ok("answer", user="a", **asked)["answer"]):
        assert ("5820" in told, "4471" in told) == (True, False)


@pytest.mark.parametrize("query", ["what do I have tomorrow?", "whats on tmrw", "Am I free on Tuesday?"])
def test_recall_context_and_answers_understand_tomorrow(api, query):
    tell(api, "I have a mole check tomorrow at 3", "going to lisbon in june", "I like tomorrow's bread best")
    asked = {"query": query, "now": "2026-03-02T18:00:00Z"}

    assert "mole check" in api.recall(**asked, min_score=0.5)[0]["text"]
    assert "[Tue 2026-03-03] I have a mole check" in api.ok("context", user="a", **asked)["text"]
    assert api.ok("answer", user="a", **asked)["answer"] == "I have a mole check on 3 March 2026 at 3."


def test_an_empty_day_is_not_made_up(api):
    tell(api, "going to lisbon in june")

    assert not api.ok("answer", user="a", query="anything next week?", now=MONDAY)["known"]


@pytest.mark.parametrize("reconcile", [True, False])
def test_a_direct_write_has_its_day_and_follows_an_edit(api, reconcile):
    memory = api.remember("Dentist appointment tomorrow at 3pm", reconcile=reconcile)
    assert api.ok("answer", user="a", query="what do I have tomorrow?")["known"]

    api.patch(f"memories/{memory['id']}", text="Dentist appointment on 4 May 2099")

    assert [plan["due_from"][:10] for plan in api.get("agenda", user="a").json()["upcoming"]] == ["2099-05-04"]


def test_tomorrow_is_the_users_own(api):
    api.ok("users", id="a", time_zone="Pacific/Auckland")
    tell(api, "haircut tomorrow at 10", at="2026-03-02T20:00:00Z")  # 3 March there

    assert agenda(api, "2026-03-02T21:00:00Z")[1] == [("2026-03-04", "Haircut")]


@pytest.mark.parametrize(
    ("said", "is_upcoming"),
    [("dentist on tuesday ugh", True), ("parents evening thursday", True), ("went to the dentist on tuesday", False)],
)
def test_a_day_with_no_word_of_the_past_lies_ahead(api, said, is_upcoming):
    tell(api, said)

    assert bool(agenda(api)[1]) == is_upcoming


@pytest.mark.parametrize(
    ("said", "upcoming"), [("vet on friday ugh", [("2026-03-06", "Vet")]), ("choir on fridays", [])]
)
def test_a_bare_note_of_one_day_is_a_plan_whatever_precedes_it(api, said, upcoming):
    api.learn(*({"content": text, "at": MONDAY} for text in ("allergic to kiwi btw", "my lad Sami is 9", said)))

    assert agenda(api)[1] == upcoming
