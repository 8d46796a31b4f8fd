"""Sessions, their messages and their working memory."""

from datetime import datetime, timedelta, timezone

from django.contrib.postgres.functions import RandomUUID
from django.db import models
from django.utils.text import Truncator

from agents.models import TenantOwned
from memory.models.collections import Collection


class Session(TenantOwned):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    external_id = models.TextField()
    given_title = models.TextField(blank=True, db_default="", default="", help_text="What its user has named it.")
    message_count = models.PositiveIntegerField(default=0)
    claimed_count = models.PositiveIntegerField(default=0, help_text="Leading messages that a run has taken.")
    summary = models.TextField(blank=True, help_text="By the extracting model, for its next run.")
    forgotten_count = models.PositiveIntegerField(default=0, help_text="Leading messages of which only ids remain.")
    withdrawn_count = models.PositiveIntegerField(
        db_default=0, default=0, help_text="Gaps that withdrawn messages left."
    )
    cleared_count = models.PositiveIntegerField(default=0, help_text="Leading messages that prompts leave out.")
    running_summary = models.TextField(blank=True, help_text="Of what has left the window, for prompts.")
    summarized_count = models.PositiveIntegerField(default=0, help_text="Leading messages that it covers.")
    seal = models.UUIDField(
        db_default=RandomUUID(), help_text="Encrypts cached copies. Replaced whenever stored words change."
    )
    incognito = models.BooleanField(default=False)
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
            ),
            models.Index(fields=["active_at"], condition=models.Q(incognito=True), name="session_incognito"),
        ]

    def __str__(self) -> str:
        return self.external_id

    @property
    def opening(self) -> int:
        """The position of the first message that a prompt may show."""
        return max(self.forgotten_count, self.cleared_count)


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
    off_record = models.BooleanField(default=False, help_text="Never recalled or learned from.")
    listing = models.BooleanField(default=False, help_text="A reply that lists memories, and may be out of date.")
    tool_calls = models.JSONField(default=list)
    tool_call_id = models.TextField(blank=True)
    provider_fields = models.JSONField(
        default=dict, db_default={}, help_text="Signatures for its provider, and ids for a proxy's client. No words."
    )
    model = models.TextField(blank=True, help_text="The one that wrote this reply in chat.")
    prompt_tokens = models.PositiveBigIntegerField(default=0)
    completion_tokens = models.PositiveBigIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why it has no reply, or why a reply is not whole.")
    created_at = models.DateTimeField(auto_now_add=True)

    stamp: dict | None = None  # of a draft: fields for its excerpts

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "external_id"], name="one_message_per_id"),
            models.UniqueConstraint(fields=["session", "position"], name="one_message_per_position"),
        ]

    def __str__(self) -> str:
        return Truncator(self.content).chars(100) or "(no text)"

    @property
    def local_time(self) -> datetime:
        return self.at.astimezone(timezone(timedelta(minutes=self.utc_offset or 0)))


class ScratchEntry(TenantOwned):
    """One value of a session's working memory."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()
    value = models.JSONField(null=True)
    updated_at = models.DateTimeField()
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "scratchpad entries"
        constraints = [models.UniqueConstraint(fields=["session", "key"], name="one_value_per_key")]
