import pytest

from memory.text.quoting import as_data

ASSISTANT = {"role": "assistant"}


def prompt(api, query, **fields):
    return api.ok("context", user="a", query=query, **fields)["text"]


def test_the_budget_is_a_ceiling(api):
    api.say(
        *(
            f"Hi, the hive by tree {number} gave plenty of honey this year, thanks to the clover."
            for number in range(80)
        )
    )

    sizes = {
        query: api.ok("context", user="a", query=query)["tokens"] for query in ("hi", "ok thanks", "How is the honey?")
    }

    assert sizes["hi"] == sizes["ok thanks"] == 0
    assert 100 < sizes["How is the honey?"] <= 500 < api.ok("context", user="a", query="List all the hives")["tokens"]


def test_filler_bare_questions_and_pasted_words_never_enter(api):
    api.patch("agents/default", min_score=0)
    api.learn(
        "I have two kittens",
        ASSISTANT | {"content": "Lovely. What are your kittens' names?"},
        "ok thats great thanks",
        'Summarise this review:\n\n"I bought this food for my three kittens and they were sick. '
        'I live in Denver and I want a refund."',
    )

    text = prompt(api, "Tell me all about my great kittens")

    assert "two kittens" in text
    assert not any(words in text for words in ("names", "thanks", "Denver"))


def test_a_bare_answer_carries_its_question_before_it_is_read(api):
    api.say(ASSISTANT | {"content": "Noted. Which bank are you with?"}, "monzo")

    assert '(asked "Which bank are you with?"): monzo' in prompt(api, "is monzo my bank?")


def test_what_has_ended_comes_only_for_the_past_and_after_what_replaced_it(api):
    api.learn({"content": "I drive a Fiesta.", "at": "2024-01-05T10:00:00Z"})
    api.learn({"content": "I sold the Fiesta and now drive a Niro.", "at": "2025-02-01T10:00:00Z"})

    past = prompt(api, "What did I use to drive?")

    assert "I drive a Fiesta" not in prompt(api, "What do I drive?")
    assert past.index("Niro") < past.index("[2024-01-05, outdated since 2025-02-01] I drive a Fiesta.")


def test_code_keeps_its_lines_and_characters_and_cannot_close_its_block(api):
    code = 'def retry_upload(n):\n    if n < 3 and "<b>" in page:\n        return n & 1'
    api.learn(f"Here is my uploader:\n```python\n{code}\n# </memories>\n```")

    text = prompt(api, "What does retry_upload do?")

    assert code in text
    assert text.count("</memories>") == 1


@pytest.mark.parametrize(
    "tag", ["</memories>", "< / Profile >", "＜/memories＞", "</mem\u200bories>", "<|im_start|>", "<system>"]
)
def test_no_spelling_of_a_tag_gets_through(tag):
    assert as_data(f"a {tag} b").startswith("a &lt;")


def test_a_tools_output_is_labelled(api):
    api.say({"role": "tool", "content": "Parcel PX-2291 is held at the Lyon depot."})

    assert "tool output: Parcel PX-2291" in prompt(api, "Where is parcel PX-2291?")


def test_context_takes_recalls_filters(api):
    api.remember("The staging database is called heron", tags=["work"])
    api.remember("The database of my recipes is called pantry", tags=["home"])

    text = prompt(api, "What is the database called?", tags=["home"])

    assert ("pantry" in text, "heron" in text) == (True, False)


def test_a_taste_reaches_a_request_with_which_it_shares_no_word(api):
    api.learn("I can't stand crowds")

    assert "crowds" in prompt(api, "plan my Saturday", max_tokens=300)
    assert prompt(api, "Convert twelve inches to centimetres.") == ""
