from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from agents.models.agents import Agent
from agents.models.tenants import Held, TenantOwned
from agents.models.users import EndUser


class WebhookEvent(models.TextChoices):
    MEMORY_ADDED = "memory.added"
    MEMORY_UPDATED = "memory.updated"
    MEMORY_SUPERSEDED = "memory.superseded"
    MEMORY_FORGOTTEN = "memory.forgotten"
    RUN_FINISHED = "run.finished"
    RUN_FAILED = "run.failed"
    USER_ERASED = "user.erased"


class Webhook(Held):
    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    url = models.CharField(max_length=2_000)
    events = ArrayField(models.CharField(max_length=32, choices=WebhookEvent))
    enabled = models.BooleanField(default=True)
    sealed_secret = models.TextField(editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.url


class DeliveryStatus(models.TextChoices):
    WAITING = "waiting"
    DELIVERED = "delivered"
    FAILED = "failed"


class Delivery(TenantOwned):
    """One event for one webhook: a job, and then its record."""

    uuid = models.UUIDField(default=uuid4, unique=True)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    event = models.CharField(max_length=32, choices=WebhookEvent)
    data = models.JSONField(default=dict, help_text="Recallery's own ids.")
    user = models.ForeignKey(EndUser, models.CASCADE, null=True, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    sealed_user = models.TextField(blank=True, editable=False)
    status = models.CharField(max_length=16, choices=DeliveryStatus, default=DeliveryStatus.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    answer = models.PositiveSmallIntegerField(null=True)
    error = models.TextField(blank=True)
    due_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["due_at"], condition=models.Q(status="waiting"), name="delivery_waiting")]
