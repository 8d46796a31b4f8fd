"""Does what the Connect page says, with its text exactly as printed."""

import asyncio
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx2
from mcp import Client, StdioServerParameters
from openai import OpenAI


def follow_every_recipe(recipes, folder):
    """`recipes` has the text of each box by its id. What one tool is told, the others must know."""
    repository = folder / "my shop"
    subprocess.run(["git", "init", "-q", repository], check=True)
    (claude := folder / "claude").write_text("#!/bin/sh\n")
    claude.chmod(0o755)
    terminal = {"PATH": f"{folder}:{os.environ['PATH']}"}
    for editor in ("claude-code", "cursor"):
        said = subprocess.check_output(recipes[editor], shell=True, cwd=repository, env=terminal, text=True)
        assert said.startswith("Connected.")
    assert recipes["secret"] in (repository / ".claude/recallery.curlrc").read_text()
    assert json.loads((repository / ".cursor/mcp.json").read_text()) == json.loads(recipes["remote"])

    with OpenAI(base_url=recipes["openai"], api_key=recipes["secret"]) as app:
        told = [{"role": "user", "content": "Remember that we deploy with Nomad."}]
        app.chat.completions.create(model=recipes["model"], messages=told)

    remote = json.loads(recipes["remote"])["mcpServers"]["recallery"]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_memories", "arguments": {}}}
    headers = remote["headers"] | {"Accept": "application/json, text/event-stream"}
    assert "Nomad" in httpx2.post(remote["url"], json=call, headers=headers, trust_env=False, timeout=60).text

    async def ask_as_a_desktop_client():
        program = StdioServerParameters(**json.loads(recipes["desktop"])["mcpServers"]["recallery"], cwd=folder)
        async with Client(program) as client:
            return str((await client.call_tool("list_memories", {})).structured_content)

    with ThreadPoolExecutor(1) as thread:  # Playwright has this one's event loop
        assert "Nomad" in thread.submit(asyncio.run, ask_as_a_desktop_client()).result()
