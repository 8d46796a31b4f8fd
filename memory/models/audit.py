"""The audit log: runs and their decisions."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone
from django.utils.text import Truncator

from agents.models import TenantOwned
from memory.models.collections import Collection
from memory.models.conversations import Message, Session
from memory.models.memories import Memory


class Trigger(models.TextChoices):
    SESSION_END = "session_end"
    LIVE = "live"
    AGAIN = "again"
    IDLE = "idle"
    EVICTION = "eviction"
    EXCHANGE = "exchange"
    MANUAL = "manual"
    WRITE = "write"
    EDIT = "edit"
    TOOL = "tool"
    REVIEW = "review"
    NIGHTLY = "nightly"
    DECAY = "decay"
    IMPORT = "import"
    FEEDBACK = "feedback"


TOLD_DIRECTLY = [Trigger.WRITE, Trigger.IMPORT, Trigger.TOOL]


class RunStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    RETRYING = "retrying"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNDONE = "undone"


UNFINISHED = [RunStatus.QUEUED, RunStatus.RUNNING, RunStatus.RETRYING]
# Undoing a failed run takes back what it learned. The messages that it never reached are still to be read.
STOPPED = models.Q(status__in=[RunStatus.FAILED, RunStatus.RETRYING]) | (
    models.Q(status=RunStatus.UNDONE) & ~models.Q(error="")
)
WITH_WORK_LEFT = models.Q(status__in=UNFINISHED) | STOPPED


class ConsolidationRun(TenantOwned):
    """A job, and then its record. Direct writes and edits are logged as runs too, so that they can be undone."""

    uuid = models.UUIDField(default=uuid4, unique=True)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    trigger = models.CharField(max_length=16, choices=Trigger)
    actor = models.TextField()
    status = models.CharField(max_length=16, choices=RunStatus, default=RunStatus.QUEUED)

    # Its input: the session's messages from `start` up to `end`, or one memory to review.
    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="+")
    start = models.PositiveIntegerField(default=0)
    reached = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")

    bulk = models.BooleanField(default=False, db_default=False, help_text="Of an import, so it waits in that lane.")
    attempts = models.PositiveIntegerField(default=0)
    lease = models.UUIDField(null=True, help_text="Only its holder may commit.")
    due_at = models.DateTimeField(default=timezone.now, help_text="The next attempt, or the end of the lease.")
    error = models.TextField(blank=True)

    extractor = models.TextField(blank=True)
    model = models.TextField(blank=True)
    raw_output = ArrayField(models.TextField(), default=list)
    shown = ArrayField(models.BigIntegerField(), default=list, help_text="Ids of the memories that the model saw.")
    prompt_tokens = models.PositiveBigIntegerField(default=0)
    completion_tokens = models.PositiveBigIntegerField(default=0)
    duration_ms = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "run"
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(status__in=UNFINISHED), name="run_unfinished"),
            models.Index(fields=["finished_at"], condition=models.Q(status="failed"), name="run_failed"),
        ]

    def __str__(self) -> str:
        return f"Run {str(self.uuid)[:8]}"

    @property
    def can_be_retried(self) -> bool:
        """Whether it is among the `STOPPED`."""
        failed_and_undone = self.status == RunStatus.UNDONE and bool(self.error)
        return failed_and_undone or self.status in (RunStatus.FAILED, RunStatus.RETRYING)


class Verdict(models.TextChoices):
    ADD = "add"
    UPDATE = "update"
    SUPERSEDE = "supersede"
    REPEAT = "repeat"
    IGNORE = "ignore"


class Decision(TenantOwned):
    """What became of one candidate. It is deleted when its memory or its words are forgotten."""

    uuid = models.UUIDField(default=uuid4, unique=True)
    run = models.ForeignKey(ConsolidationRun, models.CASCADE, related_name="decisions")
    verdict = models.CharField(max_length=16, choices=Verdict)
    text = models.TextField(help_text="The candidate.")
    importance = models.FloatField()
    reason = models.TextField()
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    compared = ArrayField(models.BigIntegerField(), default=list, help_text="Ids of memories.")
    before = models.JSONField(default=dict, encoder=DjangoJSONEncoder, help_text="What an undo restores.")
    message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="+")
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)
    undone_by = models.TextField(blank=True)
    origin = models.UUIDField(null=True, help_text="Of an imported fact, so that it is not imported again.")

    def __str__(self) -> str:
        return Truncator(self.text).chars(100) or "(no text)"

    @property
    def previous_text(self) -> str | None:
        return self.before.get("fields", {}).get("text")

    class Meta:
        indexes = [models.Index(fields=["origin"], condition=models.Q(origin__isnull=False), name="decision_by_origin")]


class DecayRun(TenantOwned):
    as_of = models.DateTimeField()
    actor = models.TextField()
    counts = models.JSONField(default=dict)
    reached = models.BigIntegerField(default=0, help_text="The last collection that is done.")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
