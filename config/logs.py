"""A log cannot forget, so it must never hold a user's words or id."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from django.conf import settings

from agents.base.tracing import request_id


def route_of(request: Any) -> str:
    """A path holds ids; its route does not."""
    match = getattr(request, "resolver_match", None)
    return "/" + match.route.replace("^", "").removesuffix("$").removesuffix("/?") if match else "no route"


class Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return super().format(self.censored(record))

    def censored(self, record: logging.LogRecord) -> logging.LogRecord:
        # A copy, without the traceback that another formatter may have left on it.
        record = logging.makeLogRecord(vars(record) | {"exc_text": None})
        if (
            record.name.startswith("django.")
            and (status := getattr(record, "status_code", None))
            and not settings.DEBUG
        ):
            record.msg, record.args = "HTTP %s at %s", (status, route_of(getattr(record, "request", None)))
        return record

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


class DiscreetJSON(Discreet):
    def format(self, record: logging.LogRecord) -> str:
        record = self.censored(record)
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request_id.get(),
            "process": record.process,
            **getattr(record, "fields", {}),
        }
        return json.dumps(line | ({"exception": self.formatException(record.exc_info)} if record.exc_info else {}))
