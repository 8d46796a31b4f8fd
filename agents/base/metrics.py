"""What each process counts for Prometheus. A label never holds an id or a user's words."""

import fcntl
import os
from functools import cache
from itertools import count
from pathlib import Path

from prometheus_client import Counter, Histogram, values

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)

requests = Counter("recallery_requests", "HTTP requests.", ["route", "method", "status"])
request_seconds = Histogram("recallery_request_seconds", "Until the answer begins.", ["route"], buckets=SECONDS)
stage_seconds = Histogram("recallery_stage_seconds", "A stage of some work.", ["work", "stage"], buckets=SECONDS)
verdicts = Counter("recallery_verdicts", "Decisions of consolidation runs.", ["verdict"])
tokens = Counter("recallery_model_tokens", "Tokens, as language models report them.", ["kind"])
provider_errors = Counter("recallery_provider_errors", "Failed calls to remote models.", ["provider", "reason"])


def reuse_files() -> None:
    """For the children of `up`. Files named after process ids would pile up as workers are recycled."""
    values.ValueClass = values.MultiProcessValue(lambda: _slot(os.getpid()))


@cache
def _slot(process_id: int) -> int:
    """The first that no living process holds."""
    for slot in count():
        claim = os.open(Path(os.environ["PROMETHEUS_MULTIPROC_DIR"], f"slot-{slot}"), os.O_CREAT | os.O_WRONLY)
        try:
            fcntl.lockf(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(claim)
        else:
            break
    return slot
