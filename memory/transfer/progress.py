"""Works through an import's file. It is read twice: to check it and settle what is in doubt, and then to store it."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db.models import Max

from agents.access.actor import Actor
from agents.access.directory import save_user
from agents.errors import Invalid
from agents.jobs.queue import in_bulk
from agents.jobs.slices import RENEW_SECONDS, lease_end
from agents.scope import tenant_scope
from memory.models import ImportJob, Memory, SkippedRecord
from memory.transfer.encoding import check_encoding
from memory.transfer.loading import Loader
from memory.transfer.ownership import Census, Sieve
from memory.transfer.reading import read_file
from memory.transfer.records import Exported, Reading, Record, Spoken
from memory.transfer.times import Clock
from memory.transfer.uploads import Stopped

BATCH, BATCH_CHARACTERS = 100, 100_000


def reading_for(options: dict[str, Any], users_zone: str = "UTC") -> Reading:
    clock = Clock(options.get("dates"), ZoneInfo(options.get("time_zone") or "UTC"), ZoneInfo(users_zone))
    encoding = check_encoding(options["encoding"]) if options.get("encoding") else None
    return Reading(clock, bool(options.get("strict")), encoding)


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
    if space := job.collection.space:
        actor = (
            actor.bound_to(space.name)
            if job.actor["is_bound_to_space"]
            else actor.within(space.name).reading([space.name])
        )
    loader, sieve = Loader(job, actor, user, agent), Sieve(job.options)
    records = map(sieve.sift, read_file(source, reading_for(job.options, job.collection.user.time_zone)))
    sessions: dict[str, None] = {}
    batch: list[Record] = []
    size, stored = 0, job.done
    for count, record in enumerate(_renewing(job, records), 1):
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
    # Last, since a pause would stop the import. A user who already had memories keeps their present choice.
    if loader.restorer.was_paused and not job.options.get("last_memory"):
        save_user(actor, user, learning_paused=True)
    if job.counts.get("skipped", 0) == job.total:
        with tenant_scope(job.tenant_id):
            first = job.skipped.order_by("pk").first()
        raise Invalid("There is nothing to import in this file." + (f" {first.where}: {first.reason}" if first else ""))


def _survey(job: ImportJob, source: IO[bytes], user: str) -> None:
    reading, total, census = reading_for(job.options), 0, Census(user, job.options.get("owner"))
    for record in _renewing(job, read_file(source, reading)):
        total += 1
        census.count(record)
    options = job.options | census.settle() | {"dates": reading.clock.settle_order()}
    with tenant_scope(job.tenant_id):
        # Tells what was there before from what this import restores, which keeps its own dates.
        own = Memory.objects.filter(collection__user=job.collection.user_id)
        options["last_memory"] = own.aggregate(last=Max("pk"))["last"] or 0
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
