"""Compares the ledger with the database, read as a superuser so that nothing is hidden."""

import re
from collections import Counter
from collections.abc import Iterable

import psycopg

from benchmarks.drill.traffic import Ledger

MARKER = re.compile("zq[a-z]{10}")
JOBS = """
    SELECT 'runs', status, error FROM memory_consolidationrun WHERE session_id IS NOT NULL AND start < "end"
    UNION ALL SELECT 'reviews', status, error FROM memory_consolidationrun WHERE trigger = 'review'
    UNION ALL SELECT 'imports', status, error FROM memory_importjob
"""
LEARNED_FROM = """
    SELECT content FROM memory_message m JOIN memory_consolidationrun r ON r.session_id = m.session_id
    WHERE r.status = 'succeeded' AND m.position >= r.start AND m.position < r."end"
"""


def jobs_by_outcome(database: psycopg.Connection) -> Counter[tuple[str, str, str]]:
    return Counter(database.execute(JOBS))


def unfinished_jobs(database: psycopg.Connection) -> int:
    """Also those that failed without saying why."""
    return sum(
        status != "succeeded" and not (status == "failed" and error) for _, status, error in database.execute(JOBS)
    )


def _markers(rows: Iterable[tuple[str]]) -> Counter[str]:
    return Counter(marker for (text,) in rows for marker in set(MARKER.findall(text.lower())))


def audit(database: psycopg.Connection, ledger: Ledger, logs: str, secrets: list[str]) -> dict[str, list[str]]:
    """What went wrong, by kind."""
    messages = _markers(database.execute("SELECT content FROM memory_message WHERE role = 'user'"))
    excerpts = _markers(database.execute("SELECT text FROM memory_memory WHERE kind = 'excerpt'"))
    facts = _markers(database.execute("SELECT text FROM memory_memory WHERE kind <> 'excerpt'"))
    decisions = _markers(database.execute("SELECT text FROM memory_decision WHERE message_id IS NOT NULL"))
    anywhere: Counter[str] = Counter()
    for (table,) in database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall():
        anywhere += _markers(database.execute(f'SELECT t::text FROM "{table}" t'))
    imported = {str(job) for (job,) in database.execute("SELECT uuid FROM memory_importjob WHERE status = 'succeeded'")}
    known_jobs = {str(job) for (job,) in database.execute("SELECT uuid FROM memory_importjob")}
    kept = [write for write in ledger.writes if not write.forgotten]
    said = [write.marker for write in kept if write.route != "memories"]
    said += [marker for job, markers in ledger.imports.items() if job in imported for marker in markers]
    return {
        "Acknowledged writes lost": [
            *(marker for marker in said if not (messages[marker] and excerpts[marker])),
            *(write.marker for write in kept if write.route == "memories" and not facts[write.marker]),
            *(ledger.imports.keys() - known_jobs),
        ],
        "Messages that a finished run passed over": [
            marker for marker in _markers(database.execute(LEARNED_FROM)) if not decisions[marker]
        ],
        "Duplicates": [m for counts in (messages, excerpts, facts, decisions) for m, n in counts.items() if n > 1],
        "Forgotten texts in any table": [w.marker for w in ledger.writes if w.forgotten and anywhere[w.marker]],
        "Jobs neither finished nor visibly failed": ["a job"] * unfinished_jobs(database),
        "Wrong answers": ledger.complaints,
        "Texts or keys in a log": [*MARKER.findall(logs.lower()), *(secret for secret in secrets if secret in logs)],
    }
