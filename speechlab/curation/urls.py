from django.urls import include, path

from speechlab.curation.views import coverage, editing, lists, speaker, team, workbench

app_name = "curation"
in_study = [
    path("recordings/", lists.recordings, name="recordings"),
    path("recordings/bulk", editing.bulk, name="bulk"),
    path("recordings/<int:pk>/", workbench.workbench, name="workbench"),
    path("recordings/<int:pk>/clip", workbench.clip, name="clip"),
    path("recordings/<int:pk>/edit", editing.edit, name="edit"),
    path("review/", lists.queue, name="queue"),
    path("changes/", lists.log, name="log"),
    path("changes/<int:pk>/undo", editing.undo, name="undo"),
    path("coverage/", coverage.coverage, name="coverage"),
    path("coverage/confirm-licence", coverage.confirm_licence, name="confirm_licence"),
    path("coverage/consent", speaker.state_consent, name="consent"),
    path("coverage/<int:pk>/", speaker.speaker, name="speaker"),
    path("coverage/<int:pk>/ask", speaker.ask, name="ask"),
    path("coverage/<int:pk>/rename", speaker.rename, name="rename"),
    path("coverage/<int:pk>/merge", speaker.merge, name="merge"),
    path("coverage/<int:pk>/erase", speaker.erase, name="erase"),
    path("team/", team.members, name="members"),
]
urlpatterns = [
    path("s/<slug:slug>/", include(in_study)),
    path("t/team/<slug:token>", team.join, name="join"),
    path("t/password/<slug:token>", team.reset_password, name="reset_password"),
]
