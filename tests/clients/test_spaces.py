"""Spaces over MCP, the two examples, and the script that connects an editor."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def shop(server):
    space, ana, ben = (uuid4().hex for _ in range(3))
    server.post("spaces", name=space, members=[ana, ben])
    return space, ana, ben


def test_mcp_remembers_in_a_space_with_tags_and_says_what_it_replaced(server, shop):
    space, ana, ben = shop
    server.tool(server.key_for(ana), "remember", text="We deploy on Tuesdays", space=space, tags=["release"])
    said = server.tool(server.key_for(ben), "remember", {"X-Recallery-Space": space}, text="We deploy on Thursdays now")
    [old] = said.structured_content["replaced"]
    assert (old["text"], old["space"], old["tags"]) == (f"{ana}: We deploy on Tuesdays", space, ["release"])
    assert server.tool(server.key_for(uuid4().hex), "remember", text="x", space=space).is_error


def test_mcp_does_not_carry_a_private_fact_into_the_connections_space(server, shop):
    space, ana, _ = shop
    server.post("memories", user=ana, text="I am pregnant")
    key, header = server.key_for(ana), {"X-Recallery-Space": space}
    assert server.tool(key, "remember", header, text="The user is pregnant").is_error
    assert not server.tool(key, "remember", header, text="The user is pregnant", space=space).is_error


def test_nor_in_other_words_once_its_model_has_read_it(server, shop):
    space, ana, _ = shop
    server.post("memories", user=ana, text="I am pregnant")
    shared = server.post("memories", user=ana, space=space, text="We deploy on Tuesdays")
    key, header = server.key_for(ana), {"X-Recallery-Space": space}
    server.tool(key, "get_context", query="Plan my spring")

    assert server.tool(key, "remember", header, text="A colleague is expecting a baby in March").is_error
    assert server.tool(key, "correct_memory", id=shared["id"], text="I'll be away with a newborn from March").is_error
    assert not server.tool(key, "remember", header, text="I chose Vitest for the tests").is_error


def run_example(server, name):
    path = ROOT / "examples" / f"{name}.py"
    assert len(path.read_text().splitlines()) < 60
    environment = os.environ | {"RECALLERY_URL": server.url, "RECALLERY_API_KEY": server.key}
    return subprocess.check_output([sys.executable, path], env=environment, text=True).split("--- ")[1:]


def test_the_support_bot_keeps_the_companies_apart(server):
    omar, theo = run_example(server, "support_bot")
    assert "20% discount" in omar and "TCK-50177" in omar and "$180" not in omar
    assert "$180" in theo and not any(word in theo for word in ("20%", "TCK", "phone", "harbour"))


def test_the_repository_has_the_new_convention_and_its_reason(server):
    start, asked, answered = run_example(server, "shared_repository")
    assert "We use Vitest" in start and "We use Jest" not in start
    assert "reuses our Vite config" in asked and "reuses our Vite config" in answered


@pytest.fixture
def repository(tmp_path):
    """With a `claude` command that only notes its arguments."""
    subprocess.run(["git", "init", "-q", folder := tmp_path / "my shop"], check=True)
    (claude := tmp_path / "claude").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    claude.chmod(0o755)
    return folder


def connect(repository, editor, url, key):
    environment = os.environ | {"RECALLERY_API_KEY": key, "PATH": f"{repository.parent}:{os.environ['PATH']}"}
    command = [sys.executable, ROOT / "static/connect_editor.py", editor, url]
    return subprocess.run(command, cwd=repository, env=environment, capture_output=True, text=True)


def test_the_hooks_work_as_they_are_set_up_and_give_up_on_a_silent_server(server, shop, repository):
    space, ana, ben = shop
    server.post("memories", user=ben, space=space, text="We use pnpm in this repo")
    (repository / ".claude").mkdir()
    (settings := repository / ".claude/settings.local.json").write_text('{"model": "mine"}')
    key = server.post("keys", user=ana, space=space)["key"]
    for _ in range(2):
        assert connect(repository, "claude-code", server.url, key).returncode == 0
    saved = json.loads(settings.read_text())
    [[hook]] = [group["hooks"] for group in saved["hooks"]["SessionStart"]]
    assert saved["model"] == "mine" and f"{server.url}/mcp" in (repository.parent / "calls").read_text()
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=repository) == b""

    def run_hook():
        event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"})
        environment = os.environ | {"CLAUDE_PROJECT_DIR": str(repository)}
        return subprocess.check_output(hook["command"], shell=True, input=event, env=environment, text=True, timeout=60)

    assert any("pnpm" in run_hook() for _ in range(20))  # a busy machine may miss the hook's second
    with socket.create_server(("127.0.0.1", 0)) as silent:
        options = repository / ".claude/recallery.curlrc"
        options.write_text(options.read_text().replace(server.url, f"http://127.0.0.1:{silent.getsockname()[1]}"))
        assert run_hook() == ""


def test_cursor_keeps_its_other_servers_and_a_key_never_goes_into_git(server, user, repository):
    (repository / ".cursor").mkdir()
    (settings := repository / ".cursor/mcp.json").write_text('\ufeff{"mcpServers": {"other": {}}}')
    assert "401" in connect(repository, "cursor", server.url, "rcl_wrong").stderr
    assert connect(repository, "cursor", server.url, key := server.key_for(user)).returncode == 0
    assert list(json.loads(settings.read_text())["mcpServers"]) == ["other", "recallery"]
    subprocess.run(["git", "add", "--force", settings], cwd=repository, check=True)
    assert "Git tracks" in connect(repository, "cursor", server.url, key).stderr
