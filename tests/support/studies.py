"""Small studies of the synthetic sample, and a way to run their jobs."""

from functools import cache

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from recognizer.audio.preprocess import preprocess
from speechlab.corpus import admission, ingest
from speechlab.corpus.models import Membership, Sitting, Study
from speechlab.jobs.models import Job
from speechlab.jobs.workers import work_once

SAMPLE = settings.PACKAGE / "sample"


def clip(word="3", speaker="synth-a", take=0):
    """The bytes of a synthetic FLAC file: words 0-9, speakers synth-a to synth-d, takes 0-4."""
    return (SAMPLE / f"{word}_{speaker}_{take}.flac").read_bytes()


_preprocessed = cache(preprocess)


def make_study(slug="digits", speakers=("synth-a", "synth-b"), words="012", takes=3, **fields):
    study = Study.objects.create(slug=slug, title=fields.pop("title", slug.title()), **fields)
    for name in speakers:
        add_speaker(study, name, words, takes)
    return study


def add_speaker(study, name, words="012", takes=3):
    speaker = admission.admit_speaker(study, name)
    sitting = Sitting.objects.create(speaker=speaker)
    clips = [(word, take, clip(word, name, take)) for word in words for take in range(takes)]
    batch = [
        ingest.Incoming(data, _preprocessed(data), sitting, (word,), take, f"{word}_{name}_{take}.flac")
        for word, take, data in clips
    ]
    ingest.add_batch(study, batch)
    return speaker


def member(study, role, name=None):
    user = User.objects.create_user(name or f"{role.label.lower()}-of-{study.slug}")
    Membership.objects.create(study=study, user=user, role=role)
    return user


def work(*, automatic=True, allow_errors=False):
    """Run every queued job here and now. Without `automatic`, no evaluation starts by itself."""
    while True:
        if not automatic:
            Job.objects.filter(task__regex="(evaluate_automatically|screen_study)$").delete()
        if not work_once() and not Job.objects.filter(state="queued").update(due=timezone.now()):
            break
    errors = list(Job.objects.exclude(error="").values_list("task", "error"))
    assert allow_errors or not errors, errors
