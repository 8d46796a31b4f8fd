"""Recognises the errors of a request whose rows were deleted while it ran.

Writes take their user's lock before they look. Reads take none, so a row that one has seen may soon be gone.
"""

import logging

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError
from psycopg.errors import ForeignKeyViolation

from agents.errors import DeletedMeanwhile

logger = logging.getLogger(__name__)


def as_lost_race(error: BaseException) -> DeletedMeanwhile | None:
    """None for any other kind of error."""
    is_orphan = isinstance(error, IntegrityError) and isinstance(error.__cause__, ForeignKeyViolation)
    if not (is_orphan or isinstance(error, ObjectDoesNotExist)):
        return None
    # With its place, because a fault of ours could look the same.
    logger.warning("A row was deleted while a request was using it.", exc_info=error)
    return DeletedMeanwhile()
