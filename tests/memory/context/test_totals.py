import pytest

from memory.text.amounts import quantities, written
from memory.text.sums import sum_asked_for

NOW = "2026-03-20T21:00:00Z"


def tell(api, day, *said, hour=9):
    api.learn(*({"content": words, "at": f"2026-03-{day:02}T{hour:02}:00:00Z"} for words in said))


def answer(api, query):
    return api.ok("answer", user="a", query=query, now=NOW)


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("spent $1,204.50 on a laptop", ["$1,204.50"]),
        ("12 quid on lunch and £3 on the bus", ["£12.00", "£3.00"]),
        ("4,50€ for a pretzel", ["€4.50"]),
        ("coffee 3.20", ["3.20"]),
        ("8k steps on 3 March 2026", ["8,000 steps"]),
        ("ran 5k at 7am", ["5 km"]),
        ("slept six and a half hours", ["6.5 hours"]),
        ("lost 3 pounds", ["3 lb"]),
        ("it was $4 not $5", ["$4.00"]),
        ("my limit is $30 per week", []),
        ("cost 1.299,99 EUR", ["€1,299.99"]),
        ("paid ₹1,50,000", ["₹150,000.00"]),
        ("twenty five dollars", ["$25.00"]),
        ("slept 7h 30m", ["7.5 hours"]),
        ("an hour and a half", ["1.5 hours"]),
        ("a coat for £60, was £120", ["£60.00"]),
        ("see you at 10.30", []),
    ],
)
def test_numbers_keep_their_units(text, amounts):
    assert [written(one.value, one.unit) for one in quantities(text)] == amounts


@pytest.mark.parametrize(
    ("question", "counted", "left_out"),
    [
        ("how much did i spend on coffee", "£4 on a latte", "£4 on a sandwich"),
        ("What's my total food spending?", "paid $9 for lunch", "paid $9 for parking"),
        ("how much have I spent on dog food?", "dog food was $30", "spent $9 on lunch"),
        ("how much have I spent this month", "spent $9 on lunch", "my wife spent $9 on lunch"),
        ("how much did my wife spend?", "my wife spent $9 on lunch", "spent $9 on my wife"),
        ("how much have I spent?", "paid $60 for gas", "got a $60 refund"),
        ("how much on food this week?", "paid £30 for dinner, won't go again", "dog food was £30"),
        ("total spending except rent?", "Stupidly spent £30", "Rent paid £900"),
        ("how many hours did I sleep this week", "slept 6 hours", "worked 9 hours"),
        ("how far did I run last week?", "ran 5km", "cycled 20km"),
        ("How many pages have I read?", "read 40 pages", "read 2 chapters"),
    ],
)
def test_only_what_is_asked_for_counts(question, counted, left_out):
    wanted = sum_asked_for(question)

    assert [any(wanted.counts(one, text, "") for one in quantities(text)) for text in (counted, left_out)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("question", ["How much do I pay in rent?", "how many kids do i have", "How much did I weigh?"])
def test_a_question_about_one_fact_is_no_total(question):
    assert sum_asked_for(question) is None


@pytest.mark.parametrize(
    "text", ["coffee £3.20. Taxi £20.", "coffee 3.20 lunch 8.50", "£20 on a taxi and 3.20 on coffee"]
)
def test_each_amount_of_a_sentence_has_its_own_words(text):
    wanted = sum_asked_for("how much did I spend on coffee?")

    assert [str(one.value) for one in quantities(text) if wanted.counts(one, text, "")] == ["3.20"]


def test_a_direct_write_counts_on_the_day_that_it_names(api):
    api.remember("Spent $12 on lunch yesterday")

    assert api.ok("answer", user="a", query="How much did I spend yesterday?")["answer"].startswith("$12.00")


def test_a_total_is_over_every_fact_in_the_period(api):
    for day in range(1, 21):
        tell(api, day, f"spent ${day}.25 on coffee today", f"paid ${day}.50 for parking")

    week, month = (
        answer(api, f"How much did I spend on coffee {when}?") for when in ("in the last 7 days", "this month")
    )

    assert week["answer"].startswith("$120.75 in 7 items, from 14 March 2026 to 20 March 2026.")
    assert (month["answer"][:20], len(month["memories"])) == ("$215.00 in 20 items,", 20)
    prompt = api.ok("context", user="a", query="How much did I spend on coffee this month?", now=NOW)["text"]
    assert "- $215.00 in 20 items" in prompt
    assert prompt.count("on coffee") == 20


def test_an_amount_at_the_end_of_another_statement_counts(api):
    tell(api, 18, "I finally beat my own record today; I walked 12,400 steps.")

    assert answer(api, "how many steps have I taken this week?")["answer"].startswith("12,400 steps in 1 item")


def test_currencies_are_never_mixed(api):
    tell(api, 18, "spent £3 on a coffee", "spent €4 on a coffee")

    assert sorted(answer(api, "total coffee spending?")["answer"].split(",")[0].split(" and ")) == [
        "£3.00 in 1 item",
        "€4.00 in 1 item",
    ]


def test_the_same_price_counts_again_on_another_occasion(api):
    tell(api, 18, "spent £3 on a coffee")
    tell(api, 18, "spent £3 on a coffee", hour=15)
    for day in (19, 20):
        api.remember("Spent £3 on a coffee", occurred_at=f"2026-03-{day}T09:00:00Z")

    assert answer(api, "how much have I spent on coffee?")["answer"].startswith("£12.00 in 4 items")


def test_a_corrected_amount_counts_once(api):
    tell(api, 18, "spent £45 on petrol", "sorry, make that £54")

    assert answer(api, "how much have I spent on petrol?")["answer"].startswith("£54.00 in 1 item")


def test_so_does_one_that_is_corrected_the_next_day(api):
    tell(api, 18, "paid £45 for petrol", "spent £12 on lunch")
    tell(api, 19, "actually the petrol was £54")

    assert answer(api, "how much did I spend on 18 March?")["answer"].startswith("£66.00 in 2 items")


def test_nothing_reported_is_unknown_and_not_zero(api):
    tell(api, 2, "spent £3 on a coffee")

    assert not answer(api, "how much did I spend on coffee yesterday?")["known"]
