from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.errors import RecalleryError


def error_page(request: HttpRequest, error: RecalleryError, **context: object) -> HttpResponse:
    return render(request, "error.html", {"message": str(error), **context}, status=error.status)
