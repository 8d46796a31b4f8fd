from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults

from agents.api.errors import error_body
from agents.scope import drop_broken_connections


def healthz(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        drop_broken_connections()
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "Bad request. If you reach Recallery by a new host name, add it to RECALLERY_ALLOWED_HOSTS."
    if request.path.startswith("/api/"):
        return JsonResponse(error_body("invalid", message), status=400)
    return HttpResponse(message, status=400, content_type="text/plain")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(error_body("not_found", "No such route. See /api/docs."), status=404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(error_body("server_error", "Recallery failed; its log has the cause."), status=500)
    return defaults.server_error(request)
