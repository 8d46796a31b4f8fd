import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.reader.inputs import WEIGHTS
from memory.reader.relations import compare
from memory.reader.statements import Statement, overview, read_message
from memory.reader.windows import Utterance
from memory.store.graph.extraction import read_graph
from memory.text.terms import terms


def read(*lines):
    *before, last = (Utterance(line.removeprefix("A "), by_user=not line.startswith("A ")) for line in lines)
    return [found for found in read_message(last, before) if isinstance(found, Statement)]


def words(*lines):
    return [statement.text.lower() for statement in read(*lines)]


@pytest.mark.parametrize(
    ("said", "facts"),
    [
        ("coeliac, twins, live in Tartu", ["coeliac", "twins", "tartu"]),
        ("I teach chemistry and my husband restores boats.", ["chemistry", "boats"]),
        ("I'm allergic to walnuts and latex.", ["allergic to walnuts", "allergic to latex"]),
    ],
)
def test_each_fact_stands_alone(said, facts):
    found = words(said)

    assert [[fact for fact in facts if fact in text] for text in found] == [[fact] for fact in facts]


def test_a_bare_answer_carries_its_question():
    assert words("A I can help with that. Which bank are you with?", "monzo") == ["which bank are you with? monzo"]


def test_a_pronoun_carries_its_person():
    [fact] = words("my grandad lives in Perth", "hes on warfarin btw")

    assert "grandad" in fact
    assert "warfarin" in fact


@pytest.mark.parametrize(
    ("said", "sort"),
    [
        ("I work as a ferry pilot.", "fact"),
        ("From now on, answer in one paragraph.", "instruction"),
        ("I have a migraine right now", "state"),
        ("We went to a puppet festival last weekend.", "event"),
        ("dentist appointment on the 14th at 3", "plan"),
        ("I need to renew my parking permit.", "task"),
        ("Spent 14 euros on lunch today.", "amount"),
    ],
)
def test_it_tells_what_sort_of_statement_it_is(said, sort):
    assert [statement.sort for statement in read(said)] == [sort]


def test_a_fact_at_the_end_of_a_long_message_is_found_where_it_is():
    message = "Why is the sky blue, and would it be on another planet? " * 40 + "By the way, I live in Ghent."

    [statement] = read(message)

    assert statement.span.of(message) == "I live in Ghent."


@pytest.mark.parametrize(
    ("said", "then", "stored"),
    [
        ("My daughter is 7.", "oops, I meant 8", ["my daughter is 8."]),
        ("Choir is on Tuesdays.", "sorry make that Thursdays", ["choir is on thursdays."]),
        ("Book me a table for Friday", "sorry, make that Saturday", []),
    ],
)
def test_a_bare_correction_rewords_the_fact_before_it(said, then, stored):
    assert words(said, then) == stored


def test_what_limits_a_statement_stays_with_it():
    assert words("In repo web, the default branch is main") == ["in repo web, the default branch is main"]


def test_another_language_is_recognised():
    assert read("Ich wohne jetzt in Graz und arbeite bei einer Bank.") == []
    assert [overview(text).is_foreign for text in ("Je ne mange plus de viande.", "I love bánh mì.")] == [True, False]


PARTS = "I my she not now live moved Ana and , . ? ' \" : 7 stop 's ( ) — [SEP] \n \u200b ﬁ".split(" ")
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=12).map(" ".join)


@pytest.mark.slow
@settings(max_examples=100)
@given(TEXTS, TEXTS, st.booleans())
def test_it_reads_any_text_and_invents_no_word(earlier, text, by_user):
    for found in read_message(Utterance(text), [Utterance(earlier, by_user)]):
        assert found.span.of(text).strip()
        if isinstance(found, Statement):
            assert set(terms(found.text)) <= set(terms(f"{earlier} {text}"))
    assert sum(compare(earlier, text)) == pytest.approx(1, abs=1e-4)
    assert len(overview(text).sort) > 0
    assert all(entity.name for entity in read_graph(text).entities)


def test_the_weights_fit_their_budget():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) <= 60_000_000
