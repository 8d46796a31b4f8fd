"""What to paste into each kind of tool, written out for one key and this very installation."""

import json
import os
import shlex
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.templatetags.static import static

CHECKOUT = Path(__file__).resolve().parents[2]
THIS_MACHINE = ("localhost", "127.0.0.1", "[::1]")
# A second process must have the same of each. They may hold passwords, so no recipe prints them.
SHARED_SETTINGS = ("SECRET_KEY", "DATABASE_URL", "CACHE_URL", "BROKER_URL", "RECALLERY_EMBEDD")


def recipes_for(request: HttpRequest, secret: str) -> dict[str, str]:
    root = request.build_absolute_uri("/").removesuffix("/")
    script = shlex.quote(request.build_absolute_uri(static("connect_editor.py")))
    set_up = f"curl -fsS {script} | RECALLERY_API_KEY={secret} python3 -"
    return {
        "claude_code": f"{set_up} claude-code {shlex.quote(root)}",
        "cursor": f"{set_up} cursor {shlex.quote(root)}",
        "remote": _for_mcp({"type": "http", "url": f"{root}/mcp", "headers": {"Authorization": f"Bearer {secret}"}}),
        "desktop": _for_mcp(_program(secret)) if _may_see_paths(request) and _settings_are_in_files() else "",
        "openai": f"{root}/openai/v1",
    }


def _for_mcp(server: dict[str, Any]) -> str:
    return json.dumps({"mcpServers": {"recallery": server}}, indent=2, ensure_ascii=False)


def _program(secret: str) -> dict[str, Any]:
    """By whole paths, since a desktop client has neither the shell's PATH nor its variables."""
    command, *arguments = _command()
    environment = {
        "RECALLERY_API_KEY": secret,
        "RECALLERY_HOME": str(settings.HOME),
        "RECALLERY_DOWNLOADS": str(settings.DOWNLOADS),
    }
    if os.environ.get("RECALLERY_IGNORE_ENV_FILES"):
        environment["RECALLERY_IGNORE_ENV_FILES"] = "1"
    return {"command": command, "args": [*arguments, "mcp"], "env": environment}


def _command() -> list[str]:
    if (CHECKOUT / "manage.py").exists():
        return [sys.executable, str(CHECKOUT / "manage.py")]
    installed = (
        os.path.normpath(file.locate()) for file in metadata.files("recallery") or () if file.name == "recallery"
    )
    return [next(installed, str(Path(sys.executable).with_name("recallery")))]


def _may_see_paths(request: HttpRequest) -> bool:
    """They are of no use to someone on another machine."""
    return request.user.is_superuser or split_domain_port(request.get_host())[0] in THIS_MACHINE


def _settings_are_in_files() -> bool:
    """Whether the program would find them itself. If not, it would open another database than this server's."""
    written = ""
    for path in (CHECKOUT / ".env", settings.HOME / ".env", settings.HOME / "secret_key"):
        with suppress(OSError):
            written += path.read_text(errors="replace")
    return all(value in written for name, value in os.environ.items() if name.startswith(SHARED_SETTINGS))
