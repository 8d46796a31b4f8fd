from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.providers.thoughts import ThoughtFilter, without_thoughts

REPLIES = {
    "<think>\nHm.\n</think>\n\nYes.": "Yes.",
    "\n<thinking>Hm.</thinking>Yes.": "Yes.",
    "<think>a</think> <think>b</think> Yes.": "Yes.",
    "[THINK]Hm.[/THINK]Yes.": "Yes.",
    "<think>It never ends": "",
    "<b>Yes</b>": "<b>Yes</b>",
    "  <th": "  <th",
    "Wrap it in <think> and </think> tags.": "Wrap it in <think> and </think> tags.",
    "Close it with `</think>`\n": "Close it with `</think>`\n",
    'They end with "</think>", and then answer.': 'They end with "</think>", and then answer.',
    "Like so:\n    </think>\nSee?": "Like so:\n    </think>\nSee?",
    '{"text": "a</think>b"}': '{"text": "a</think>b"}',
}


@pytest.mark.parametrize(
    ("written", "reply"),
    [
        *REPLIES.items(),
        ("Hm.\n</think>\nYes.", "Yes."),
        ('<details type="reasoning" done="true">\n> Hm.\n</details>\nYes.', "Yes."),
    ],
)
def test_a_reply_loses_its_thoughts_and_nothing_else(written, reply):
    assert without_thoughts(written) == reply


@given(st.sampled_from(list(REPLIES)), st.sets(st.integers(1, 40)))
def test_it_makes_no_difference_where_a_stream_is_cut(written, cuts):
    thoughts, places = ThoughtFilter(), [0, *sorted(cuts), 99]

    shown = [thoughts.add(written[start:end]).text for start, end in pairwise(places)]

    assert "".join([*shown, thoughts.end().text]) == REPLIES[written]
