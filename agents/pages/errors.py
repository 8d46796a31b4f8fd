from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from agents.errors import RecalleryError, Unavailable
from agents.pages.wording import explain


def error_page(request: HttpRequest, error: RecalleryError, **context: object) -> HttpResponse:
    # The request's own context would read the session from the database.
    page = render_to_string(
        "error.html", {"message": explain(error), **context}, None if isinstance(error, Unavailable) else request
    )
    return HttpResponse(page, status=error.status, headers=error.headers)
