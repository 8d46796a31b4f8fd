"""Who owns memories, and the marks that forgetting leaves."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.models import Agent, EndUser, Space, TenantOwned


class Collection(TenantOwned):
    """Everything one agent knows about one user.

    With no user it is the agent's own knowledge; with no agent it is shared by all the tenant's agents.
    With a space it is what that user has put there, which the space's other members can recall.
    """

    user = models.ForeignKey(EndUser, models.CASCADE, null=True, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    space = models.ForeignKey(Space, models.CASCADE, null=True, related_name="+")
    size = models.PositiveIntegerField(default=0, help_text="Memories of every kind and status.")
    total_length = models.PositiveBigIntegerField(default=0, help_text="Their terms, for BM25.")
    speakers = ArrayField(models.TextField(), default=list)
    embedder = models.TextField(blank=True, help_text="The model that made every vector here.")
    spare_embedder = models.TextField(blank=True, help_text="The model that made every spare vector.")
    forgot_at = models.DateTimeField(null=True, help_text="When something was last forgotten.")
    # An earlier release's decay may have archived standing facts here. Set by a migration, cleared by the review.
    archive_needs_review = models.BooleanField(default=False, db_default=False, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "user", "agent", "space"], nulls_distinct=False, name="one_collection_per_owner"
            )
        ]

    def __str__(self) -> str:
        owners = f"{self.user or 'Every user'} with {self.agent or 'every agent'}"
        return f"{owners} in {self.space}" if self.space else owners

    def with_peers(self) -> list[int]:
        """Its id, and those of the collections whose facts its own may replace: the other members' in its space."""
        if self.space_id is None:
            return [self.pk]
        return list(Collection.objects.filter(space=self.space_id, agent=self.agent_id).values_list("pk", flat=True))


class Tombstone(TenantOwned):
    """Marks a wording as forgotten, so that a replay or an import cannot bring it back. It holds no text."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    digest = models.TextField(help_text="Keyed with SECRET_KEY, so the database alone cannot confirm a guess.")
    memory = models.UUIDField(null=True, help_text="The id that a replayed write is answered with.")
    forgotten_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "digest"], name="one_tombstone_per_digest")]
