"""Fills the disk under the default `up`, and frees it again. It mounts a small tmpfs, so it needs root."""

import errno
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from benchmarks.drill.audit import audit
from benchmarks.drill.traffic import Ledger, Write, new_marker
from benchmarks.harness import ask, print_table
from benchmarks.installation import Installation, eventually
from config.postgres.address import socket_folder

CHECK_INDEXES = """
    SELECT bt_index_check(class.oid, heapallindexed => true) FROM pg_class class JOIN pg_am ON pg_am.oid = relam
    WHERE amname = 'btree' AND relnamespace = 'public'::regnamespace
"""


class CannotMount(Exception):
    pass


@contextmanager
def small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder], capture_output=True).returncode:
            raise CannotMount("Mounting a tmpfs needs root.")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def _fill(file: Path) -> None:
    with file.open("ab", buffering=0) as filler:
        try:
            while True:
                filler.write(bytes(1024 * 1024))
        except OSError as error:
            assert error.errno == errno.ENOSPC


def fill_and_free(refusals: int) -> tuple[Counter[int], dict[str, list[str]]]:
    """The answers to writes by status, and the audit's findings."""
    chance, ledger, statuses = random.Random(0), Ledger(), Counter[int]()
    with small_disk() as disk, Installation(disk / "home") as up:

        def say() -> int:
            marker = new_marker(chance)
            message = {"id": "m", "role": "user", "content": f"I own the boat called {marker}."}
            body = {"user": "a", "session": marker, "messages": [message]}
            status, reply = ask(up.port, up.key, "POST", "/api/v1/messages", body)
            statuses[status] += 1
            if status == 201:
                ledger.writes.append(Write("messages", body, marker))
            elif "disk is full" not in str(reply) and statuses[201] and filler.exists():
                ledger.complaints.append(f"{status}: {reply}")
            return status

        filler = disk / "filler"
        up.start(TMPDIR=str(disk))
        up.create_key()
        # The audit follows at once, before a killed run's lease would have ended. The fault drill covers runs.
        assert ask(up.port, up.key, "PATCH", "/api/v1/agents/default", {"consolidation": "off"})[0] == 200
        say()
        _fill(filler)
        while statuses[507] < refusals and statuses.total() < 2_000:
            say()
        upload = ask(up.port, up.key, "POST", "/api/v1/imports?user=a", ["Keeps bees"] * 400_000)
        # With no room to recover in, it stays down until there is.
        up.child("postgres").kill()
        eventually(lambda: _fill(filler) or "is full, so PostgreSQL" in up.output or up.is_healthy())  # type: ignore[func-returns-value]
        filler.unlink()
        eventually(lambda: say() == 201)
        ledger.complaints += [f"An upload answered {upload}"] * (upload[0] != 507)
        with psycopg.connect(host=str(socket_folder(up.home)), user="postgres", dbname="recallery") as database:
            database.execute("CREATE EXTENSION amcheck")
            database.execute(CHECK_INDEXES)
            return statuses, audit(database, ledger, up.output, [up.key])


def main() -> None:
    try:
        statuses, findings = fill_and_free(refusals=100)
    except CannotMount as error:
        sys.exit(str(error))
    print(f"Writes by status: {dict(statuses)}. Every index agrees with its table.\n")
    print_table(
        ["Finding", "Count", "First"], [[name, len(found), found[:3] or ""] for name, found in findings.items()]
    )
    sys.exit(any(findings.values()) or not statuses[507])


if __name__ == "__main__":
    main()
