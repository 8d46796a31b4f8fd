"""Failures of the database and the disk, as errors that a caller can act on."""

import errno
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.conf import settings
from django.db import Error, InterfaceError, OperationalError

from agents.errors import DiskFull, Unavailable
from agents.runtime.races import as_lost_race
from agents.scope import drop_broken_connections

logger = logging.getLogger(__name__)

DISK_FULL, READ_ONLY = "53100", "25006"  # SQLSTATE
LEAST_FREE_BYTES = 32 * 1024 * 1024  # two of PostgreSQL's log segments


def is_home_full() -> bool:
    return shutil.disk_usage(settings.HOME).free < LEAST_FREE_BYTES


def as_outage(error: BaseException) -> Unavailable | None:
    """Logs it, and readies the pool for the database's return. None for any other kind of error."""
    cause = error.__cause__ if isinstance(error, Error) else error  # Django does not wrap them all
    state = getattr(cause, "sqlstate", None)
    is_down = (
        isinstance(error, OperationalError | InterfaceError | psycopg.OperationalError)
        or (isinstance(cause, psycopg.InternalError) and not state)  # an answer that broke off
        or state == READ_ONLY
    )
    is_full = state == DISK_FULL or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
    if not (is_down or is_full):
        return None
    if is_down:
        drop_broken_connections()
    # With no room for its log, PostgreSQL stops without telling its clients why.
    if is_full or (settings.EMBEDDED_DATABASE and is_home_full()):
        logger.error("The disk is full. Free some space; Recallery then goes on by itself.")
        return DiskFull()
    # A deadlock, a limit or a timeout is one statement's, and its place is worth knowing.
    place = error if state and state.startswith(("40", "54", "55", "57014")) else None
    logger.error("The database is unavailable (%s).", state or type(error).__name__, exc_info=place)
    return Unavailable()


@contextmanager
def naming_outages() -> Iterator[None]:
    """Raise an outage, or a race lost to a deletion, as one of our own errors."""
    try:
        yield
    except Exception as error:
        if known := as_outage(error) or as_lost_race(error):
            raise known from error
        raise
