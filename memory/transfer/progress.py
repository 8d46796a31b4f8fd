"""Works through an import's file. It is read twice: to check it and settle what is in doubt, and then to store it."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any
from zoneinfo import ZoneInfo

from django.conf import settings

from agents.actor import Actor
from agents.errors import Invalid
from agents.jobs.queue import in_bulk
from agents.jobs.turns import RENEW_SECONDS, lease_end
from agents.scope import tenant_scope
from memory.models import ImportJob, SkippedRecord
from memory.transfer.loading import Loader
from memory.transfer.reading import read_file
from memory.transfer.records import Exported, Fact, Reading, Record, Skip, Spoken
from memory.transfer.times import Clock
from memory.transfer.uploads import Stopped

BATCH, BATCH_CHARACTERS = 100, 100_000


def reading_for(options: dict[str, Any]) -> Reading:
    return Reading(
        Clock(options.get("dates"), ZoneInfo(options.get("time_zone") or "UTC")), bool(options.get("strict"))
    )


def work(job: ImportJob, source: IO[bytes]) -> Iterator[None]:
    """Yields after each step that is saved. Called again, it goes on from the last."""
    assert job.collection.user and job.collection.agent
    user, agent = job.collection.user.external_id, job.collection.agent.name
    if job.total is None:
        _survey(job, source, user)
    actor = Actor(
        job.tenant_id,
        job.actor["label"],
        frozenset(job.actor["scopes"]),
        user if job.actor["is_bound"] else None,
        job.actor["agent"],
    )
    loader = Loader(job, actor, user, agent)
    sessions: dict[str, None] = {}
    batch: list[Record] = []
    size, stored = 0, job.done
    for count, record in enumerate(_renewing(job, read_file(source, reading_for(job.options))), 1):
        if isinstance(record, Spoken | Fact) and record.owner and job.options.get("owner") not in (None, record.owner):
            record = Skip(record.where, "It is another person's.")
        if isinstance(record, Fact) and record.graph and job.options.get("owner"):
            record = Skip(record.where, "It does not say whose it is.")
        if isinstance(record, Spoken):
            sessions[record.session] = None
        if isinstance(record, Exported) and record.section == "user":
            loader.restorer.note_export(record)
        if count <= stored:
            continue
        batch.append(record)
        size += len(record.message.content) if isinstance(record, Spoken) else 0
        if len(batch) >= min(BATCH, settings.MAX_MESSAGES) or size > BATCH_CHARACTERS or count == job.total:
            _store(job, loader, batch, len(sessions))
            batch, size = [], 0
            yield
    for session in _renewing(job, iter(sessions)):
        with in_bulk():
            loader.end_session(session)
    if job.counts.get("skipped", 0) == job.total:
        with tenant_scope(job.tenant_id):
            first = job.skipped.order_by("pk").first()
        raise Invalid("There is nothing to import in this file." + (f" {first.where}: {first.reason}" if first else ""))


def _survey(job: ImportJob, source: IO[bytes], user: str) -> None:
    reading, total, owners = reading_for(job.options), 0, set()
    for record in _renewing(job, read_file(source, reading)):
        total += 1
        if isinstance(record, Spoken | Fact) and record.owner:
            owners.add(record.owner)
    owner = job.options.get("owner") or (user if len(owners) > 1 else None)
    if owner is not None and owner not in owners:
        problem = (
            "has nothing of that owner" if job.options.get("owner") else f"holds the data of {len(owners):,} people"
        )
        raise Invalid(f"This file {problem}. Set the option owner (--owner in a shell) to one person's id in the file.")
    options = job.options | {"dates": reading.clock.settle_order(), "owner": owner}
    save(job, total=total, options=options, format=", ".join(reading.formats), warnings=list(reading.warnings))


def _store(job: ImportJob, loader: Loader, batch: list[Record], sessions: int) -> None:
    with in_bulk():
        counts, skips = loader.store(batch)
    counts = dict(Counter(job.counts) + counts) | {
        "sessions": max(sessions, loader.restorer.sessions, job.counts.get("sessions", 0))
    }  # type: ignore[assignment]
    with tenant_scope(job.tenant_id):
        warnings = list(dict.fromkeys([*job.warnings, *loader.restorer.warnings]))
        save(job, done=job.done + len(batch), counts=counts, warnings=warnings, attempts=0)
        SkippedRecord.objects.bulk_create(
            SkippedRecord(tenant_id=job.tenant_id, job=job, where=skip.where, reason=skip.reason) for skip in skips
        )


def save(job: ImportJob, **fields: Any) -> None:
    """Also renews the lease."""
    with tenant_scope(job.tenant_id):
        if not ImportJob.objects.filter(pk=job.pk, lease=job.lease).update(**{"due_at": lease_end()} | fields):
            raise Stopped
    for name, value in fields.items():
        setattr(job, name, value)


def _renewing(job: ImportJob, items: Iterator[Any]) -> Iterator[Any]:
    renewed = time.monotonic()
    for item in items:
        if time.monotonic() - renewed > RENEW_SECONDS:
            save(job)
            renewed = time.monotonic()
        yield item
