"""Starts, resumes, reads and cancels imports."""

import hashlib
import io
import logging
import time
from collections.abc import Container, Iterator
from contextlib import closing, suppress
from datetime import timedelta
from typing import IO, Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.base.validation import check_id, check_time_zone
from agents.errors import Conflict, Invalid, NotFound, RecalleryError, TooLarge
from agents.jobs.queue import Job
from agents.jobs.slices import TimeSlice, keeping_lease, lease_end
from agents.models import Permission
from agents.runtime.outages import as_outage
from agents.scope import all_tenants, release_connection, tenant_scope
from memory.models import UNFINISHED, ImportJob, RunStatus, UploadPart
from memory.store.owners import check_learning, open_collection, readable_collections
from memory.transfer import uploads
from memory.transfer.progress import reading_for, save, work
from memory.transfer.reading import read_file
from memory.transfer.uploads import Stopped

RUN_IMPORT = Job()

logger = logging.getLogger(__name__)

SLICE_SECONDS = 60
TASK_SECONDS = 60 * 60  # the first reading of a file cannot be cut into turns
MOST_ATTEMPTS = 4
OWNERS = ("collection__user", "collection__agent", "collection__space")
WAIT = timedelta(minutes=10)


def start_upload(
    actor: Actor, source: IO[bytes], *, user: str, agent: str, wait: bool = False, **options: Any
) -> ImportJob:
    """Keep a file, and queue its import for a worker."""
    if source.seek(0, io.SEEK_END) > settings.MAX_UPLOAD_BYTES:
        raise TooLarge(f"The upload is over the limit of {settings.MAX_UPLOAD_BYTES:,} bytes.")
    job = _create(actor, source, user, agent, options)
    with suppress(Stopped):
        uploads.keep(job, source)
        with actor.transaction():
            save(job, status=RunStatus.QUEUED, lease=None, due_at=timezone.now())
            _wake(job)
    deadline = timezone.now() + WAIT
    while (job := access_import(actor, job.uuid)).status in UNFINISHED and wait and timezone.now() < deadline:
        take_turn(job.tenant_id, job.pk)  # whoever waits does the work, unless a worker got there first
        release_connection()
        time.sleep(0.05)
    return job


def import_file(actor: Actor, source: IO[bytes], *, user: str, agent: str, **options: Any) -> Iterator[ImportJob]:
    """Imports here and now, yielding as it goes. The same file, if it was interrupted, goes on where it stopped."""
    digest = hashlib.file_digest(source, lambda: hashlib.sha256(repr(sorted(options.items())).encode())).hexdigest()  # type: ignore[call-overload]
    with actor.transaction():
        earlier = _visible(actor).filter(
            collection__user__external_id=user,
            collection__agent__name=agent,
            collection__space__name=actor.space,
            digest=digest,
        )
        job = earlier.filter(status__in=UNFINISHED).first()
        if job:
            job.lease = uuid4()
            job.save(update_fields=["lease"])
    job = job or _create(actor, source, user, agent, options, digest)
    try:
        for _ in _run(job, source):
            yield job
    except Stopped:
        raise Conflict("This import was cancelled, or taken over by another command.") from None
    yield job


def _create(
    actor: Actor, source: IO[bytes], user: str, agent: str, options: dict[str, Any], digest: str = ""
) -> ImportJob:
    actor.require(Permission.WRITE)
    actor.check_user(user)
    actor.check_agent(agent)
    check_time_zone(options.get("time_zone") or "UTC")
    if options.get("owner") is not None:
        check_id(options["owner"], "owner")
    with closing(read_file(source, reading_for(options))) as records:  # type: ignore[type-var]
        if next(records, None) is None:
            raise Invalid("There is nothing to import in this file.")
    with open_collection(actor, user, agent) as collection:
        check_learning(collection)
        return ImportJob.objects.create(
            tenant_id=actor.tenant_id,
            collection=collection,
            actor={
                "label": actor.label,
                "scopes": sorted(actor.permissions),
                "agent": actor.agent,
                "is_bound": bool(actor.user),
                "is_bound_to_space": actor.is_bound_to_space,
            },
            options=options,
            size=source.seek(0, io.SEEK_END),
            digest=digest,
            status=RunStatus.RUNNING,
            lease=uuid4(),
            due_at=lease_end() + timedelta(seconds=source.tell() / uploads.PART),
        )


def _run(job: ImportJob, source: IO[bytes]) -> Iterator[None]:
    try:
        yield from work(job, source)
    except RecalleryError as error:
        _finish(job, RunStatus.FAILED, str(error))
        raise
    _finish(job, RunStatus.SUCCEEDED)


def _finish(job: ImportJob, status: RunStatus, error: str = "") -> None:
    with tenant_scope(job.tenant_id):
        save(job, status=status, error=error, lease=None, options={}, digest="", finished_at=timezone.now())
        uploads.discard([job])


def take_turn(tenant_id: int, job_id: int) -> None:
    """Import for one slice of time. Does nothing unless the job is due and nobody holds it."""
    with tenant_scope(tenant_id):
        jobs = ImportJob.objects.filter(pk=job_id)
        if not _due(jobs).update(
            status=RunStatus.RUNNING, lease=uuid4(), due_at=lease_end(), attempts=F("attempts") + 1
        ):
            return
        job = jobs.select_related(*OWNERS).get()
        is_whole = UploadPart.objects.filter(job=job, number=(job.size - 1) // uploads.PART).exists()
    with suppress(Stopped, RecalleryError):  # the job has the error
        if job.attempts > MOST_ATTEMPTS or not is_whole:
            return _finish(
                job, RunStatus.FAILED, "It was interrupted. Upload the file again; nothing is imported twice."
            )
        try:
            with keeping_lease(tenant_id, jobs.filter(lease=job.lease)):
                _work_for_a_while(job)
        except (Stopped, RecalleryError):
            raise
        except Exception as error:
            if not as_outage(error):
                logger.exception("Import %s failed.", job.uuid)
            save(
                job, status=RunStatus.RETRYING, lease=None, due_at=timezone.now() + timedelta(seconds=5 * job.attempts)
            )


def _work_for_a_while(job: ImportJob) -> None:
    time_slice = None
    for _ in _run(job, uploads.open_upload(job)):
        time_slice = time_slice or TimeSlice(SLICE_SECONDS)  # finding its place again does not count
        if time_slice.is_over:
            with tenant_scope(job.tenant_id):
                save(job, status=RunStatus.QUEUED, lease=None, due_at=timezone.now())
                return _wake(job)


def _due(jobs: QuerySet[ImportJob]) -> QuerySet[ImportJob]:
    """One with a digest belongs to a command, which alone has its file."""
    return jobs.filter(status__in=UNFINISHED, due_at__lte=timezone.now(), digest="")


def _wake(job: ImportJob) -> None:
    RUN_IMPORT.enqueue(job.tenant_id, job.pk, bulk=True, timeout=TASK_SECONDS)


def wake_stalled(busy_tenants: Container[int]) -> None:
    """Queue again the imports whose wake-up was lost. A busy tenant's job is only waiting its turn."""
    with all_tenants("sweep"):
        for job in _due(ImportJob.objects.all()):
            if job.status != RunStatus.QUEUED or job.tenant_id not in busy_tenants:
                _wake(job)


def _visible(actor: Actor) -> QuerySet[ImportJob]:
    return ImportJob.objects.filter(actor.reach()).select_related(*OWNERS)


def access_import(actor: Actor, job_id: str | UUID) -> ImportJob:
    with suppress(ValueError, ImportJob.DoesNotExist), actor.transaction():
        return _visible(actor).get(uuid=UUID(str(job_id)))
    raise NotFound("No such import.")


def list_imports(actor: Actor, *, user: str, agent: str | None) -> QuerySet[ImportJob]:
    actor.require(Permission.READ)
    return _visible(actor).filter(collection__in=readable_collections(actor, user, agent))


def cancel_import(actor: Actor, job_id: str | UUID) -> ImportJob:
    """Stop an import and delete its file. What it has stored stays."""
    actor.require(Permission.WRITE)
    with actor.transaction():
        job = access_import(actor, job_id)
        unfinished = ImportJob.objects.filter(pk=job.pk, status__in=UNFINISHED)
        if not unfinished.update(
            status=RunStatus.FAILED, error="It was cancelled.", lease=None, finished_at=timezone.now()
        ):
            raise Conflict("This import has finished.")
        uploads.discard([job])
    return access_import(actor, job_id)
