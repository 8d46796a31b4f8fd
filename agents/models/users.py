from django.conf import settings
from django.db import models

from agents.models.tenants import TenantOwned


class EndUser(TenantOwned):
    """The person who is remembered."""

    external_id = models.TextField(help_text="The caller's own id for this person.")
    account = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    time_zone = models.CharField(max_length=64, default="UTC")
    learning_paused = models.BooleanField(default=False, help_text="Nothing new is remembered meanwhile.")
    # When their account last lost its access. Portal links made before then are dead.
    access_ended_at = models.DateTimeField(null=True, editable=False)
    # When a read last returned memories for them. Any of that is from outside a space that they join afterwards.
    shown_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "external_id"], name="one_end_user_per_id"),
            models.UniqueConstraint(fields=["tenant", "account"], name="one_end_user_per_account"),
        ]

    def __str__(self) -> str:
        return self.external_id

    @property
    def known_as(self) -> str:
        """What the other members of a space call them."""
        return self.account.username if self.account else self.external_id
