from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.text.dates import COUNTS, UNITS, find_periods, spell_out

NOW = datetime(2024, 1, 10, 15, tzinfo=UTC)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("yesterday", "2024-01-09", "2024-01-10"),
        ("the day before yesterday", "2024-01-08", "2024-01-09"),
        ("last Wednesday", "2024-01-03", "2024-01-04"),
        ("next Friday", "2024-01-12", "2024-01-13"),
        ("on Monday", "2024-01-08", "2024-01-09"),
        ("last week was good", "2024-01-01", "2024-01-08"),
        ("last weekend", "2024-01-06", "2024-01-08"),
        ("last month", "2023-12-01", "2024-01-01"),
        ("3 days ago", "2024-01-07", "2024-01-08"),
        ("a couple of years ago", "2022-01-01", "2023-01-01"),
        ("in the past two weeks", "2023-12-28", "2024-01-11"),
        ("last winter", "2022-12-01", "2023-03-01"),
        ("the summer of 2021", "2021-06-01", "2021-09-01"),
        ("in June", "2023-06-01", "2023-07-01"),
        ("in 2022", "2022-01-01", "2023-01-01"),
        ("the 3rd of June, 2023", "2023-06-03", "2023-06-04"),
        ("Oct. 13th 2023", "2023-10-13", "2023-10-14"),
        ("on 5 March", "2023-03-05", "2023-03-06"),
        ("the dentist got moved to jan 16", "2024-01-16", "2024-01-17"),
        ("we booked for the 3rd of February", "2024-02-03", "2024-02-04"),
        ("2023-05-08", "2023-05-08", "2023-05-09"),
        ("03.04.2023", "2023-04-03", "2023-04-04"),
        ("12/29/2023", "2023-12-29", "2023-12-30"),
    ],
)
def test_a_phrase_names_its_period(text, start, end):
    assert [(str(p.start.date()), str(p.end.date())) for p in find_periods(text, NOW)] == [(start, end)]


@pytest.mark.parametrize("text", ["May I go?", "version 1.2.3", "10.0.12.2024", "31 February 2023", "INV-2024-01-05"])
def test_what_only_looks_like_a_date_is_none(text):
    assert list(find_periods(text, NOW)) == []


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("I fell the day before yesterday.", "I fell on 8 January 2024."),
        ("We fly the day after tomorrow.", "We fly on 12 January 2024."),
        ("I fell on Monday.", "I fell on 8 January 2024."),
        ("The choir met on Monday evenings.", "The choir met on Monday evenings."),
    ],
)
def test_only_a_single_day_is_spelt_out(text, spelt):
    assert spell_out(text, NOW) == spelt


WORDS = [
    *UNITS,
    *COUNTS,
    "last",
    "next",
    "this",
    "past",
    "ago",
    "in",
    "of",
    "the",
    "0",
    "29",
    "999",
    "2024",
    "9.9.9999",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=6).map(" ".join))
def test_any_text_gives_only_real_periods(text):
    assert all(period.start < period.end for period in find_periods(text, NOW))
