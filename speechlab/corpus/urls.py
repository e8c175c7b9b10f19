from django.urls import path

from speechlab.corpus import playback

app_name = "corpus"
urlpatterns = [path("s/<slug:slug>/audio/<int:pk>.wav", playback.audio, name="audio")]
