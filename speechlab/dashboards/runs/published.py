"""One run that compares the three published systems, under a protocol that the study's data allows."""

from recognizer.errors import SpecError
from recognizer.evaluation.settings import Settings
from speechlab.corpus.models import Study
from speechlab.dashboards.runs.repeats import repeats_of

SYSTEMS = ("system-a", "system-b", "system-c")
TITLE = "Comparison of systems A, B and C"
FOLDS = 5
"""System C was published with this many folds of speakers."""


def settings_for(study: Study) -> Settings:
    """Choose the protocol, or raise SpecError with what the study lacks.

    Systems A and B were made for a speaker's own templates, so leaving one recording out comes first. Where
    that would leave many recordings untested, speakers are left out instead.
    """
    recordings = study.recordings.analysable()
    if not recordings.exists():
        raise SpecError("there are no accepted recordings; record or import some first")
    words = recordings.exclude(transcript__contains=" ")
    if not words.exists():
        raise SpecError(
            "systems A and B recognise single words, and every recording here is a string of words"
        )
    repeats = repeats_of(words)
    if not (repeats.by_their_speaker or repeats.by_another_speaker):
        raise SpecError(
            "no word has been recorded twice; add a second take of each word, or a second speaker"
        )
    if repeats.favour_own_takes:
        return Settings(SYSTEMS, protocol="loo")
    many = words.values("speaker").distinct().count() > FOLDS
    return Settings(SYSTEMS, protocol=f"loso:folds={FOLDS}" if many else "loso")
