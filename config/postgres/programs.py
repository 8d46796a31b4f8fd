"""Installs conda-forge's PostgreSQL and pgvector, with no conda on the machine."""

import asyncio
import os
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from filelock import FileLock

from config.errors import StartupError

# A data directory opens only with the major version that made it.
MAJOR_VERSION = 18
PACKAGES = [f"postgresql {MAJOR_VERSION}.*", "pgvector >=0.8"]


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
        with FileLock(downloads / "postgresql.lock"):
            if not finished.exists():
                print(
                    f"Installing PostgreSQL {MAJOR_VERSION} with pgvector (about 45 MB, once)…",
                    file=sys.stderr,
                )
                with redirect_stdout(sys.stderr), tempfile.TemporaryDirectory(dir=downloads) as cache:
                    asyncio.run(_install(prefix, Path(cache)))
                finished.touch()
    except Exception as error:  # rattler's errors share no base class
        reason = str(error).strip().partition("\n")[0]
        raise StartupError(
            f"Could not install PostgreSQL from conda-forge into {downloads} ({reason}). Check the network "
            "and the free disk space and start again, or set DATABASE_URL to a PostgreSQL with pgvector."
        ) from error
    finally:
        os.umask(previous_mask)
    return prefix / "bin"


async def _install(prefix: Path, cache: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=cache / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=True)
