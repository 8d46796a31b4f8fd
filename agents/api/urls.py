from django.urls import path

from agents.api import agents

urlpatterns = [
    path("agents", agents.Agents.as_view()),
    path("agents/<str:name>", agents.AgentDetail.as_view()),
]
