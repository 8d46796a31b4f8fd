"""What is imported means what the file meant, and belongs to whom it belonged."""

import io
import json

import pytest

from memory.transfer.reading import read_file
from memory.transfer.records import Exported, Fact, Reading, Skip
from tests.memory.transfer.test_formats import sample, zipped
from tests.support import texts


def records(content):
    return list(read_file(io.BytesIO(content.encode()), Reading()))


def facts(content):
    return [record.fields["text"] for record in records(content) if isinstance(record, Fact)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("- Does not eat:\n  - pork\n- Plays the oboe", ["Does not eat: pork", "Plays the oboe"]),
        ("* Has never been to\n\t* the south of France", ["Has never been to: the south of France"]),
        ("1. Must not be given\n   a. Any kind of penicillin", ["Must not be given: Any kind of penicillin"]),
        (
            "• Cannot drink:\no\tRed wine from Spain\n• Rows on Sundays",
            ["Cannot drink: Red wine from Spain", "Rows on Sundays"],
        ),
        ("- Avoids:\n- pork\n- Rows on Sundays", ["Avoids: pork", "Rows on Sundays"]),
        ("- Avoids:\n  pork\n  beef", ["Avoids: pork", "Avoids: beef"]),
        (
            "Does not eat:\npork\nbeef\n\nRows on Sundays",
            ["Does not eat: pork", "Does not eat: beef", "Rows on Sundays"],
        ),
        ("Does not eat\n  pork\nRows on Sundays", ["Does not eat: pork", "Rows on Sundays"]),
        ("Foods I avoid\n\n- Raw fish and oysters", ["Foods I avoid: Raw fish and oysters"]),
        ("# Allergies\n- peanuts", ["Allergies: peanuts"]),
        ("No longer true\n====\nLives in Porto", ["No longer true: Lives in Porto"]),
        ("**Goals**\n- Run a marathon", ["Goals: Run a marathon"]),
        (
            "## My wife\n### Food\n- Is allergic to nuts\n## Work\n- Repairs old violins",
            ["My wife: Is allergic to nuts", "Repairs old violins"],
        ),
        (
            "- My brother\n  - Dislikes\n    - jazz\n  - Lives in Rome\n- Lives in Graz",
            ["My brother: Dislikes: jazz", "My brother: Lives in Rome", "Lives in Graz"],
        ),
        ("- I have a dog.\n  - It is called Rex.", ["I have a dog.", "I have a dog: It is called Rex."]),
        ("Here is what I remember about you:\n- Rows on Sundays\n - Chess", ["Rows on Sundays", "Chess"]),
        (
            "- [x] Had the flu jab\n☑ Paid the rent\n- Earns ~50k to ~60k",
            ["Had the flu jab", "Paid the rent", "Earns ~50k to ~60k"],
        ),
        (r"- Writes \~\~this\~\~ and \[ \]", ["Writes ~~this~~ and [ ]"]),
    ],
)
def test_an_item_keeps_what_its_parents_say(content, expected):
    assert facts(content) == expected


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] Had the flu jab",
        "[] Had the flu jab",
        "-[ ] Had the flu jab",
        "1. [-] Had the flu jab",
        "☐ Had the flu jab",
        "- Had the flu jab ❌",
        "- [2024-03-02] [ ] Had the flu jab",
        "- ~~Lives in Porto~~",
        "~~Lives in Porto~~ (moved)",
        "- [x] Takes ~~insulin~~ daily",
        "- ~Lives in Porto~",
        "- <del>Lives in Porto</del>",
        "P\u0336o\u0336r\u0336t\u0336o\u0336",
        "<!-- Lives in Porto -->",
        "- [ ] Vaccinated against\n  - measles",
        "## ~~Lisbon~~\n- Rents a flat",
    ],
)
def test_what_is_unticked_or_struck_through_is_reported_and_is_no_fact(line):
    content = f"Rows on Sundays.\n{line}"

    assert facts(content) == ["Rows on Sundays."]
    assert isinstance(records(content)[-1], Skip)


@pytest.mark.parametrize(
    "content",
    ["| text |\n|---|\n| ~~Smokes~~ |\n| Rows |", '["[ ] Smokes", "Rows"]', "text,importance\nRows,n/a\nTotal,0.5"],
)
def test_nor_is_it_in_a_table_or_an_array(content):
    assert facts(content) == ["Rows"]


def test_separate_accents_and_no_break_spaces_read_like_plain_ones():
    table = "user,text,tags,category,town\nZoé,Owns a café,thé,métier,Évora\n"

    [clean], [pasted] = records(table), records(table.replace("é", "e\u0301").replace(" ", "\xa0"))

    assert (pasted.fields, pasted.owners) == (clean.fields, clean.owners)


@pytest.mark.parametrize("wrapped", ["```json\n{}\n```", "// My memories\n{}"])
def test_our_export_copied_from_a_chat_is_still_our_export(wrapped):
    export = json.dumps({"format": "recallery-export", "version": 1, "messages": [{"role": "user", "content": "Hi"}]})

    assert records(wrapped.format(export)) == records(export)
    assert all(isinstance(record, Exported) for record in records(export))


def test_items_under_one_parent_do_not_replace_each_other(api):
    api.load("- Does not eat:\n  - pork\n  - beef\n- I live in Porto\n  - near the river\n  - with my sister")

    assert len(api.facts()) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        *(
            f"{column},text\nx,Plays chess\ny,Plays golf\n,Plays darts\n"
            for column in ("customer_id", "Patient No.", "E-mail", "Name", "crmContactId", "member", "Kundennummer")
        ),
        "Our customers\n\nclient,note\nx,Plays chess\ny,Plays golf\n",
        "account_id,customer_id,text\n7,x,Plays chess\n7,y,Plays golf\n",
        [{"text": "Plays chess", "customer": {"id": "x"}}, {"text": "Plays golf", "customer": {"id": "y"}}],
        [{"user_id": "x", "memories": ["Plays chess"]}, {"user_id": "y", "memories": [{"text": "Plays golf"}]}],
    ],
)
def test_facts_about_several_people_do_not_go_to_one(api, content):
    assert "2 people" in api.upload(content).json()["error"]
    assert api.memories() == []

    api.load(content, owner="y")

    assert texts(api.facts()) == ["Plays golf"]


def test_nor_do_their_conversations(api):
    rows = ["1,x,user,I ski.", "1,,assistant,Where?", "2,y,user,I row.", "2,,assistant,Since when?"]
    table = "\n".join(["session,customer_id,role,content", *rows])
    assert "`customerid`" in api.upload(table).json()["error"]

    api.load(table, user="y")

    assert sorted(texts(api.memories("y"))) == ["I row.", "Since when?"]


def test_one_persons_table_and_a_conversation_of_many_speakers_are_taken_whole(api):
    api.load("customer_id,text\n7,Plays chess\n,Plays golf")
    api.load("name,role,content\nAna,user,I ski.\nBo,user,I row.")

    assert (len(api.facts()), api.transcript(session="imported")) == (2, ["I ski.", "I row."])


def chatgpt(reply):
    message = {"id": "m", "author": {"role": "assistant"}, "content": {"parts": [reply]}}
    return json.dumps([{"id": "c", "mapping": {"m": {"message": message}}}])


@pytest.mark.parametrize(
    ("span", "shown"),
    [
        ('entity\ue202["city","Porto","in Portugal"]', "Visit Porto now."),
        ("entity\ue202Porto", "Visit Porto now."),
        ('product_entity\ue202["turn0product1","Kiln & Co"]', "Visit Kiln & Co now."),
        ("url\ue202the museum\ue202https://example.invalid", "Visit the museum now."),
        ("cite\ue202turn0search1", "Visit now."),
        ('image_group\ue202{"query": "' + "x" * 900 + '"}', "Visit now."),
    ],
    ids=lambda value: value[:12],
)
def test_chatgpts_markers_leave_the_words_that_were_on_screen(span, shown):
    [spoken] = records(chatgpt(f"Visit \ue200{span}\ue201 now."))

    assert spoken.message.content == shown


def test_an_export_inside_an_archive_is_read_and_nothing_else_there(api):
    portal = {
        "User Online Activity/Conversations_x-chatgpt-0001.zip": zipped(
            {"conversations-000.json": sample("chatgpt.json")}
        ),
        "User Online Activity/Conversations_x-chatgpt-0002.zip": zipped({"conversations.json": chatgpt("Hello.")}),
        "User Online Activity/Files_x.zip": "damaged",
        "Financial/Charges.csv": "text\nCard ending 1234",
    }

    job = api.load(zipped(portal))

    assert (job["format"], len(api.transcript(session="pots")), api.transcript(session="c")) == (
        "chatgpt",
        3,
        ["Hello."],
    )


def test_an_inner_archive_counts_towards_the_limit(api, settings):
    settings.MAX_UNPACKED_BYTES = 2_000

    assert api.upload(zipped({"export.zip": zipped({"conversations.json": " " * 5_000})})).status_code == 413


def test_a_plural_header_names_the_text_unless_another_column_does(api):
    api.load("Date,Notes\n2024-03-25,Keeps bees\n")
    api.load("Text,Notes\nKeeps goats,since May\n")

    assert {fact["text"]: fact["metadata"] for fact in api.facts()} == {
        "Keeps bees": {},
        "Keeps goats": {"notes": "since May"},
    }
