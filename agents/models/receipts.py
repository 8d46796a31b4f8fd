from uuid import uuid4

from django.db import models

from agents.models.tenants import Tenant, TenantOwned


class ErasureReceipt(TenantOwned):
    """Proof that an erasure happened. It holds nothing of whoever was erased, and points at no row of theirs."""

    class Subject(models.TextChoices):
        USER = "user", "An end user"
        SPACE = "space", "A space"
        TENANT = "tenant", "A tenant"

    THEMSELVES = "themselves"  # in place of a label that would name them or their key

    # Empty for a tenant's own erasure. Row-level security then shows it to superusers alone.
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+")  # type: ignore[assignment]
    uuid = models.UUIDField("number", default=uuid4, unique=True)
    subject = models.CharField("erased", max_length=16, choices=Subject)
    actor = models.TextField()
    reference = models.TextField(blank=True)
    counts = models.JSONField(default=dict)
    created_at = models.DateTimeField("when", auto_now_add=True)

    def __str__(self) -> str:
        return f"Receipt {str(self.uuid)[:8]}"
