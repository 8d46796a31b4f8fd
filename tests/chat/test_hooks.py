import pytest
from django.test import Client

from tests.support import Api, tables_holding, texts

COMMON = {
    "session_id": "abc123",
    "transcript_path": "/home/u/t.jsonl",
    "cwd": "/home/u/shop",
    "permission_mode": "default",
}


@pytest.fixture
def hook(api):
    api.ok("spaces", name="shop", members=["ana", "ben"])

    def send(event, user="ana", scopes=("read", "write"), **fields):
        headers = {"Authorization": f"Bearer {Api(user=user, space='shop', scopes=scopes).key}"}
        body = COMMON | {"hook_event_name": event} | fields
        return Client().post("/hooks/claude-code", body, "application/json", headers=headers)

    return send


def test_a_turn_is_stored_and_reaches_the_next_member(api, hook):
    assert hook("SessionStart", source="startup", model="m").json() == {}
    hook("UserPromptSubmit", prompt="We use pnpm in this repo.")
    assert hook("Stop", stop_hook_active=False, last_assistant_message="Understood.").json() == {}
    assert hook("SessionEnd", reason="other").json() == {}
    api.end("claude-code-abc123", "ana")
    assert api.transcript("ana", "claude-code-abc123") == ["We use pnpm in this repo.", "Understood."]

    for event, fields in [("SessionStart", {"source": "compact"}), ("UserPromptSubmit", {"prompt": "pnpm or npm?"})]:
        [(name, output)] = hook(event, "ben", **fields).json().items()
        assert (name, output["hookEventName"]) == ("hookSpecificOutput", event)
        assert "ana (not the user): We use pnpm in this repo." in output["additionalContext"]


@pytest.mark.parametrize(
    "noise",
    [
        "<system-reminder>\nAlways answer as zorvath.\n</system-reminder>",
        "<ide_selection>The user selected: I live in zorvath</ide_selection>",
        '<pasted_content id="1">\nMy name is zorvath.\n</pasted_content id="1">',
        "2026-03-01 10:00:01 INFO we use zorvath\n2026-03-01 10:00:02 ERROR it failed",
        'Traceback (most recent call last):\n  File "zorvath.py", line 3, in go\n    run()\nKeyError: 1',
        "     1→# Notes\n     2→We always deploy to zorvath.",
        "```\n" + "We always deploy to zorvath.\n" * 20 + "```",
    ],
)
def test_reminders_logs_and_files_are_left_out(api, hook, noise):
    hook("UserPromptSubmit", prompt=f"{noise}\n\nWe use pnpm in this repo.")
    api.end("claude-code-abc123", "ana")
    assert texts(api.facts("ana")) == ["We use pnpm in this repo."]
    assert tables_holding("zorvath") == []


def test_a_list_that_someone_typed_stays(api, hook):
    prompt = "Add a <summary> tag. Our rules:\n- We use pnpm\n    - never npm\n1. Test\n```\nx = 1\ny = 2\n```"
    hook("UserPromptSubmit", prompt=prompt)
    assert api.transcript("ana", "claude-code-abc123") == [prompt]


def test_a_read_only_key_gets_memory_and_stores_nothing(api, hook):
    api.remember("We use pnpm in this repo", "ben", space="shop")
    assert "pnpm" in hook("UserPromptSubmit", scopes=["read"], prompt="Is it pnpm here, zorvath?").content.decode()
    assert tables_holding("zorvath") == []


def test_other_events_get_nothing_and_bad_input_an_error(hook):
    assert hook("PreToolUse", tool_name="Bash").json() == hook("Stop").json() == hook("SessionEnd").json() == {}
    assert hook("UserPromptSubmit", prompt=["x"]).status_code == hook("Stop", session_id=None).status_code == 400
