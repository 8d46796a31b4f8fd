"""Gives every request an id, a line in the log and a place in the metrics."""

import logging
import re
import time
from contextvars import ContextVar
from dataclasses import dataclass
from http import HTTPMethod
from uuid import uuid4

from agents.base import metrics
from agents.base.tracing import request_id
from config.web.body_limit import Application, Event, Receive, Send

logger = logging.getLogger("recallery.requests")

HEADER = b"x-request-id"
GIVEN_ID = re.compile(rb"(?!rcl_)[\w=.-]{1,64}")
HUNG_UP = 499  # as nginx calls it


@dataclass
class Served:
    route: str = "none"  # a pattern, since a path holds ids
    status: int = HUNG_UP


served: ContextVar[Served] = ContextVar("served")


def observe(application: Application) -> Application:
    async def observed(scope: Event, receive: Receive, send: Send) -> None:
        given = dict(scope["headers"]).get(HEADER, b"")
        name = given if GIVEN_ID.fullmatch(given) else uuid4().hex.encode()
        request_id.set(name.decode())
        served.set(outcome := Served())
        began = time.perf_counter()

        async def send_with_id(event: Event) -> None:
            if event["type"] == "http.response.start":
                outcome.status = event["status"]
                metrics.request_seconds.labels(outcome.route).observe(time.perf_counter() - began)
                event = event | {"headers": [*event.get("headers", ()), (HEADER, name)]}
            await send(event)

        try:
            await application(scope, receive, send_with_id)
        finally:
            method = scope.get("method") if scope.get("method") in HTTPMethod.__members__ else "other"
            metrics.requests.labels(outcome.route, method, outcome.status).inc()
            milliseconds = round((time.perf_counter() - began) * 1000, 1)
            fields = {"method": method, "route": outcome.route, "status": outcome.status, "ms": milliseconds}
            logger.info("%s %s %s in %s ms", *fields.values(), extra={"fields": fields})

    return observed
