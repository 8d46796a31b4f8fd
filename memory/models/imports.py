from uuid import uuid4

from django.db import models
from django.utils import timezone

from agents.models import TenantOwned
from memory.models.audit import RunStatus
from memory.models.collections import Collection


class ImportJob(TenantOwned):
    """Holds counts and reasons, and none of the file's words, not even its name."""

    uuid = models.UUIDField(default=uuid4, unique=True)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    actor = models.JSONField(help_text="Who started it, and what they may reach.")
    options = models.JSONField(default=dict)
    size = models.PositiveBigIntegerField(default=0)
    digest = models.TextField(blank=True, help_text="Of a file that a command reads, to know it again.")
    status = models.CharField(max_length=16, choices=RunStatus, default=RunStatus.QUEUED)
    format = models.TextField(blank=True)
    total = models.PositiveBigIntegerField(null=True, help_text="Records, once the file has been read through.")
    done = models.PositiveBigIntegerField(default=0)
    counts = models.JSONField(default=dict)
    warnings = models.JSONField(default=list)
    error = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    lease = models.UUIDField(null=True, help_text="Only its holder may commit.")
    due_at = models.DateTimeField(default=timezone.now, help_text="The next attempt, or the end of the lease.")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "import"


class SkippedRecord(TenantOwned):
    job = models.ForeignKey(ImportJob, models.CASCADE, related_name="skipped")
    where = models.TextField()
    reason = models.TextField()


class UploadPart(TenantOwned):
    """A piece of an uploaded file. In the database, any worker can read it and erasure reaches it."""

    job = models.ForeignKey(ImportJob, models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveIntegerField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_part_per_number")]
