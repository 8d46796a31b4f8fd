import csv
import io
import json

import pytest
from django.apps import apps

from benchmarks.stub import calls
from memory.models import ConsolidationRun, Memory, Message, Session
from memory.transfer.export import layout
from tests.support import Api, run_jobs, tables_holding, texts


@pytest.fixture
def lived(api, model):
    """A user with something in every store."""
    api.ok("users", id="a", time_zone="Europe/Vienna")
    api.ok("agents", name="coach")
    api.patch("agents/default", extractor="rules")
    api.learn({"content": "I live in Porto. My sister Ines works at Borealis.", "at": "2024-01-05T10:00:00+01:00"})
    api.learn("I moved to Graz.", "Thanks!")
    pinned = api.remember("Runs on Sundays", agent="coach", id="run", pinned=True, tags=["sport"], metadata={"km": 5})
    api.patch(f"memories/{pinned['id']}", text="Runs on Saturdays")
    api.remember("Speaks Basque", agent=None, expires_at="2999-01-01T00:00:00Z")
    api.delete(f"memories/{api.learn('I play chess. I own a quokka.')['decisions'][1]['memory']}")
    model.chat = [calls(("set_scratchpad", {"key": "step", "value": [1]})), "You live in Graz."]
    api.ok("chat", user="a", session="open", message="Where do I live?")
    api.ok("tool-runs", user="a", task_type="brew tea", tools=["boil"], success=True, duration_ms=5, id="1")
    run_jobs()
    return api.export()


def contents(export):
    document = json.loads(export)
    del document["exported_at"], document["user"]["created_at"]
    return document


@pytest.mark.slow
def test_an_export_imports_again_without_loss(api, lived):
    found = api.recall("Where do I live?", touch=False)
    api.ok("erase", user="a")

    assert api.load(lived)["skipped"] == []

    assert contents(api.export()) == contents(lived)
    assert [hit | {"score": 0} for hit in api.recall("Where do I live?", touch=False)] == [
        hit | {"score": 0} for hit in found
    ]
    assert all(contents(lived)[section] for section in layout.SECTIONS)
    api.ok(f"runs/{next(run['id'] for run in contents(lived)['runs'] if 'Graz' in json.dumps(run))}/undo")
    assert "I live in Porto." in texts(api.facts())


@pytest.mark.slow
def test_it_imports_beside_its_original_and_only_once(api, outsider, lived):
    reordered = json.dumps(json.loads(lived), sort_keys=True, indent=1)
    outsider.load(reordered, user="b")
    copy = outsider.export("b")

    again = [outsider.load(lived, user="b")["counts"], api.load(lived)["counts"], api.load(copy)["counts"]]

    assert [(counts["messages"], counts["memories"]) for counts in again] == [(0, 0)] * 3
    assert (contents(api.export()), contents(outsider.export("b"))) == (contents(lived), contents(copy))
    assert texts(outsider.facts("b", agent="coach")) == texts(api.facts(agent="coach"))
    assert texts(outsider.facts("b", status="superseded")) == ["I live in Porto."]


@pytest.mark.slow
@pytest.mark.parametrize("format", ["json", "csv", "markdown"])
def test_an_older_export_does_not_bring_back_what_was_forgotten(api, lived, format):
    export = api.export(format=format)
    api.ok("forget", user="a", query="Ines Borealis")

    api.load(export)

    assert tables_holding("Borealis") == []


def test_every_table_and_column_is_exported_or_knowingly_left_out():
    exported = {"Collection", "Session", "Message", "ScratchEntry", "Memory", "Source", "Usage", "Procedure", "ToolRun"}
    exported |= {"Entity", "Mention", "Relation", "Link", "ConsolidationRun", "Decision"}
    derived_or_wordless = {"Posting", "Tombstone", "DecayRun", "ImportJob", "SkippedRecord", "UploadPart"}
    assert {model.__name__ for model in apps.get_app_config("memory").get_models()} == exported | derived_or_wordless

    def others(model, *listed):
        return {field.name for field in model._meta.fields if not field.is_relation} - {
            "id",
            "uuid",
            "external_id",
            *listed,
        }

    assert others(Message, *layout.MESSAGE) == {"position", "provider_fields"}
    assert others(Session, *layout.SESSION, *layout.SUMMARIES, *layout.MARKS.values(), "given_title") == {
        "message_count",
        "withdrawn_count",
        "seal",
    }
    assert others(ConsolidationRun, *layout.RUN) == {"shown", "attempts", "bulk", "lease", "due_at"}
    derived = {
        "position",
        "length",
        "fingerprint",
        "embedding",
        "spare_embedding",
        "notes",
        "sketch",
        "packed",
    }
    assert others(Memory, *layout.MEMORY) == derived


AWKWARD = ["=HYPERLINK(A1)", "+44 20 7946", "@SUM(A1)", "-3", "007", "1/2", "'quoted", "<script>x</script> ![a](b) *c*"]


@pytest.mark.slow
def test_text_stays_text_in_a_spreadsheet_and_comes_back_as_it_was(api):
    for text in AWKWARD:
        api.remember(text, reconcile=False)
    export = api.export(format="csv")

    api.load(export, user="b")

    cells = [row["text"] for row in csv.DictReader(io.StringIO(export.removeprefix("\ufeff")))]
    assert cells == [f"'{text}" for text in AWKWARD[:-1]] + AWKWARD[-1:]
    assert sorted(texts(api.facts("b"))) == sorted(AWKWARD)
    assert api.load(export)["counts"]["memories"] == 0


def test_markdown_has_no_live_markup(api):
    api.remember(AWKWARD[-1])
    api.say("First line\n# Not a heading")

    export = api.export(format="markdown")

    assert r"\<script\>x\</script\> \!\[a\](b) \*c\*" in export
    assert "> \\# Not a heading" in export


def test_a_key_exports_only_what_it_reaches(api, outsider, lived):
    assert outsider.get("export", user="a").status_code == 404
    assert (
        Api(user="b").get("export", user="a").status_code
        == Api(scopes=["write"]).get("export", user="a").status_code
        == 403
    )
    assert ("Saturdays" in (export := Api(agent="coach").export()), "Porto" in export) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage", [{"importance": 7}, {"text": None}, {"id": "x"}, {"kind": "excerpt"}, {"tags": 3}, {"sources": [{}]}]
)
def test_a_damaged_record_is_skipped(api, damage):
    api.remember("Plays chess")
    api.remember("Keeps bees")
    document = json.loads(api.export())
    document["memories"][0] |= damage

    job = api.load(document, user="b")

    assert ([skip["where"] for skip in job["skipped"]], texts(api.facts("b"))) == (["memories.0"], ["Keeps bees"])
