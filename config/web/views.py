"""The answers when no view gave one."""

import sys

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults

from agents.api.errors import error_body, show_error
from agents.pages.errors import error_page
from agents.runtime.outages import as_outage
from agents.runtime.races import as_lost_race


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "Bad request. If you reach Recallery by a new host name, add it to RECALLERY_ALLOWED_HOSTS."
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent):
        fields, files = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS, settings.DATA_UPLOAD_MAX_NUMBER_FILES
        message = f"Over the limit of {settings.MAX_BODY_BYTES:,} bytes, {fields:,} fields or {files} files."
    if request.path.startswith("/api/"):
        return JsonResponse(error_body("invalid", message), status=400)
    return HttpResponse(message, status=400, content_type="text/plain")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(error_body("not_found", "No such route. See /api/docs."), status=404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception() or Exception()
    known = as_outage(error) or as_lost_race(error)
    if not request.path.startswith("/api/"):
        return error_page(request, known) if known else defaults.server_error(request)
    if known:
        return JsonResponse(show_error(known), status=known.status, headers=known.headers)
    return JsonResponse(error_body("server_error", "Recallery failed; its log has the cause."), status=500)
