"""The id of the request that is being served, for logs and jobs."""

from contextvars import ContextVar

# Of the request being served, or of the one that queued the job being done.
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
