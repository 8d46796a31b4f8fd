from django.urls import path

from memory.api import forgetting, graph, memories, procedures, recall, runs, sessions, short_term, users

urlpatterns = [
    path("recall", recall.Recall.as_view()),
    path("messages", sessions.Messages.as_view()),
    path("memories", memories.Memories.as_view()),
    path("memories/<str:id>", memories.MemoryDetail.as_view()),
    path("memories/<str:id>/history", runs.MemoryHistory.as_view()),
    path("memories/<str:id>/links", graph.MemoryLinks.as_view()),
    path("memories/<str:id>/restore", memories.RestoreMemory.as_view()),
    path("episodes", procedures.Episodes.as_view()),
    path("tool-runs", procedures.ToolRuns.as_view()),
    path("procedures", procedures.Procedures.as_view()),
    path("window", short_term.Windows.as_view()),
    path("scratchpad", short_term.Scratchpad.as_view()),
    path("entities", graph.Entities.as_view()),
    path("relations", graph.Relations.as_view()),
    path("runs", runs.Runs.as_view()),
    path("runs/<str:id>", runs.RunDetail.as_view()),
    path("runs/<str:id>/retry", runs.RetryRun.as_view()),
    path("runs/<str:id>/undo", runs.UndoRun.as_view()),
    path("decisions/<str:id>/undo", runs.UndoDecision.as_view()),
    path("sessions", sessions.Sessions.as_view()),
    path("sessions/end", runs.EndSession.as_view()),
    path("sessions/<path:id>", sessions.SessionDetail.as_view()),
    path("forget", forgetting.Forget.as_view()),
    path("erase", forgetting.Erase.as_view()),
    path("users", users.Users.as_view()),
    path("users/<path:id>", users.UserDetail.as_view()),
]
