from django.urls import path

from chat.api import views

urlpatterns = [
    path("chat", views.Chat.as_view()),
    path("context", views.Context.as_view()),
]
