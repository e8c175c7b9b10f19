from django.urls import path

from speechlab.dashboards.lab import noises, stress, teaching, views

app_name = "lab"
urlpatterns = [
    path("s/<slug:slug>/teaching/", teaching.page, name="teaching"),
    path("s/<slug:slug>/lab/", views.index, name="index"),
    path("s/<slug:slug>/lab/listen/", noises.listen, name="listen"),
    path("s/<slug:slug>/lab/noises/", noises.add, name="add_noise"),
    path("s/<slug:slug>/lab/noises/<int:pk>/remove/", noises.remove, name="remove_noise"),
    path("s/<slug:slug>/lab/reduction/", teaching.start_reduction, name="start_reduction"),
    path("s/<slug:slug>/lab/runs/<int:pk>/", views.run, name="run"),
    path("s/<slug:slug>/lab/runs/<int:pk>/reduction/", views.reduction, name="reduction"),
    path("s/<slug:slug>/lab/runs/<int:pk>/results/<int:position>/stress/", stress.start, name="stress"),
]
