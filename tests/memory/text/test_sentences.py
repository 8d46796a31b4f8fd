from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from memory.text.sentences import pieces, sentences
from memory.text.terms import LONGEST_TERM, terms

TEXTS = st.lists(st.sampled_from(["word ", ". ", "?", "\n", "花生。", "x" * 50]) | st.text(max_size=5)).map("".join)


def test_sentences_end_where_a_reader_would_end_them():
    text = 'Dr. Ruiz paid 3.50, e.g. by card. "Really?" Yes!\n1. First\n我过敏。好的'

    assert [span.of(text) for span in sentences(text)] == [
        "Dr. Ruiz paid 3.50, e.g. by card.",
        '"Really?"',
        "Yes!",
        "1. First",
        "我过敏。",
        "好的",
    ]


@given(TEXTS, st.integers(8, 80))
def test_pieces_fit_and_lose_nothing_but_space(text, size):
    found = pieces(text, size)

    assert all(0 < span.end - span.start <= size for span in found)
    assert all(first.end <= second.start for first, second in pairwise(found))
    assert "".join("".join(span.of(text) for span in found).split()) == "".join(text.split())


@given(TEXTS)
def test_every_term_fits_the_index(text):
    assert all(0 < len(term) <= LONGEST_TERM for term in terms(text))
