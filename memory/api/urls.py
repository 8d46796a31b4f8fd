from django.urls import path

from memory.api import forgetting, memories, recall, sessions, users

urlpatterns = [
    path("recall", recall.Recall.as_view()),
    path("messages", sessions.Messages.as_view()),
    path("memories", memories.Memories.as_view()),
    path("memories/<str:id>", memories.MemoryDetail.as_view()),
    path("sessions", sessions.Sessions.as_view()),
    path("sessions/end", sessions.EndSession.as_view()),
    path("sessions/<path:id>", sessions.SessionDetail.as_view()),
    path("forget", forgetting.Forget.as_view()),
    path("erase", forgetting.Erase.as_view()),
    path("users", users.Users.as_view()),
    path("users/<path:id>", users.UserDetail.as_view()),
]
