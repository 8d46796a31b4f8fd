import pytest
from django.core.management import CommandError

from tests.support import Api

MESSAGES = [
    {
        "id": "1",
        "session": "x",
        "role": "user",
        "name": "Zoé",
        "at": "2023-08-23T10:00:00Z",
        "content": "My café’s cat is Miso.",
    },
    {"session": "x", "role": "assistant", "name": None, "content": "Nice."},
    {"id": 1, "session": 2, "role": "User", "at": 1700000000, "content": "I bought a kayak.\x1b[2J"},
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_import_is_recalled_with_its_date_and_source(run, save, encoding):
    assert "Stored 3 messages from 2 sessions." in run(
        "import_history", save({"messages": MESSAGES}, encoding), "--user=c"
    )

    shown = run("recall", "What is Zoé's cat called?", "--user=c")

    assert shown.splitlines()[0].endswith("Zoé: My café’s cat is Miso.")
    assert "2023-08-23 · excerpt · session x, message 1" in shown
    assert "\x1b" not in shown


def test_importing_again_stores_nothing_twice(run, save):
    path = save([{"role": "user", "content": "yes"}] * 130)

    assert "Stored 130 " in run("import_history", path, "--user=c")
    assert "130 were already known" in run("import_history", path, "--user=c")


@pytest.mark.parametrize(
    ("last", "problem"),
    [
        ({"role": "bot", "content": "x"}, "messages.3.role"),
        ({"role": "user"}, "messages.3.content"),
        ({"role": "user", "content": "x", "at": "03/04/2023"}, "ISO 8601"),
        (MESSAGES[0] | {"content": "Other words"}, "has this id"),
        ({"role": "user", "content": "x", "timestamp": "soon"}, "messages.3.at"),
        ("text", "Must be an object"),
    ],
)
def test_a_bad_record_is_named_and_nothing_is_stored(run, save, last, problem):
    with pytest.raises(CommandError, match=problem):
        run("import_history", save({"messages": [*MESSAGES, last]}), "--user=c")

    assert Api("default").memories("c") == []


def test_a_missing_or_broken_file_is_explained(run, tmp_path):
    with pytest.raises(CommandError, match="Cannot read"):
        run("import_history", tmp_path / "none.json", "--user=c")
    (tmp_path / "cut.json").write_text('{"messages": [')
    with pytest.raises(CommandError, match="line 1, column 15"):
        run("import_history", tmp_path / "cut.json", "--user=c")
