"""The samples are invented, each with its format's quirks."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.transfer import json_stream
from tests.support import tables_holding, texts

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def said(api, session, user="a"):
    return [
        (m["role"], m["content"], m["at"][:16])
        for m in api.get("messages", user=user, session=session).json()["results"]
    ]


def dated(api, user="a"):
    return sorted((fact["text"], fact["occurred_at"][:10]) for fact in api.facts(user))


def test_chatgpt_gives_the_branch_on_screen_with_its_times(api):
    files = {"x/conversations-000.json": sample("chatgpt.json"), "x/shared_conversations.json": "[", "__MACOSX/._c": ""}

    job = api.load(zipped(files))

    assert said(api, "pots") == [
        ("user", "I glaze pots on Sundays.", "2024-06-01T10:00"),
        ("assistant", "Try a celadon glaze.", "2024-06-01T10:00"),
        ("user", "The kiln is in my shed.", "2024-06-01T10:00"),
    ]
    assert api.transcript(session="lost") == ["Où est mon café?", "The newer leaf."]
    assert (job["format"], job["counts"]["skipped"], len(job["skipped"]), job["done"]) == ("chatgpt", 8, 8, 13)
    assert {
        "where": "conversations-000.json, record 3",
        "reason": "Memory was turned off for this conversation.",
    } in job["skipped"]
    assert tables_holding("private") == tables_holding("regenerated") == []


def test_claude_gives_its_newest_branch_and_its_memory(api):
    api.load(zipped({"conversations.json": sample("claude.json"), "memories.json": sample("claude-memories.json")}))

    assert api.transcript(session="rowing") == ["I row on the Mondego.", "Lovely river.", "It is calm in June."]
    assert said(api, "rowing")[0][::2] == ("user", "2025-02-03T09:02")
    assert ("Dislikes coriander", "2026-05-01") in dated(api)
    assert texts(api.facts(category="work context")) == [
        "The user has a workshop in Coimbra. It opens at ten.",
        "The user repairs violins.",
    ]


def test_mem0_keeps_labels_and_history_and_warns_of_missing_pages(api):
    job = api.load(sample("mem0.json"))

    [fact] = api.facts()
    assert (fact["external_id"], fact["tags"], fact["metadata"]) == ("r1", ["travel"], {"source": "crm"})
    assert fact["occurred_at"].startswith("2025-01-15T10:30")
    assert texts(api.facts(status="superseded")) == ["Rents a flat in Ghent"]
    assert (job["skipped"], len(job["warnings"])) == ([{"where": "results.2", "reason": "It has no text."}], 1)


def test_a_file_of_several_people_needs_to_be_told_whose(api):
    listing = [{"memory": "Plays chess", "user_id": "x"}, {"memory": "Plays golf", "user_id": "y"}]
    assert "2 people" in api.upload(listing).json()["error"]

    api.load(listing, owner="y")

    assert texts(api.facts()) == ["Plays golf"]


def test_the_mcp_servers_graph_becomes_facts_and_triples(api):
    job = api.load(sample("mcp.jsonl"))

    assert set(texts(api.facts())) == {
        "Speaks Basque",
        "Oriol: Tunes pianos",
        "Oriol: Owns a\u2028parrot",
        "Oriol works at Casa Blava",
    }
    assert job["skipped"] == [{"where": "line 4", "reason": "It is not valid JSON."}]
    assert "works_at" in api.get("relations", user="a").content.decode()


def test_openai_lines_keep_their_parts_and_calls(api):
    job = api.load(sample("messages.jsonl"))

    sessions = [session["id"] for session in api.get("sessions", user="a").json()["results"]]
    assert [api.transcript(session=key) for key in sessions] == [
        ["I kitesurf."],
        ["Be brief.", "Is it windy in Tarifa?", "", "30 knots"],
    ]
    assert api.load("\n".join(reversed(sample("messages.jsonl").splitlines())))["counts"]["messages"] == 0
    assert [skip["where"] for skip in job["skipped"]] == ["line 2, messages.1"]


def test_lists_lose_their_markup_and_keep_their_dates(api):
    api.load(sample("list.md"))
    api.load(sample("mem0-plugin.md"), user="b")

    assert texts(api.facts(category="food")) == ["Never eats raw onion", "Bakes rye bread"]
    assert texts(api.facts(category="hobbies")) == ["Plays the oboe", "Collects señal flags"]
    assert dated(api)[0] == ("Bakes rye bread", "2025-03-02")
    assert dated(api, "b") == [("Deploys on Tuesdays", "2025-07-02"), ("Uses tabs in Makefiles only", "2025-07-01")]


CLEAN = "text,date,importance\nOwns a café,2024-03-25,0.7\nSwims at dawn,2024-04-02,0.5\n"
AS_SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "fenced JSON": '```json\n// Mine\n[{"Text": "Owns a café", "date": "2024-03-25", "importance": 0.7},\n'
    '{"text": "Swims at dawn", "createdAt": 1712016000000, "importance": "0.5"}]\n```',
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "German Excel": "sep=;\nText;Date;Importance\nOwns a café;25.03.2024;0,7\nSwims at dawn;02.04.2024;0,5\n;;\n",
    "title and gaps": "Memory,,\n\n TEXT , Created At ,Importance\n\n"
    "Owns a café,3/25/24,70%\n,,\nSwims at dawn,4/2/24,50%",
    "words and serials": 'text,date,importance\nOwns a café,"March 25, 2024",.7\nSwims at dawn,45384,0.5\n',
    "Markdown": "| text | date | importance |\n|---|---|---|\n"
    "| Owns a café | 25 Mar 2024 | 0.7 |\n| Swims at dawn | 2024/04/02 | 0.5 |",
}


@pytest.mark.slow
@pytest.mark.parametrize("way", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(api, way):
    assert api.load(AS_SAVED[way])["skipped"] == []

    assert dated(api) == [("Owns a café", "2024-03-25"), ("Swims at dawn", "2024-04-02")]
    assert api.load(CLEAN)["counts"]["known"] == 2
    assert [fact["importance"] for fact in api.facts()] == [0.5, 0.7]


def test_an_ambiguous_date_stores_nothing_until_it_is_settled(api):
    table = "role,content,at\nuser,I planted figs.,03/04/2024 9:30\n"
    failed = api.upload(table).json()
    assert (failed["status"], api.memories()) == ("failed", [])
    assert all(word in failed["error"] for word in ("03/04/2024", "line 2", "day-first"))

    api.load(table, dates="day-first", time_zone="Europe/Lisbon")

    assert said(api, "imported") == [("user", "I planted figs.", "2024-04-03T08:30")]


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_importing_again_changes_nothing(api, name):
    api.load(sample(name))
    before = api.memories()

    counts = api.load(sample(name))["counts"]

    assert (counts["messages"], counts["memories"], api.memories()) == (0, 0, before)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "nothing to import"),
        (b"[]", "nothing to import"),
        (b'[{"role": "user", "content": "Fine"}, {"role"', "line 1, column 46"),
        (b"[" * 100_000, "too deep"),
        (b"%PDF-1.7", "not text"),
        (bytes(range(256)), "not text"),
        (b"<!DOCTYPE html>", "conversations.json"),
        (b"name,age\nAna,31\nBo,45\n", "column called text"),
        (b'text,date\n"Unclosed,2024-01-01\nNext,2024-01-02\n', "quotation mark"),
        (b'{"files": ["https://example.invalid/conversations-000.zip"]}', "manifest"),
        (zipped({"photo.png": "x"}), "no conversations.json"),
        (zipped({"conversations.json": "[]" + " " * 9_000})[:-30], "damaged"),
        (b'{"format": "recallery-export", "version": 99}', "newer Recallery"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why_and_stores_nothing(api, content, problem):
    assert problem in json.dumps(api.upload(content).json()["error"])
    assert api.memories() == []


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_UPLOAD_BYTES"])
def test_an_archive_past_a_limit_is_refused_before_it_is_kept(api, settings, limit):
    setattr(settings, limit, 100)

    answer = api.upload(zipped({"conversations.json": " " * 5_000}))

    assert (answer.status_code, api.get("imports", user="a").json()["results"]) == (413, [])


values = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=40),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(values, max_size=6), st.integers(2, 40), st.sampled_from([None, 1]))
def test_the_json_stream_agrees_with_the_standard_decoder_wherever_its_blocks_end(records, block, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "BLOCK", block)
        text = json.dumps({"title": "x" * 100, "results": records}, indent=indent)

        assert [entry.value for entry in json_stream.JsonStream(io.StringIO(text)).entries(["results"])] == records


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "facts"),
    [
        ("Likes tea\nNote\nHas two cats, a dog", ["Likes tea", "Note", "Has two cats, a dog"]),
        ("Likes tea\nPrefers email, text, or phone calls", ["Likes tea", "Prefers email, text, or phone calls"]),
        ("Earns 50,000 a year\nRent is 1,200 a month", ["Earns 50,000 a year", "Rent is 1,200 a month"]),
        (
            "Dislikes:\n- Jazz\n\n# Me\n- Allergies\n  - peanuts\n- Chess",
            ["Dislikes: Jazz", "Allergies: peanuts", "Chess"],
        ),
        ("**Allergic to penicillin**\nLikes tea", ["Allergic to penicillin", "Likes tea"]),
        ("---\ncategories:\n  - food\n---\nLikes tea", ["Likes tea"]),
        ('| text | date |\n| "Dune" is good | 5 Mar 2024 3:04 PM EST |', ['"Dune" is good']),
        ("id,text\n1,Likes tea\n1,Has a cat", ["Likes tea", "Has a cat"]),
        (
            {
                "entities": [
                    {"name": name, "observations": [f"Lives in {town}"]}
                    for name, town in (("user", "Porto"), ("Bo", "Rome"))
                ]
            },
            ["Lives in Porto", "Bo: Lives in Rome"],
        ),
    ],
)
def test_no_fact_is_lost_or_loses_its_meaning(api, content, facts):
    api.load(content)

    assert texts(api.facts())[::-1] == facts


def test_two_files_that_both_count_from_one_are_both_kept(api):
    for text in ("I plant figs.", "I row.", "I row."):
        api.load(f"id,speaker,text\n1,user,{text}")

    assert api.transcript(session="imported") == ["I plant figs.", "I row."]
