from django.urls import path

from speechlab.dashboards.explanation import views

CASE = "s/<slug:slug>/runs/<int:pk>/results/<int:position>/why/<int:recording_id>/"

urlpatterns = [
    path(CASE, views.explain, name="explain"),
    path(f"{CASE}working", views.working, name="explain_working"),
    path(f"{CASE}heard.wav", views.heard, name="explain_heard"),
]
