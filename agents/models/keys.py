from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.models.agents import Agent
from agents.models.spaces import Space
from agents.models.tenants import Held
from agents.models.users import EndUser


class Permission(models.TextChoices):
    READ = "read"
    WRITE = "write"
    ERASE = "erase"
    ADMIN = "admin"


class ApiKey(Held):
    name = models.CharField(max_length=100, blank=True)
    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = ArrayField(models.CharField(max_length=16, choices=Permission))
    agent = models.ForeignKey(
        Agent, models.CASCADE, null=True, blank=True, related_name="+", help_text="Optional: the only one it reaches."
    )
    end_user = models.ForeignKey(
        EndUser, models.CASCADE, null=True, blank=True, related_name="+", help_text="Likewise."
    )
    space = models.ForeignKey(Space, models.CASCADE, null=True, blank=True, related_name="+", help_text="Likewise.")
    # For a key that was made by a key: the first of that line, which a person or the shell made.
    origin = models.ForeignKey("self", models.SET_NULL, null=True, editable=False, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.prefix}…"
