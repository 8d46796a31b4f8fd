"""Recognises the errors of a request whose rows were deleted while it ran.

Writes take their user's lock before they look. Reads take none, so a row that one has seen may soon be gone.
"""

import logging
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError, OperationalError, connection
from psycopg.errors import DeadlockDetected, ForeignKeyViolation

from agents.errors import DeletedMeanwhile

logger = logging.getLogger(__name__)
RETRIES = 3
P = ParamSpec("P")
T = TypeVar("T")


def again_if_deadlocked(write: Callable[P, T]) -> Callable[P, T]:
    """For a write that finds more to lock as it goes, as two members' forgets do in each other's replies."""

    @wraps(write)
    def attempts(*args: P.args, **kwargs: P.kwargs) -> T:
        for _ in range(RETRIES):
            try:
                return write(*args, **kwargs)
            except OperationalError as error:
                if not isinstance(error.__cause__, DeadlockDetected) or connection.in_atomic_block:
                    raise
        return write(*args, **kwargs)

    return attempts


def as_lost_race(error: BaseException) -> DeletedMeanwhile | None:
    """None for any other kind of error."""
    is_orphan = isinstance(error, IntegrityError) and isinstance(error.__cause__, ForeignKeyViolation)
    if not (is_orphan or isinstance(error, ObjectDoesNotExist)):
        return None
    # With its place, because a fault of ours could look the same.
    logger.warning("A row was deleted while a request was using it.", exc_info=error)
    return DeletedMeanwhile()
