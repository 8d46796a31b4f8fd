"""Every API error has the same shape."""

from collections.abc import Iterator
from typing import Any

from rest_framework import exceptions, views
from rest_framework.response import Response

from agents.base.validation import storable, storable_json
from agents.errors import RecalleryError
from agents.runtime.outages import as_outage
from agents.runtime.races import as_lost_race

CODES = {400: "invalid", 401: "unauthenticated", 403: "forbidden", 404: "not_found"}
MOST_FIELDS = 20


def error_body(code: str, message: str, fields: dict[str, list[str]] | None = None) -> dict[str, Any]:
    return {"error": {"code": code, "message": storable(message), "fields": storable_json(fields or {})}}


def show_error(error: RecalleryError) -> dict[str, Any]:
    body = error_body(error.code, str(error), error.fields)
    if error.retry:
        body["error"]["retry"] = error.retry
    return body


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    error = as_outage(error) or as_lost_race(error) or error
    if isinstance(error, RecalleryError):
        return Response(show_error(error), error.status, headers=error.headers)
    response = views.exception_handler(error, context)
    if response is None:
        return None
    code = CODES.get(response.status_code) or getattr(error, "default_code", "error")
    if isinstance(error, exceptions.ValidationError):
        fields = dict(list(_flatten(error.detail))[:MOST_FIELDS])
        message = " ".join(f"{field}: {problems[0]}" for field, problems in fields.items())
        response.data = error_body(code, message, fields)
    elif isinstance(error, exceptions.UnsupportedMediaType):
        response.data = error_body(code, "Send JSON, with `Content-Type: application/json`.")
    else:
        response.data = error_body(code, str(response.data["detail"]))
    return response


def _flatten(detail: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, list[str]]]:
    if isinstance(detail, list) and all(isinstance(item, str) for item in detail):
        yield storable(".".join(path))[:200] or "body", [storable(item)[:300] for item in detail]
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        if inner:
            yield from _flatten(inner, path if key == "non_field_errors" else (*path, str(key)))
