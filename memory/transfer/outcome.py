"""What has been learned from an import's conversations, which goes on after the import itself has finished."""

from typing import NamedTuple

from django.utils import timezone

from memory.models import UNFINISHED, ConsolidationRun, Decision, ImportJob, RunStatus, Verdict


class ImportLearning(NamedTuple):
    chats_to_read: int = 0
    learned: int = 0
    has_failed: bool = False


def learning_from(job: ImportJob) -> ImportLearning:
    """Its runs are those that were queued in bulk while it ran. The caller is in the tenant's scope."""
    if not job.counts.get("messages"):
        return ImportLearning()
    meanwhile = (job.created_at, job.finished_at or timezone.now())
    runs = ConsolidationRun.objects.filter(
        collection=job.collection_id, bulk=True, session__isnull=False, created_at__range=meanwhile
    )
    return ImportLearning(
        runs.filter(status__in=UNFINISHED).values("session").distinct().count(),
        Decision.objects.filter(run__in=runs, verdict__in=[Verdict.ADD, Verdict.SUPERSEDE]).count(),
        runs.filter(status=RunStatus.FAILED).exists(),
    )
