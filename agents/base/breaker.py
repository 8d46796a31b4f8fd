"""For a service that Recallery can do without."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

logger = logging.getLogger(__name__)

REST_SECONDS = 10
T = TypeVar("T")


class Breaker:
    """After a failure the service is left alone for a while, so that one that hangs does not slow every request."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.failed_at: float | None = None

    @property
    def is_resting(self) -> bool:
        return self.failed_at is not None and time.monotonic() - self.failed_at < REST_SECONDS

    def trip(self) -> None:
        self.failed_at = time.monotonic()

    def attempt(self, use: Callable[[], T]) -> T | None:
        """None if it fails or is resting."""
        if self.is_resting:
            return None
        try:
            return use()
        except Exception as error:  # each backend has errors of its own
            logger.warning("The %s failed with %s. Going on without it.", self.name, type(error).__name__)
            self.trip()
            return None
