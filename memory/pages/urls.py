from django.urls import path

from memory.pages import about, activity, data, detail, graph, memories, spaces, timeline

urlpatterns = [
    path("start/", about.start, name="start"),
    path("about/", about.about, name="about"),
    path("memories/", memories.memories, name="memories"),
    path("memories/change/", memories.change_many, name="change-memories"),
    path("memories/sample/", data.toggle_sample, name="sample"),
    path("memories/<str:id>/", detail.detail, name="memory"),
    path("memories/<str:id>/answer/", about.answer, name="answer"),
    path("spaces/", spaces.spaces, name="spaces"),
    path("spaces/<path:name>/", spaces.space, name="space"),
    path("timeline/", timeline.timeline, name="timeline"),
    path("graph/", graph.graph, name="graph"),
    path("activity/", activity.activity, name="activity"),
    path("activity/<str:id>/undo/", activity.undo, name="undo"),
    path("activity/<str:id>/retry/", activity.retry, name="retry"),
    path("data/", data.data, name="data"),
    path("data/import/", data.upload, name="upload"),
    path("data/imports/", data.progress, name="imports"),
    path("data/imports/<str:id>/skipped/", data.skipped, name="skipped"),
    path("data/imports/<str:id>/cancel/", data.cancel, name="cancel-import"),
    path("data/export/", data.export, name="export"),
    path("data/settings/", data.save_settings, name="settings"),
    path("data/erase/", data.erase, name="erase"),
]
