from django.urls import include, path

from speechlab.studio import (
    finishing,
    invitations,
    joining,
    own_takes,
    participants,
    preview,
    prompt_file_views,
    recording,
    results,
    studies,
    uploads,
)
from speechlab.studio.languages import views as languages

app_name = "studio"

for_owners = [
    path("settings/", studies.settings, name="settings"),
    path("delete/", studies.delete_study, name="delete_study"),
    path("collect/", invitations.invitations, name="invitations"),
    path("collect/codes/", participants.change_codes, name="codes"),
    path("collect/participants.csv", participants.download, name="participants"),
    path("collect/<int:pk>/", invitations.poster, name="poster"),
    path("collect/<int:pk>/edit/", invitations.edit, name="invitation"),
    path("collect/<int:pk>/revoke/", invitations.revoke, name="revoke"),
    path("collect/prompts/", prompt_file_views.overview, name="prompt_files"),
    path("collect/prompts/change", prompt_file_views.change, name="change_prompt_file"),
    path("collect/languages/", languages.overview, name="languages"),
    path("collect/languages/<slug:tag>/", languages.edit, name="translation"),
    path("collect/languages/<slug:tag>.csv", languages.download, name="translation_table"),
    path("collect/languages/<slug:tag>/preview/<slug:screen>/", preview.preview, name="preview"),
]
for_contributors = [
    path("", recording.record, name="record"),
    path("plan", recording.plan, name="plan"),
    path("presence", recording.presence, name="presence"),
    path("done/", recording.done, name="done"),
    path("standing", finishing.standing, name="standing"),
    path("results/", results.results, name="results"),
    path("results/scores", results.scores, name="scores"),
    path("live/", results.try_live, name="live"),
    path("live/recognise", results.recognise, name="recognise"),
    path("takes/", own_takes.takes, name="takes"),
    path("takes/all.zip", own_takes.download, name="download"),
    path("takes/<int:pk>.wav", own_takes.audio, name="audio"),
    path("takes/<int:pk>/delete/", own_takes.delete_take, name="delete_take"),
    path("code/", joining.add_code, name="add_code"),
    path("consent/", joining.consent, name="consent"),
    path("leave/", joining.leave, name="leave"),
    path("withdraw/", own_takes.withdraw, name="withdraw"),
]
urlpatterns = [
    path("studies/new/", studies.new_study, name="new_study"),
    path("studies/own-voice/", studies.record_self, name="record_self"),
    path("studies/word-list", studies.word_list, name="word_list"),
    path("s/<slug:slug>/", include(for_owners)),
    path("t/join/<slug:token>", joining.join, name="join"),
    path("t/resume/<slug:token>", joining.resume, name="resume"),
    path("studio/upload", uploads.upload, name="upload"),
    path("studio/<slug:slug>/who/", joining.who, name="who"),
    path("studio/<slug:slug>/link/", joining.paste_link, name="paste_link"),
    path("studio/<slug:slug>/left/", joining.farewell, name="left"),
    path("studio/<slug:slug>/withdrawn/", joining.farewell, {"withdrawn": True}, name="withdrawn"),
    path("studio/<slug:slug>/prompts/<slug:sha256>.bin", prompt_file_views.serve, name="prompt_file"),
    path("studio/<slug:slug>/<slug:pseudonym>/", include(for_contributors)),
]
