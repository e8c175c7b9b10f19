"""The commands that repeat a run, quoted for a POSIX shell."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict

from django.conf import settings

from recognizer.evaluation.settings import Settings
from speechlab.corpus.publication import public_name
from speechlab.experiments.models import Run


def exact_command(run: Run) -> str:
    """Write the command that repeats the run on the recordings, labels and crops that it froze."""
    return _evaluate(run, _option("reproduce", [run.pk]))


def settings_command(run: Run, *, public: bool = False) -> str | None:
    """Write the command that applies the run's settings to the dataset as it is then.

    Return None if the run's choice of data cannot be named. A `public` command is for a file that leaves the
    site, so it cannot name a speaker who refused release.
    """
    chosen = run.study.speakers.filter(pk__in=run.speaker_ids)
    names = [speaker.name for speaker in chosen]
    if run.uncurated_of_id or (run.speaker_ids and not names):
        return None
    if public and any(public_name(speaker) != speaker.name for speaker in chosen):
        return None
    dataset = _option("speakers", sorted(names)) + _option("release", [run.release] if run.release else [])
    return _evaluate(run, settings_options(run.settings) + dataset)


def settings_options(chosen: Settings) -> list[str]:
    """Return the arguments of `evaluate` that give these settings."""
    defaults, words = asdict(Settings()), []
    for name, value in asdict(chosen).items():
        if value != defaults[name]:
            values = value if isinstance(value, tuple) else [value]
            words += _option(name.replace("_", "-"), ["clean" if each is None else each for each in values])
    return words


def _evaluate(run: Run, words: list[str]) -> str:
    program = ["speechlab"] if settings.INSTALLED else ["python", "manage.py"]
    return shlex.join([*program, "evaluate", *_option("study", [run.study.slug]), *words])


def _option(name: str, values: Sequence[object]) -> list[str]:
    texts = list(map(str, values))
    if any(text.startswith("-") for text in texts):  # apart, it would be read as an option
        return [f"--{name}={text}" for text in texts]
    return [f"--{name}", *texts] if texts else []
