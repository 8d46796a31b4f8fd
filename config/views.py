from datetime import timedelta

from django.db import DatabaseError
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults

from agents.api.errors import error_body
from agents.providers import remote
from agents.scope import all_tenants, drop_broken_connections
from memory.models import ConsolidationRun, RunStatus


def healthz(request: HttpRequest) -> JsonResponse:
    """Still 200 when a model is failing: writes are kept and keyword search works."""
    try:
        with all_tenants("sweep"):
            failed = ConsolidationRun.objects.filter(
                status=RunStatus.FAILED, finished_at__gt=Now() - timedelta(hours=1)
            )
            failing = sorted(remote.failing) + ["consolidation"] * failed.exists()
    except DatabaseError:
        drop_broken_connections()
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "degraded", "failing": failing} if failing else {"status": "ok"})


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
