"""Connects Claude Code or Cursor to Recallery, for the repository that it is run in.

    RECALLERY_API_KEY=... python3 connect_editor.py claude-code|cursor https://your-recallery

It needs only Python 3.8, and may be run again. It keeps the editor's other settings, and the key out of git.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
CURL_FILE = ".claude/recallery.curlrc"
# It gives up in under a second and always succeeds, so it can never hold up the editor.
HOOK = f'curl -q --config "$CLAUDE_PROJECT_DIR/{CURL_FILE}" --data-binary @- 2>/dev/null || true'
CURL_OPTIONS = """url = "{root}/hooks/claude-code"
header = "Authorization: Bearer {key}"
header = "Content-Type: application/json"
header = "Expect:"
max-time = 0.9
silent
fail
"""


def main(editor: str = "", root: str = "", *others: str) -> None:
    key, root = os.environ.get("RECALLERY_API_KEY", ""), root.rstrip("/")
    if others or editor not in ("claude-code", "cursor") or not re.fullmatch(r"https?://[^\s\"\\]+", root):
        sys.exit(__doc__)
    if not re.fullmatch(r"[\w-]+", key):
        sys.exit("Set RECALLERY_API_KEY to a key from the Connect page.")
    check_key(root, key)
    server = {"type": "http", "url": f"{root}/mcp", "headers": {"Authorization": f"Bearer {key}"}}
    if editor == "cursor":
        settings = read_settings(".cursor/mcp.json")
        settings.setdefault("mcpServers", {})["recallery"] = server
        write_privately({".cursor/mcp.json": json.dumps(settings, indent=2) + "\n"})
    else:
        connect_claude_code(root, key, server)
    print(f"Connected. Start {editor.replace('-', ' ').title()} in {Path.cwd()}.")


def check_key(root: str, key: str) -> None:
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "set-up"}).encode()
    try:
        urlopen(Request(f"{root}/hooks/claude-code", start, headers), timeout=30).close()
    except HTTPError as error:
        sys.exit(f"Nothing was changed. Recallery answered {error.code}: {error.read(500).decode(errors='replace')}")
    except OSError as error:
        sys.exit(f"Nothing was changed. {root} did not answer: {error}")


def connect_claude_code(root: str, key: str, server: dict[str, Any]) -> None:
    if not (claude := shutil.which("claude")) or not shutil.which("curl"):
        sys.exit("Nothing was changed. This needs the commands `claude` and `curl`.")
    settings = read_settings(".claude/settings.local.json")
    for event in EVENTS:
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        if not any(CURL_FILE in hook.get("command", "") for group in groups for hook in group.get("hooks", [])):
            groups.append({"hooks": [{"type": "command", "command": HOOK, "timeout": 2}]})
    write_privately(
        {
            CURL_FILE: CURL_OPTIONS.format(root=root, key=key),
            ".claude/settings.local.json": json.dumps(settings, indent=2) + "\n",
        }
    )
    run(claude, "mcp", "remove", "--scope", "local", "recallery")
    if (added := run(claude, "mcp", "add-json", "--scope", "local", "recallery", json.dumps(server))).returncode:
        sys.exit(f"The hooks are set up, but Claude Code refused the MCP server: {added.stderr or added.stdout}")


def read_settings(name: str) -> dict[str, Any]:
    try:
        settings = json.loads(Path(name).read_bytes().strip() or b"{}") if Path(name).exists() else {}
    except ValueError as error:
        sys.exit(f"Nothing was changed. {name} is not valid JSON: {error}")
    if not isinstance(settings, dict):
        sys.exit(f"Nothing was changed. {name} is not a JSON object.")
    return settings


def write_privately(files: dict[str, str]) -> None:
    has_git = bool(shutil.which("git")) and not run("git", "rev-parse").returncode
    if has_git and (tracked := run("git", "ls-files", *files).stdout.strip()):
        sys.exit(f"Nothing was changed. Git tracks {tracked}, so your key would be shared. Untrack it first.")
    for name, content in files.items():
        if has_git and run("git", "check-ignore", name).returncode:
            excluded = Path(run("git", "rev-parse", "--git-path", "info/exclude").stdout.strip())
            excluded.parent.mkdir(exist_ok=True)
            with excluded.open("a") as lines:
                lines.write(f"\n**/{name}\n")
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
        Path(name).chmod(0o600)
        Path(name).write_text(content)


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


if __name__ == "__main__":
    main(*sys.argv[1:])
