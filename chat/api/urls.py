from django.urls import path

from chat.api import tools, views

urlpatterns = [
    path("chat", views.Chat.as_view()),
    path("context", views.ContextView.as_view()),
    path("tools", tools.Tools.as_view()),
    path("tools/execute", tools.ExecuteTool.as_view()),
]
