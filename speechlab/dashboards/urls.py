from django.urls import URLPattern, URLResolver, include, path

from speechlab.dashboards.compare import views as compare
from speechlab.dashboards.home import views as home
from speechlab.dashboards.leaderboard import views as leaderboard
from speechlab.dashboards.listening import views as listening
from speechlab.dashboards.people import views as people
from speechlab.dashboards.result import aliases
from speechlab.dashboards.result import views as result
from speechlab.dashboards.runs import elsewhere, importing
from speechlab.dashboards.runs import views as runs
from speechlab.dashboards.speakers import views as speakers
from speechlab.dashboards.sweeps import growth
from speechlab.dashboards.sweeps import views as sweeps

ACTIONS = ("again", "reproduce", "cancel", "keep", "delete")

run_pages: list[URLPattern] = [
    path("", leaderboard.run_page, name="run"),
    path("progress/", leaderboard.progress, name="progress"),
    path("speakers/", speakers.overview, name="speakers"),
    path("speakers/<int:speaker_id>/", speakers.speaker_page, name="speaker"),
    path("results/<int:position>/", result.result_page, name="result"),
    path("results/<int:position>/alias/", aliases.add_alias, name="add_alias"),
    path("results/<int:position>/recordings/", result.cell, name="cell"),
    path("results/<int:position>/listening/", listening.page, name="listening"),
    path("results/<int:position>/listening/heard.wav", listening.audio, name="listening_audio"),
    *(path(f"{action}/", runs.act, {"action": action}, name=f"{action}_run") for action in ACTIONS),
]
study_pages: list[URLPattern | URLResolver] = [
    path("", home.study_results, name="study"),
    path("live/", home.live, name="live"),
    path("compare/", compare.compare_page, name="compare"),
    path("how-much-data/", growth.page, name="growth"),
    path("how-much-data/speakers/", growth.measure_speakers, name="measure_speakers"),
    path("how-much-data/ask/", growth.ask_for_words, name="ask_for_words"),
    path("sweeps/<int:pk>/", sweeps.sweep_page, name="sweep"),
    path("sweeps/<int:pk>/cancel/", sweeps.cancel_sweep, name="cancel_sweep"),
    path("listening-tests/", people.tests, name="listening_tests"),
    path("listening-tests/<int:pk>/", people.listen, name="listen"),
    path("listening-tests/<int:pk>/<uuid:trial>.wav", people.take, name="blind_take"),
    path("listening-tests/<int:pk>/end/", people.end, name="end_listening"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", runs.new_run, name="new_run"),
    path("runs/ask/", runs.ask, name="ask"),
    path("runs/recogniser/", elsewhere.page, name="test_recogniser"),
    path("runs/import/", importing.import_results, name="import_results"),
    path("runs/published/", runs.compare_published, name="compare_published"),
    path("runs/new/size/", runs.size, name="run_size"),
    path("runs/<int:pk>/", include(run_pages)),
]

app_name = "dashboards"
urlpatterns = [
    path("", home.home, name="home"),
    path("s/<slug:slug>/", include(study_pages)),
    path("", include("speechlab.dashboards.explanation.urls")),
    path("", include("speechlab.dashboards.downloads.urls")),
]
