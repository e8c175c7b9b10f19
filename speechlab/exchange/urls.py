from django.urls import path

from speechlab.exchange import import_views, views

app_name = "exchange"
urlpatterns = [
    path("import/", import_views.new, name="new"),
    path("s/<slug:slug>/exchange/", views.index, name="index"),
    path("s/<slug:slug>/import/", import_views.receive, name="receive"),
    path("s/<slug:slug>/import/<int:pk>/", import_views.upload, name="upload"),
    path("s/<slug:slug>/import/<int:pk>/discard/", import_views.discard, name="discard"),
    path("s/<slug:slug>/import/<int:pk>/listen/", import_views.listen, name="listen"),
    path("s/<slug:slug>/import/<int:pk>/marked/", import_views.marked, name="marked"),
    path("s/<slug:slug>/import/<int:pk>/left-out.csv", import_views.left_out, name="left_out"),
    path("s/<slug:slug>/imports/<int:pk>/undo/", import_views.undo, name="undo"),
    path("s/<slug:slug>/export/", views.export, name="export"),
    path("s/<slug:slug>/releases/", views.release, name="release"),
]
