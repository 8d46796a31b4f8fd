"""How clients reach the embedded server: a Unix socket inside its private data directory."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from config.errors import StartupError

DATABASE = ROLE = "recallery"
SUPERUSER = "postgres"
PORT = 5432
LONGEST_SOCKET_FOLDER = 85  # a socket's whole path is limited to about 100 bytes


def data_directory(home: Path) -> Path:
    return home / "postgres" / "data"


def socket_folder(home: Path) -> Path:
    folder = data_directory(home)
    # libpq reads a comma as the start of a second host.
    if len(os.fsencode(folder)) <= LONGEST_SOCKET_FOLDER and "," not in str(folder):
        return folder
    return _short_link_to(folder)


def _short_link_to(folder: Path) -> Path:
    links = Path(f"/tmp/recallery-{os.geteuid()}")
    links.mkdir(mode=0o700, exist_ok=True)
    found = links.lstat()
    if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise StartupError(f"{links} is not private. Remove it, or set RECALLERY_HOME to a shorter path.")
    link = links / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    with suppress(FileExistsError):
        link.symlink_to(folder)
    return link


def embedded_connection_settings(home: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": str(socket_folder(home)),
        "PORT": PORT,
        "NAME": DATABASE,
        "USER": ROLE,
    }
