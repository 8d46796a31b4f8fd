from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.models.agents import Agent
from agents.models.tenants import TenantOwned
from agents.models.users import EndUser


class Scope(models.TextChoices):
    READ = "read"
    WRITE = "write"
    ERASE = "erase"
    ADMIN = "admin"


class ApiKey(TenantOwned):
    name = models.CharField(max_length=100, blank=True)
    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = ArrayField(models.CharField(max_length=16, choices=Scope))
    agent = models.ForeignKey(
        Agent, models.CASCADE, null=True, blank=True, related_name="+", help_text="Optional: the only one it reaches."
    )
    end_user = models.ForeignKey(
        EndUser, models.CASCADE, null=True, blank=True, related_name="+", help_text="Likewise."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.prefix}…"
