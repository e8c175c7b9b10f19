"""Studies without audio, runs whose predictions the test chooses, and reading the pages' tables."""

import csv
import html
import io
import re
from unittest.mock import patch

from django.urls import reverse

from recognizer.data.scoring import Prediction
from recognizer.evaluation.folds import held_out, safe_folds, untested_in
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.settings import Settings
from speechlab.corpus.models import Recording, Sitting, Speaker, Study
from speechlab.experiments import runs
from tests.support.studies import work

WORDS = "012"
ERRORS = {"mfcc": [0, 0, 1, 0, 0, 0], "plp": [0, 1, 0, 1, 0, 0], "lpcc": [6, 7, 8, 7, 6, 7]}


def planted(system, recording, errors=ERRORS):
    """Each feature gets so many of the first takes of speakers s0 to s5 wrong."""
    return "9" if recording.take < errors[system.features][int(recording.speaker[1])] else None


def stage_study(spoken, slug="staged", **fields):
    """`spoken` has each speaker's transcripts. A recording's take is its place among them."""
    study = Study.objects.create(slug=slug, title="Staged", **fields)
    for name, transcripts in spoken.items():
        sitting = Sitting.objects.create(speaker=Speaker.objects.create(study=study, name=name))
        common = {"study": study, "speaker": sitting.speaker, "sitting": sitting, "size": 1, "state": "ready"}
        Recording.objects.bulk_create(
            Recording(transcript=said, original_transcript=said, take=n, fingerprint=f"{name}-{n}", **common)
            for n, said in enumerate(transcripts)
        )
    return study


def finish(hear=lambda system, recording: None, only_under=None):
    """Work through the queued runs. `hear` gives what a system recognises, or None for the right words."""

    def run_unit(unit, workspace, share):
        folds = safe_folds(unit)
        untested, predictions = untested_in(unit, folds), []
        for index in share.of(sorted({*untested, *held_out(folds)})):
            r = unit.recordings[index]
            text = hear(unit.system, r) if only_under in (None, unit.protocol.spec) else None
            heard = r.words if text is None else tuple(text.split())
            winner = unit.recordings[index - 1]
            why = untested.get(index)
            details = (None, None) if why else (winner.id, winner.speaker)
            predictions.append(Prediction(r.id, r.speaker, r.words, () if why else heard, why, *details))
        return [Outcome(predictions, 0.5) for _ in unit.conditions.tests]

    with patch("recognizer.evaluation.runner.run_unit", run_unit):
        work(automatic=False)


def stage_run(study, hear=lambda system, recording: None, features=("mfcc",), matchers=("dtw",), **settings):
    run = runs.start(study, Settings(features, matchers, **settings), even_if_untestable=True)
    finish(hear)
    return study.runs.get(pk=run.pk)


def url(page, run, *more):
    return reverse(f"dashboards:{page}", args=[run.study.slug, run.pk, *more])


def text_of(response):
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def table(client, address, name):
    """A table's CSV download, as a dict of rows by their first value."""
    response = client.get(f"{address}{'&' if '?' in address else '?'}figure={name}.csv")
    assert response.status_code == 200
    reader = csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))
    return {row[reader.fieldnames[0]]: row for row in reader}


def links(response, holding):
    return [html.unescape(link) for link in re.findall(r'href="([^"]+)"', response.text) if holding in link]


def played(response):
    """The ids of the recordings that a page offers to play."""
    return [int(pk) for pk in re.findall(r'data-play="[^"]*/(\d+)\.wav', response.text)]
