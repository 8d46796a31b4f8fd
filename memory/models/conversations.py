from datetime import datetime, timedelta, timezone

from django.db import models

from agents.models import TenantOwned
from memory.models.collections import Collection


class Session(TenantOwned):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    external_id = models.TextField()
    message_count = models.PositiveIntegerField(default=0)
    claimed_count = models.PositiveIntegerField(default=0, help_text="Leading messages that a run has taken.")
    summary = models.TextField(blank=True, help_text="By the extracting model, for its next run.")
    forgotten_count = models.PositiveIntegerField(default=0, help_text="Leading messages of which only ids remain.")
    created_at = models.DateTimeField(auto_now_add=True)
    active_at = models.DateTimeField(auto_now_add=True, help_text="When a message last arrived.")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "external_id"], name="one_session_per_id")]
        indexes = [
            models.Index(
                fields=["active_at"],
                condition=models.Q(message_count__gt=models.F("claimed_count")),
                name="session_unclaimed",
            )
        ]


class Role(models.TextChoices):
    USER = "user"
    ASSISTANT = "assistant"
    SYSTEM = "system"
    TOOL = "tool"


class Message(TenantOwned):
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages", db_index=False)
    external_id = models.TextField()
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=16, choices=Role)
    name = models.TextField(blank=True)
    content = models.TextField(blank=True)
    at = models.DateTimeField(help_text="When it was said.")
    utc_offset = models.SmallIntegerField(null=True, help_text="Minutes, where the caller gave an offset.")
    recallable = models.BooleanField(default=True, help_text="Whether it is indexed as excerpts.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "external_id"], name="one_message_per_id"),
            models.UniqueConstraint(fields=["session", "position"], name="one_message_per_position"),
        ]

    @property
    def local_time(self) -> datetime:
        return self.at.astimezone(timezone(timedelta(minutes=self.utc_offset or 0)))
