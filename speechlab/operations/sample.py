"""The small study of synthetic speech that a first start shows."""

from django.conf import settings
from django.db import transaction

from recognizer.audio.preprocess import preprocess
from recognizer.corpora.readers.layouts import read_layout
from speechlab.corpus import admission, ingest
from speechlab.corpus.models import Sitting, Study
from speechlab.experiments.runs import evaluate_automatically
from speechlab.jobs.queueing import task


@transaction.atomic
def create() -> None:
    study = Study.objects.create(
        slug="sample",
        title="Sample: synthetic digits",
        language="en",
        synthetic=True,
        licence="CC0-1.0",
        credit="Synthetic speech, generated with eSpeak NG.",
    )
    load.enqueue(study_id=study.pk)


@task()
def load(study_id: int) -> None:
    if not (study := Study.objects.filter(pk=study_id).first()):
        return
    listing, batch = read_layout(settings.PACKAGE / "sample"), []
    for entry in listing.entries:
        speaker = admission.admit_speaker(study, entry.speaker)
        sitting, _ = Sitting.objects.get_or_create(speaker=speaker)
        data = listing.files.read(entry.path)
        batch.append(ingest.Incoming(data, preprocess(data), sitting, entry.words, entry.take, entry.path))
    ingest.add_batch(study, batch)
    evaluate_automatically(study_id=study_id)
