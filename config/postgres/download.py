"""Installs conda-forge's packages with no conda: download.py PREFIX CACHE PACKAGE…

It is a program of its own because the solver never gives its 80 MB back. If it fails, its output is the reason.
"""

import asyncio
import sys
from contextlib import redirect_stdout
from pathlib import Path

import rattler


async def install(prefix: str, cache: str, *packages: str) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=Path(cache, "index"), show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=True)


if __name__ == "__main__":
    try:
        with redirect_stdout(sys.stderr):
            asyncio.run(install(*sys.argv[1:]))
    except (Exception, KeyboardInterrupt) as error:  # rattler's errors share no base class
        print(error)
        sys.exit(1)
