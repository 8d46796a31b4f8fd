"""Real frameworks, in an environment of their own: one of them installs a package called `agents`, as we do."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from benchmarks.installation import ROOT
from benchmarks.provider_modes import MODES
from benchmarks.stub import calls
from tests.support import needs

PYTHON = ROOT / ".venv/frameworks/bin/python"
PROGRAMS = Path(__file__).parent / "frameworks"
QUIET = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "MEM0_TELEMETRY": "false"}


def scripted(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        return f"It is {last['content']}."
    if "weather in Graz?" in json.dumps(last["content"])[-40:]:
        return calls(("weather", {"city": "Graz"}))
    return "You are allergic to peanuts." if re.search("peanuts.*allergic to\\?", json.dumps(last)) else "Noted."


@pytest.fixture
def run(server, stub, user, tmp_path):
    needs([] if PYTHON.exists() else ["the environment that `make test` installs in .venv/frameworks"])
    stub.chat = scripted
    server.post("agents", name=user, provider_url=stub.url, chat_model="scripted", extractor="rules")
    addresses = {"RECALLERY_URL": server.url, "PROVIDER_URL": stub.url, "OPENAI_BASE_URL": stub.url}
    own = {
        "RECALLERY_API_KEY": server.key,
        "AGENT": user,
        "USER_ID": user,
        "PATH": os.environ["PATH"],
        "MEM0_DIR": str(tmp_path),
    }

    def start(*program):
        done = subprocess.run(
            program, env=QUIET | addresses | own, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return start


@pytest.mark.parametrize(
    ("framework", "mode"),
    [
        ("openai", "Gemini"),
        ("anthropic", "DeepSeek"),
        ("openai_agents", "DeepSeek"),
        ("pydantic_ai", "Gemini"),
        ("langgraph", "Gemini"),
        ("session", "Mode"),
    ],
)
def test_two_sessions_with_memory_a_stream_and_a_tool(run, server, stub, user, framework, mode):
    stub.mode = MODES[mode]

    run(PYTHON, PROGRAMS / f"with_{framework}.py")

    sessions = server.native().get("sessions", params={"user": user, "agent": user}).json()["results"]
    owner = {
        "user": user,
        "agent": user,
        "session": next(one["id"] for one in sessions if "weather" in (one["title"] or "")),
    }
    stored = server.native().get("messages", params=owner).json()["results"]
    assert [
        one["role"] for one in stored if one["role"] != "system"
    ] == "user assistant tool assistant user assistant".split()
    assert (sum(one["messages"] > 0 for one in sessions), stub.refused) == (2, [])


@pytest.mark.parametrize("part", ["client", "store"])
def test_the_python_client(run, part):
    run(PYTHON, PROGRAMS / f"with_{part}.py")


def test_the_client_shares_no_environment_with_the_server(run):
    assert (
        run(PYTHON, "-c", "from importlib.util import find_spec as has; print(has('django'), has('memory'))")
        == "None None\n"
    )


def test_the_recipes_work(run, server, user):
    recipes = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/integrations.md").read_text(), re.S)
    # One recipe calls its own model, over Responses. Another user's proxy stands in for that.
    own_model = [f"OPENAI_BASE_URL={server.url}/openai/v1", f"OPENAI_API_KEY={server.key_for(user)}"]

    assert len(recipes) >= 10
    for language, code in recipes:
        program = ["sh", "-ec"] if language == "sh" else [sys.executable if "mem0" in code else PYTHON, "-c"]
        assert "peanuts" in run("env", *own_model, f"OPENAI_DEFAULT_MODEL={user}", *program, code)
        assert len(code.splitlines()) < 10


def test_the_client_builds_into_a_wheel_of_its_own(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT / "clients/python"]
    subprocess.run(build, check=True, capture_output=True)

    [wheel] = tmp_path.glob("*.whl")
    assert "recallery_client/py.typed" in ZipFile(wheel).namelist()
