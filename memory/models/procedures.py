from django.contrib.postgres.fields import ArrayField
from django.db import models

from agents.models import TenantOwned
from memory.models.collections import Collection
from memory.models.memories import Memory


class Procedure(TenantOwned):
    """How one sequence of tools has done at one type of task. It lives and dies with the memory that describes it."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    memory = models.OneToOneField(Memory, models.CASCADE, related_name="+")
    task_type = models.TextField()
    tools = ArrayField(models.TextField())
    runs = models.PositiveBigIntegerField(default=0)
    successes = models.PositiveBigIntegerField(default=0)
    total_ms = models.FloatField(default=0)

    @property
    def success_rate(self) -> float:
        return self.successes / max(self.runs, 1)

    @property
    def mean_duration_ms(self) -> float:
        return self.total_ms / max(self.runs, 1)


class ToolRun(TenantOwned):
    """Marks a report as counted."""

    procedure = models.ForeignKey(Procedure, models.CASCADE, related_name="+", db_index=False)
    digest = models.TextField(help_text="Of the caller's id, which may name a user.")
    # Empty for a report from before these were kept.
    success = models.BooleanField(null=True)
    duration_ms = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["procedure", "digest"], name="one_run_per_id")]
