from django.urls import re_path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.mem0 import adding, changing, entities, finding
from memory.mem0.base import Mem0View, Unsupported


class Ping(Mem0View):
    def get(self, request: Request) -> Response:
        # With telemetry on, the client would send an e-mail address to a third party.
        return Response({"status": "ok", "org_id": "recallery", "project_id": "recallery", "user_email": None})


ROUTES = {
    "(?:/)?v1/ping": Ping,  # the async client doubles the slash that a host ends in
    "v3/memories/add": adding.Add,
    "v3/memories/search": finding.SearchView,
    "v3/memories": finding.Listing,
    "v1/memories": entities.DeleteAll,
    "v1/memories/(?P<id>(?!search/?$)[^/]+)": changing.One,
    "v1/memories/(?P<id>[^/]+)/history": changing.HistoryView,
    "v1/batch": changing.Batch,
    "v1/feedback": changing.Feedback,
    "v1/entities": entities.EntitiesView,
    "v1/events": adding.Events,
    "v1/event/(?P<id>[^/]+)": adding.Events,
}
urlpatterns = [
    *(re_path(f"^{route}/?$", view.as_view()) for route, view in ROUTES.items()),
    # A name may end in a slash of its own, so here the last one is not optional.
    re_path("^v2/entities/(?P<kind>[^/]+)/(?P<name>.+)/$", entities.EntityView.as_view()),
    re_path("", Unsupported.as_view()),
]
