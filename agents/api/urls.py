from django.urls import path

from agents.api import agents, portal

urlpatterns = [
    path("agents", agents.Agents.as_view()),
    path("agents/<str:name>", agents.AgentDetail.as_view()),
    path("portal-links", portal.PortalLinks.as_view()),
]
