"""What load balancers and Prometheus ask."""

import threading
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import re_path, resolve
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from agents.api.errors import error_body
from agents.errors import Unavailable
from agents.jobs.brokers import RedisBroker
from agents.runtime import caching, counters
from agents.runtime.outages import as_outage
from agents.scope import all_tenants, connect_or_fail_fast
from config.web.gauges import exposition
from memory.models import ConsolidationRun, RunStatus

draining = threading.Event()


def healthz(request: HttpRequest) -> HttpResponse:
    """Still 200 when a model is failing: writes are kept and keyword search works."""
    try:
        connect_or_fail_fast()
        with all_tenants("sweep"):
            failed = ConsolidationRun.objects.filter(
                status=RunStatus.FAILED, finished_at__gt=Now() - timedelta(hours=1)
            )
            failing = counters.failing() + ["consolidation"] * failed.exists()
    except Error as error:
        return _without_database(error)
    if settings.CACHE_URL and not caching.answers():
        failing.append("cache")
    if settings.BROKER_URL and not RedisBroker().answers():
        failing.append("broker")
    return JsonResponse({"status": "degraded", "failing": failing} if failing else {"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    """Whether to send requests here. A model or cache that fails here fails everywhere, so it is no reason not to."""
    if draining.is_set():
        return JsonResponse({"status": "stopping"}, status=503)
    try:
        connect_or_fail_fast()
        with connection.cursor() as cursor:
            cursor.execute("SHOW transaction_read_only")
            if cursor.fetchone()[0] == "on":
                return JsonResponse({"status": "database read-only"}, status=503)
    except Error as error:
        return _without_database(error)
    return JsonResponse({"status": "ready"})


def _without_database(error: Error) -> HttpResponse:
    is_full = (as_outage(error) or Unavailable).code == "disk_full"
    return JsonResponse({"status": "disk full" if is_full else "database unavailable"}, status=503)


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return JsonResponse(error_body("not_found", "Set RECALLERY_METRICS_TOKEN to turn metrics on."), status=404)
    if not constant_time_compare(request.headers.get("authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        refusal = error_body("unauthenticated", "Send RECALLERY_METRICS_TOKEN as `Authorization: Bearer TOKEN`.")
        return JsonResponse(refusal, status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


VIEWS = {f"/{view.__name__}": view for view in (healthz, readyz, metrics)}
urlpatterns = [re_path(f"^{path[1:]}/?$", view) for path, view in VIEWS.items()]


def answer_first(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware. Probes come over plain HTTP to a bare address, which the rest would redirect or refuse."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.removesuffix("/") not in VIEWS:
            return get_response(request)
        request.resolver_match = resolve(request.path_info)
        response = request.resolver_match.func(request)
        response["Content-Length"] = len(response.content)
        return response

    return middleware
