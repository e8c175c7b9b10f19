"""A study of 1,000 speakers and 100,000 recordings with a finished run, for timing pages.

Its speakers repeat the synthetic sample's audio, so its WERs mean nothing. Building it takes a few minutes;
set SPEECHLAB_DATA to a scratch folder to keep it between benchmarks.
"""

import atexit
import os
import random
import shutil
import tempfile
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import django

if not os.environ.get("SPEECHLAB_DATA"):
    os.environ["SPEECHLAB_DATA"] = tempfile.mkdtemp(prefix="speechlab-large-")
    atexit.register(shutil.rmtree, os.environ["SPEECHLAB_DATA"])
os.environ["DJANGO_SETTINGS_MODULE"] = "speechlab.settings"
django.setup()

from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client

from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.planning import Share, Unit
from recognizer.evaluation.runner import run_unit
from recognizer.evaluation.settings import CORE
from recognizer.systems.workspace import Workspace
from speechlab.common.commands import migrate
from speechlab.corpus.models import Recording, Sitting, Speaker, Study
from speechlab.corpus.source import StudyAudio
from speechlab.experiments import runs
from speechlab.jobs.models import Job
from speechlab.jobs.workers import work_once
from speechlab.operations import sample

SLUG = "large"
VOICES = 12
"""Distinct sets of recordings. Each is evaluated once, and its predictions serve all who repeat it."""


def large_study(speakers: int = 1000) -> Study:
    migrate()
    if study := Study.objects.filter(slug=SLUG, runs__status="done").first():
        return study
    study = Study.objects.create(slug=SLUG, title="Large study", takes=10, synthetic=True)
    sample.load(study_id=study.pk)
    with transaction.atomic():
        clips = list(study.recordings.order_by("source_path").values())
        study.runs.all().delete()
        study.speakers.all().delete()
        Job.objects.all().delete()
        voices = [_voice(clips, random.Random(seed)) for seed in range(VOICES)]
        for number in range(speakers):
            _add_speaker(study, number, voices[number % VOICES])
    run = runs.start(study, CORE)
    with patch("recognizer.evaluation.runner.run_unit", _Repeater(study)):
        while work_once(group=run.group):
            pass
    return study


def signed_in() -> Client:
    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.get_or_create(username="benchmark", is_superuser=True, is_staff=True)[0])
    return client


def _voice(clips: list[dict[str, Any]], chance: random.Random) -> list[dict[str, Any]]:
    """Ten takes of each word, a few of them wrongly labelled or flagged."""
    rows = []
    for word in "0123456789":
        for take, clip in enumerate(chance.sample([c for c in clips if c["transcript"] == word], 10)):
            label = chance.choice("0123456789") if chance.random() < 0.02 else word
            flags = chance.choice(["clipped", "noisy", "cut-off"]) if chance.random() < 0.03 else ""
            rows.append(
                clip | {"take": take, "transcript": label, "original_transcript": label, "flags": flags}
            )
    return rows


def _add_speaker(study: Study, number: int, voice: list[dict[str, Any]]) -> None:
    choose = random.Random(number).choice
    details = {
        "gender": choose(["female", "male"]),
        "age": choose(["18-29", "30-49"]),
        "accent": choose("ABCDE"),
    }
    speaker = Speaker.objects.create(
        study=study, name=f"s{number:04d}", details=details, consent_release=True
    )
    sitting = Sitting.objects.create(speaker=speaker, name="1", device=choose(["Android", "iPhone", "Linux"]))
    own = {"id": None, "speaker_id": speaker.pk, "sitting_id": sitting.pk}
    Recording.objects.bulk_create(Recording(**row | own) for row in voice)


class _Repeater:
    def __init__(self, study: Study) -> None:
        self.workspace = Workspace(StudyAudio(study))
        self.known: dict[object, tuple[Unit, list[Outcome]]] = {}

    def __call__(self, unit: Unit, _: Workspace, share: Share) -> list[Outcome]:
        recordings = unit.recordings
        key = unit.system, share, tuple(recording.content for recording in recordings)
        if key not in self.known:
            self.known[key] = unit, run_unit(unit, self.workspace, share)
        first, (outcome,) = self.known[key]
        ids = {old.id: new.id for old, new in zip(first.recordings, recordings, strict=True)}
        predictions = [
            replace(
                p,
                recording=ids[p.recording],
                speaker=recordings[0].speaker,
                template=ids.get(p.template or ""),
            )
            for p in outcome.predictions
        ]
        return [replace(outcome, predictions=predictions)]


if __name__ == "__main__":
    print(large_study().recordings.count(), "recordings in", os.environ["SPEECHLAB_DATA"])
