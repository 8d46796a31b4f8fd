"""The programs of the embedded database: conda-forge's PostgreSQL and pgvector."""

import fcntl
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from config.errors import StartupError

# A data directory opens only with the major version that made it.
MAJOR_VERSION = 18
PACKAGES = [f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8"]
DOWNLOAD = [sys.executable, "-P", str(Path(__file__).with_name("download.py"))]


def installed_programs(downloads: Path) -> Path:
    """The folder that holds postgres, initdb and pg_dump. Downloads them the first time."""
    prefix = downloads / f"postgresql-{MAJOR_VERSION}"
    finished = prefix / "installed"
    if finished.exists():
        return prefix / "bin"
    # Under root the server runs as another user, who has to read these.
    previous_mask = os.umask(0o022)
    try:
        downloads.mkdir(parents=True, exist_ok=True)
        with (downloads / "postgresql.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                print(
                    f"Installing PostgreSQL {MAJOR_VERSION} with pgvector (about 45 MB, once)…",
                    file=sys.stderr,
                )
                with tempfile.TemporaryDirectory(dir=downloads) as cache:
                    # It shares the lock, in case it outlives us.
                    subprocess.check_output([*DOWNLOAD, str(prefix), cache, *PACKAGES], stdin=lock, text=True)
                finished.touch()
    except (OSError, subprocess.CalledProcessError) as error:
        reason = str(getattr(error, "output", "") or error).strip().partition("\n")[0]
        raise StartupError(
            f"Could not install PostgreSQL from conda-forge into {downloads} ({reason}). Check the network "
            "and the free disk space and start again, or set DATABASE_URL to a PostgreSQL with pgvector."
        ) from error
    finally:
        os.umask(previous_mask)
    return prefix / "bin"
