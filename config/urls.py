from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from agents.pages.connect import connect
from chat.hooks.claude_code import ClaudeCodeHook
from config.web import views

reference = SpectacularSwaggerSplitView.as_view(url_name="schema")

urlpatterns = [
    path("", include("config.web.probes")),
    path("api/v1/", include("memory.api.urls")),
    path("api/v1/", include("chat.api.urls")),
    path("api/v1/", include("agents.api.urls")),
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    # Swagger UI styles itself inline.
    path("api/docs", csp_update({"style-src": [SELF, UNSAFE_INLINE]})(reference), name="reference"),
    path("", include("chat.proxy.urls")),
    path("hooks/claude-code", ClaudeCodeHook.as_view()),
    path("mem0/", include("memory.mem0.urls")),
    path("connect/", connect, name="connect"),
    path("admin/", admin.site.urls),
    path("", include("agents.pages.accounts")),
    path("", include("chat.pages.urls")),
    path("", include("memory.pages.urls")),
    path("portal/<str:portal>/", include(("memory.pages.urls", "portal"))),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
