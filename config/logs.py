"""A log cannot forget, so it must never hold a user's words or id."""

import logging
import traceback
from typing import Any

from django.conf import settings


class Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # A copy, without the traceback that another formatter may have left on it.
        record = logging.makeLogRecord(vars(record) | {"exc_text": None})
        if (
            record.name.startswith("django.")
            and (status := getattr(record, "status_code", None))
            and not settings.DEBUG
        ):
            # A path holds ids; its route does not.
            match = getattr(getattr(record, "request", None), "resolver_match", None)
            record.msg, record.args = "HTTP %s at %s", (status, f"/{match.route}" if match else "no route")
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:
        """Where it failed and with which class. An exception's own words may quote the user."""
        if settings.DEBUG:
            return super().formatException(exc_info)
        parts: list[str] = []
        error = exc_info[1]
        while error and len(parts) < 5:
            code = f" (SQLSTATE {error.sqlstate})" if getattr(error, "sqlstate", None) else ""
            parts.append("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__ + code)
            error = error.__cause__
        return "\n".join(reversed(parts))
