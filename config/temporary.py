"""The data folder of `up --temporary`."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from config import home

PREFIX = f"recallery-temporary-{os.geteuid()}-"


@contextmanager
def temporary_home() -> Iterator[None]:
    home.read_env_files()
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=PREFIX) as folder, Path(folder, "claim").open("w") as claim:
        fcntl.flock(claim, fcntl.LOCK_EX)
        claim.write("in use")
        claim.flush()
        os.environ.update(RECALLERY_DOWNLOADS=str(home.downloads_folder()), RECALLERY_HOME=folder, DATABASE_URL="")
        yield


def _remove_abandoned() -> None:
    """A run ended by kill -9 could not tidy up after itself."""
    for folder in Path(tempfile.gettempdir()).glob(PREFIX + "*"):
        with suppress(OSError), (folder / "claim").open() as claim:
            if folder.lstat().st_uid == os.geteuid() and claim.read():
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
