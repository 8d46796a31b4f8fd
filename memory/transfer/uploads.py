"""An uploaded file, kept in the database for as long as its import runs."""

import io
from typing import IO, Any

from agents.scope import tenant_scope
from memory.models import ImportJob, UploadPart

PART = 1024 * 1024


class Stopped(Exception):
    """The job was taken over, cancelled, or erased with its user."""


def keep(job: ImportJob, source: IO[bytes]) -> None:
    """A transaction for each part, so that none lasts as long as the upload."""
    source.seek(0)
    for number, content in enumerate(iter(lambda: source.read(PART), b"")):
        with tenant_scope(job.tenant_id):
            if not ImportJob.objects.filter(pk=job.pk, lease=job.lease).select_for_update(no_key=True):
                raise Stopped
            UploadPart.objects.create(tenant_id=job.tenant_id, job=job, number=number, content=content)


def discard(jobs: Any) -> dict[str, int]:
    return UploadPart.objects.filter(job__in=jobs).delete()[1]


def open_upload(job: ImportJob) -> IO[bytes]:
    return io.BufferedReader(_Parts(job), PART)


class _Parts(io.RawIOBase):
    def __init__(self, job: ImportJob) -> None:
        self._job, self._at = job, 0
        self._number, self._content = -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._job.size}[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._job.size:
            return 0
        number, start = divmod(self._at, PART)
        if number != self._number:
            with tenant_scope(self._job.tenant_id):
                part = UploadPart.objects.filter(job=self._job, number=number).first()
            if part is None:
                raise Stopped
            self._number, self._content = number, bytes(part.content)
        piece = self._content[start : start + len(buffer)]
        buffer[: len(piece)] = piece
        self._at += len(piece)
        return len(piece)
