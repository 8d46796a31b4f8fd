"""Data folders whose database is made already. Making one takes longer than most tests that need a server."""

import atexit
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from benchmarks.installation import Installation


@cache
def _template():
    folder = Path(tempfile.mkdtemp(prefix="recallery-template-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    assert Installation(folder).run("migrate").returncode == 0
    return folder


def prepared(home):
    home.mkdir(exist_ok=True)
    missing = [path for path in _template().iterdir() if not (home / path.name).exists()]
    subprocess.run(["cp", "-Rp", *missing, home], check=True)
    return home
