from django.urls import path

from speechlab.operations import views

app_name = "operations"
urlpatterns = [
    path("health", views.health, name="health"),
    path("status/", views.status, name="status"),
    path("status/jobs/<int:pk>/retry", views.retry, name="retry"),
]
