from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from agents.providers.embeddings import embedding_once

Handler = Callable[[HttpRequest], HttpResponse]


def embed_each_text_once(get_response: Handler) -> Handler:
    return embedding_once()(get_response)


def optional_trailing_slash(get_response: Handler) -> Handler:
    """API routes answer with or without one. A redirect would lose a POST's body."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # An encoded slash belongs to an id: users/a%2F must not reach user "a".
        raw_path = getattr(request, "scope", {}).get("raw_path") or b"/"
        if request.path_info.startswith("/api/") and raw_path.endswith(b"/"):
            request.path_info = request.path_info.removesuffix("/")
        return get_response(request)

    return middleware
