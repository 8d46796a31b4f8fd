"""Folders that last as long as one `up`."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from config import home


@contextmanager
def temporary_home() -> Iterator[None]:
    home.read_env_files()
    with claimed_folder("temporary") as folder:
        os.environ.update(RECALLERY_DOWNLOADS=str(home.downloads_folder()), RECALLERY_HOME=folder, DATABASE_URL="")
        # Or it would take the jobs and counters of the installation that these belong to.
        os.environ.update(BROKER_URL="", CACHE_URL="")
        yield


@contextmanager
def claimed_folder(purpose: str, parent: str | None = None) -> Iterator[str]:
    prefix, parent = f"recallery-{purpose}-{os.geteuid()}-", parent or tempfile.gettempdir()
    _remove_abandoned(Path(parent).glob(f"{prefix}*"))
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as folder, Path(folder, "claim").open("w") as claim:
        fcntl.flock(claim, fcntl.LOCK_EX)
        claim.write("in use")
        claim.flush()
        yield folder


def _remove_abandoned(folders: Iterator[Path]) -> None:
    """A run ended by kill -9 could not tidy up after itself."""
    for folder in folders:
        with suppress(OSError), (folder / "claim").open() as claim:
            if folder.lstat().st_uid == os.geteuid() and claim.read():
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
