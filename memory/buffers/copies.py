"""What is derived from a session's words must go when the words do."""

from django.contrib.postgres.functions import RandomUUID
from django.db.models import QuerySet

from memory.buffers import cache
from memory.models import Session


def drop_copies(sessions: QuerySet[Session]) -> int:
    """Returns how many had a summary. Later messages rebuild the running one from what is left."""
    cache.discard(sessions.values_list("pk", flat=True))
    summarized = sessions.exclude(summary="", running_summary="").count()
    sessions.update(summary="", running_summary="", summarized_count=0, seal=RandomUUID())
    return summarized
