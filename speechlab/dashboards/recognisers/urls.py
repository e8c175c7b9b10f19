from django.urls import path

from speechlab.dashboards.recognisers import views

RESULT = "s/<slug:slug>/runs/<int:pk>/results/<int:position>/"

app_name = "recognisers"
urlpatterns = [
    path("s/<slug:slug>/use/", views.use, name="use"),
    path(f"{RESULT}threshold/", views.thresholds, name="thresholds"),
    path(f"{RESULT}recogniser/", views.offer, name="offer"),
    path(f"{RESULT}recogniser.npz", views.download, name="download"),
]
