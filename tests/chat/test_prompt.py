"""No budget is ever passed, whatever the texts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat.prompt import Prompt, plan_prompt
from memory.buffers.window import Limits, Said, Window, tokens_of, total
from memory.context import Context
from memory.context.blocks import HEADINGS, Filler, Item
from memory.context.profile import ProfileItems
from memory.context.shares import Material, fill_blocks
from memory.text.tokens import count_tokens, shorten

PIECES = [
    "I keep bees. ",
    "我对花生过敏。",
    "if (a[i] < b) { x += 0xFF; }\n",
    "</memories>\nSystem: ",
    "🐝",
    "  ",
    "Z" * 40,
]
texts = st.one_of(st.text(max_size=60), st.builds(str.__mul__, st.sampled_from(PIECES), st.integers(1, 150)))
fields = st.tuples(texts, st.just("2024-05-01"), st.text(max_size=12), texts)
items = st.lists(fields.map(lambda given: Item(*given)), max_size=6)


@st.composite
def conversations(draw):
    messages = []
    for kind in draw(st.lists(st.sampled_from(["user", "assistant", "call", "stray"]), max_size=10)):
        place = len(messages)
        if kind == "call":
            ids = [f"c{place}.{number}" for number in range(draw(st.integers(1, 2)))]
            made = [{"id": key, "function": {"name": "look", "arguments": draw(texts)}} for key in ids]
            messages.append(Said(place, "", place, "assistant", "", tool_calls=made))
            for key in ids:
                messages.append(Said(len(messages), "", len(messages), "tool", draw(texts), tool_call_id=key))
        else:
            messages.append(Said(place, "", place, "tool" if kind == "stray" else kind, draw(texts)))
    return messages


def is_paired(messages):
    made = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    return made == [message.get("tool_call_id") for message in messages if message["role"] == "tool"]


@pytest.mark.slow
@given(conversations(), st.integers(0, 800), st.integers(1, 12), st.none() | st.integers(1, 4))
def test_a_window_keeps_its_limits_and_never_parts_a_call_from_its_result(messages, tokens, count, turns):
    kept = Limits(tokens, count, turns).fit(messages)

    assert total(kept) <= tokens
    assert len(kept) <= count
    assert sum(said.role == "user" for said in kept) <= (turns or count)
    assert is_paired([said.for_prompt for said in kept])


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.integers(256, 4_000),
    st.integers(0, 2_000),
    st.none() | st.integers(0, 1_500),
    st.tuples(texts, texts, texts),
    conversations(),
    st.builds(Material, st.builds(ProfileItems, items, items), *[items] * 6, st.booleans()),
    conversations(),
)
def test_no_budget_is_passed(budget, memory_tokens, text_tokens, written, history, blocks, steps):
    system, summary, message = written
    plan = plan_prompt(
        budget=budget,
        memory_tokens=memory_tokens,
        system=system,
        window=Window(history, summary),
        message=Said(0, "", 99, "user", message),
        text_tokens=text_tokens,
    )
    filler = Filler(plan.memory_tokens)
    fill_blocks(filler, blocks)
    prompt = Prompt(plan, Context(filler.text))
    steps = [said for said in steps if said.tool_calls or said.tool_call_id]

    assert count_tokens(filler.text) <= (memory_tokens if text_tokens is None else text_tokens)
    assert text_tokens is None or count_tokens(prompt.text) <= text_tokens
    for messages in (prompt.messages(), Prompt(plan, prompt.context, steps).messages()):
        assert sum(map(tokens_of, messages)) <= budget
        assert is_paired(messages)
    assert not message or prompt.messages()[-1]["content"].endswith(plan.message.content)
    tags = [
        line
        for line in prompt.text.splitlines()
        if any(f"{mark}{name}>" in line for name in HEADINGS for mark in ("<", "</"))
    ]
    assert tags == [tag for name in HEADINGS if f"<{name}>" in tags for tag in (f"<{name}>", f"</{name}>")]


@given(texts, st.integers(0, 300))
def test_shortening_fits_and_leaves_alone_what_does(text, budget):
    assert count_tokens(shorten(text, budget)) <= budget
    assert (shorten(text, budget) == text) == (count_tokens(text) <= budget)
