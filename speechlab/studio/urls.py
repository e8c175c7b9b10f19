from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.generic import TemplateView

from speechlab.studio import invitations, joining, own_takes, recording, results, studies, uploads

app_name = "studio"
farewell = login_not_required(TemplateView.as_view(template_name="studio/farewell.html"))

for_owners = [
    path("settings/", studies.settings, name="settings"),
    path("delete/", studies.delete_study, name="delete_study"),
    path("collect/", invitations.invitations, name="invitations"),
    path("collect/codes/", invitations.change_codes, name="codes"),
    path("collect/<int:pk>/", invitations.poster, name="poster"),
    path("collect/<int:pk>/revoke/", invitations.revoke, name="revoke"),
]
for_contributors = [
    path("", recording.record, name="record"),
    path("plan", recording.plan, name="plan"),
    path("results/", results.results, name="results"),
    path("results/scores", results.scores, name="scores"),
    path("live/", results.try_live, name="live"),
    path("live/recognise", results.recognise, name="recognise"),
    path("takes/", own_takes.takes, name="takes"),
    path("takes/all.zip", own_takes.download, name="download"),
    path("takes/<int:pk>.wav", own_takes.audio, name="audio"),
    path("takes/<int:pk>/delete/", own_takes.delete_take, name="delete_take"),
    path("consent/", joining.consent, name="consent"),
    path("leave/", joining.leave, name="leave"),
    path("withdraw/", own_takes.withdraw, name="withdraw"),
]
urlpatterns = [
    path("studies/new/", studies.new_study, name="new_study"),
    path("studies/own-voice/", studies.record_self, name="record_self"),
    path("s/<slug:slug>/", include(for_owners)),
    path("t/join/<slug:token>", joining.join, name="join"),
    path("t/resume/<slug:token>", joining.resume, name="resume"),
    path("studio/upload", uploads.upload, name="upload"),
    path("studio/<slug:slug>/left/", farewell, {"signed_out": True}, name="left"),
    path(
        "studio/<slug:slug>/withdrawn/", farewell, {"withdrawn": True, "signed_out": True}, name="withdrawn"
    ),
    path("studio/<slug:slug>/<slug:pseudonym>/", include(for_contributors)),
]
