"""PostgreSQL's own programs, pointed at the configured database."""

import os
import re
import shutil
import subprocess

from django.conf import settings
from django.db import connection
from psycopg.conninfo import make_conninfo

from agents.scope import WIDENING_SETTING
from config.errors import StartupError
from config.installation.database import is_behind_pooler
from config.postgres.programs import installed_programs


def program(name: str) -> str:
    """pg_dump refuses a server newer than itself, so prefer the machine's own only if it is new enough."""
    if name == "pg_dump" and not settings.EMBEDDED_DATABASE and (own := shutil.which(name)):
        banner = subprocess.run([own, "--version"], capture_output=True, text=True).stdout
        version = re.search(r"\d+", banner)
        if version and int(version[0]) >= connection.pg_version // 10_000:  # type: ignore[attr-defined]
            return own
    return str(installed_programs(settings.DOWNLOADS) / name)


def connected(name: str) -> list[str]:
    if is_behind_pooler():
        raise StartupError(f"{name} needs a session of its own. For this command, set DATABASE_URL past the pooler.")
    database = settings.DATABASES["default"]
    parameters = {key: value for key, value in database["OPTIONS"].items() if isinstance(value, str)}
    for key, setting in {"host": "HOST", "port": "PORT", "user": "USER", "dbname": "NAME"}.items():
        if database.get(setting):
            parameters[key] = database[setting]
    # The application's own role sees every tenant once the scope is widened, so no superuser is needed.
    parameters["options"] = f"{parameters.get('options', '')} -c {WIDENING_SETTING}=backup"
    return [program(name), f"--dbname={make_conninfo(**parameters)}", "--no-password"]


def environment() -> dict[str, str]:
    password = settings.DATABASES["default"].get("PASSWORD")
    return dict(os.environ) | ({"PGPASSWORD": password} if password else {})
