import pytest

NOW = "2024-01-10T15:00:00Z"  # a Wednesday
DAYS = {
    "museum": "2024-01-09",
    "beach": "2023-05-14",
    "market": "2023-12-29",
    "lake": "2022-07-20",
    "zoo": "2023-09-30",
}


@pytest.mark.parametrize(
    ("when", "place"),
    [("last Tuesday", "museum"), ("in May 2023", "beach"), ("on 29.12.2023", "market"), ("two summers ago", "lake")],
)
def test_a_question_about_a_time_finds_what_was_said_then(api, when, place):
    for name, day in DAYS.items():
        api.say({"content": f"I went to the {name}.", "at": f"{day}T12:00:00Z"}, session=name)

    best = api.recall(f"Where did I go {when}?", now=NOW)[0]

    assert place in best["text"]
    assert best["score"] > 0.5


def test_yesterday_is_read_in_the_users_time_zone(api):
    api.say({"content": "I went to the beach.", "at": "2024-01-09T02:00:00Z"}, session="1")
    api.say({"content": "I went to the market.", "at": "2024-01-10T02:00:00Z"}, session="2")
    assert "beach" in api.recall("Where did I go yesterday?", now=NOW)[0]["text"]

    api.patch("users/a", time_zone="America/Los_Angeles")

    assert "market" in api.recall("Where did I go yesterday?", now=NOW)[0]["text"]


@pytest.mark.parametrize(
    ("query", "periods"),
    [
        ("What should I cook tonight?", []),
        ("What is planned for next week?", []),
        ("What did I cook today?", [("2024-01-10", "2024-01-11")]),
        ("What happened between March and June 2023?", [("2023-03-01", "2023-07-01")]),
        ("What have I read since October?", [("2023-10-01", "2024-01-10")]),
        ("What did I do after June?", [("2023-07-01", "2024-01-10")]),
        ("What did I do before 2023?", [("1923-01-26", "2023-01-01")]),
        ("Notes from 03/04/2023", [("2023-03-04", "2023-03-05"), ("2023-04-03", "2023-04-04")]),
    ],
)
def test_the_period_that_is_searched(api, query, periods):
    found = api.ok("recall", user="a", query=query, now=NOW, explain=True)["explain"]["periods"]

    assert [(period["start"][:10], period["end"][:10]) for period in found] == periods
