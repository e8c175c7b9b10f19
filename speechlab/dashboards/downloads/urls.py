from django.urls import path

from speechlab.dashboards.downloads import views

RUN = "s/<slug:slug>/runs/<int:pk>/"
RESULT = f"{RUN}results/<int:position>/"

urlpatterns = [
    path(f"{RUN}report.html", views.report, name="report"),
    path(f"{RUN}report-with-audio.html", views.report_with_audio, name="report_with_audio"),
    path(f"{RUN}results.json", views.results_json, name="results_json"),
    path(f"{RUN}trn.zip", views.transcripts, name="transcripts"),
    path(f"{RESULT}ref.trn", views.transcript, {"name": "ref.trn", "side": "reference"}, name="ref_trn"),
    path(f"{RESULT}hyp.trn", views.transcript, {"name": "hyp.trn", "side": "words"}, name="hyp_trn"),
    path(f"{RESULT}predictions.csv", views.predictions, name="predictions_csv"),
    path("s/<slug:slug>/speakers/<int:speaker_id>/templates.npz", views.template_set, name="template_set"),
]
