from django.db import models

from agents.models.tenants import TenantOwned
from agents.models.users import EndUser


class Space(TenantOwned):
    """A named memory that its members share, such as a team's, a company's or a repository's."""

    name = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_space_per_name")]

    def __str__(self) -> str:
        return self.name


class SpaceMember(TenantOwned):
    space = models.ForeignKey(Space, models.CASCADE, related_name="members", db_index=False)
    user = models.ForeignKey(EndUser, models.CASCADE, related_name="+")
    shown_outside_at = models.DateTimeField(
        null=True, editable=False, help_text="When a read for this member last returned something from elsewhere."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["space", "user"], name="one_place_per_member")]
