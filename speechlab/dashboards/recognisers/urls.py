from django.urls import path, re_path

from speechlab.dashboards.recognisers import use, views

USE = "s/<slug:slug>/use/"
STORED = f"{USE}<int:pk>/"
RESULT = "s/<slug:slug>/runs/<int:pk>/results/<int:position>/"

app_name = "recognisers"
urlpatterns = [
    path(USE, use.tab, name="use"),
    path(f"{USE}train/", use.train, name="train"),
    re_path(
        r"^s/(?P<slug>[-\w]+)/use/(?P<file_name>listen\.py|spotter\.js|index\.html)\Z",
        use.client,
        name="client",
    ),
    path(STORED, use.page, name="recogniser"),
    path(f"{STORED}file", use.file, name="file"),
    path(f"{STORED}recognise", use.recognise, name="recognise"),
    path(f"{STORED}keep/", use.keep, name="keep"),
    path(f"{STORED}again/", use.train_again, name="train_again"),
    path(f"{STORED}delete/", use.delete, name="delete"),
    path(f"{RESULT}threshold/", views.thresholds, name="thresholds"),
    path(f"{RESULT}recogniser/", views.offer, name="offer"),
    path(f"{RESULT}recogniser.npz", views.download, name="download"),
]
